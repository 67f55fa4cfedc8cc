"""Reads a running cluster, with GET requests alone. Internal."""
