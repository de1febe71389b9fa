"""Models from features to the target."""
