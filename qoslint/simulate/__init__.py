"""Simulates which node each pod gets, and what happens to the pods as their usage grows. Does no I/O."""
