"""What the two services have in common: access, limits, errors, metrics and draining."""
