"""Builds Kustomize roots with the real kustomize, and traces their output back to bases and patches. Internal."""
