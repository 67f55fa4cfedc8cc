"""Compares workloads and findings with earlier ones, never text. Internal."""
