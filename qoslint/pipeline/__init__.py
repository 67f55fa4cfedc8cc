"""Calls the stages in order, and owns every loop between them. Internal."""
