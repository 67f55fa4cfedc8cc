"""Finds the heap or cache size that a container's runtime will use. `table` lists the runtimes. Internal."""
