"""Reads YAML and JSON as kubectl does, into trees with positions. Internal."""
