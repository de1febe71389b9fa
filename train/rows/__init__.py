"""The rows that pass through every layer: homes, their photos, and the names of their vectors."""
