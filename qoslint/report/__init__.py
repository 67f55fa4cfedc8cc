"""Turns a result into text, a file per output format. Internal."""
