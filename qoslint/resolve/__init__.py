"""Does to each workload what the API server would. No I/O. Internal."""
