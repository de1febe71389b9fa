"""What one process keeps track of: its threads, time, memory and cache."""
