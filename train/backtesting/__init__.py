"""The model refitted through time, and scored on the sales that came next."""
