"""The store's contract: its format, and reading it. See docs/store.md."""

from shared.store.reader import read_vectors

__all__ = ["read_vectors"]
