"""Which columns hold the target, the date, the place and the home, and which numbers are labels."""
