"""What extract and train both need: listings, column roles, the store and console output."""
