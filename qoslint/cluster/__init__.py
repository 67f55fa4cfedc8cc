"""Reads what a cluster has already, from files or from its API server. Internal."""
