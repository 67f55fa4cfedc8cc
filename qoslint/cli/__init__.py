"""The command line: arguments and exit codes, a file per command. Internal."""
