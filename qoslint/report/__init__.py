"""Turns a result into text, with a file for each output format. Internal."""
