"""Where pods land, and who suffers as usage grows. Does no I/O."""
