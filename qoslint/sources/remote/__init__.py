"""Finds a copy of a chart or a repository that is named by its address: on this disk, in the cache, or downloaded."""
