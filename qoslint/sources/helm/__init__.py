"""Finds Helm charts, renders them, and traces their output back to values. Internal."""
