"""Runs the rules over a resolved scope and applies suppressions. No I/O. Internal."""
