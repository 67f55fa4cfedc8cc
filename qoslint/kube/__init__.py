"""Kubernetes' own formulas, as pure functions. Internal."""
