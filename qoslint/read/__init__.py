"""Turns parsed objects into the model's records, as they are written. Internal."""
