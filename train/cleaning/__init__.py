"""Which rows and columns may be learned from."""
