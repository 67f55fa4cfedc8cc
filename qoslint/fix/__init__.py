"""Turns the fixes that rules propose into changes to the user's files. Internal."""
