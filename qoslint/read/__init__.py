"""Turns files, charts and kustomizations into the model, as written. Internal."""
