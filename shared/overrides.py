"""Some libraries have only process-wide settings. A caller's program gets its own back once Homeworth is done."""

import threading
from collections.abc import Callable
from typing import Any


class Override:
    """A context in which a setting has another value. Threads may overlap in it: the last to leave restores it."""

    def __init__(self, swap: Callable[[Any], Any], value: Any) -> None:
        """`swap` sets a value and returns the one before."""
        self._swap = swap
        self._value = value
        self._before: Any = None
        self._inside = 0
        self._lock = threading.RLock()  # re-entrant, as the collector may close a generator that is inside

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            if self._inside == 1:
                self._before = self._swap(self._value)

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._swap(self._before)
