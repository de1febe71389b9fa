"""Mathematics that knows nothing of listings."""
