"""Text to trees with positions, read as kubectl reads it. Internal."""
