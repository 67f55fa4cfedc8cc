"""What the user asked for: flags and the config file. Internal."""
