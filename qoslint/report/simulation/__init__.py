"""Turns a simulation into text, JSON or a page. Internal."""
