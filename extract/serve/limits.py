"""How much one request may hold."""

MAX_TEXTS = 100
MAX_NAME = 200
"""Characters in an id or a column's name."""
