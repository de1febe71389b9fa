"""From finished vectors to a new store, whole or not at all."""
