"""Finds what there is to render, and renders it. Internal."""
