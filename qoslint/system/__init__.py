"""Files, subprocesses and the network. Internal."""
