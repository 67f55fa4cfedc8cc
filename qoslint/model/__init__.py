"""The immutable records that the stages pass to each other. Internal."""
