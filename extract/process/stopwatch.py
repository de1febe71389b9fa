"""Where a run's time goes, for --profile."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_seconds: dict[str, float] = {}
_lock = threading.Lock()


@contextmanager
def timed(stage: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        add_times({stage: time.perf_counter() - start})


def add_times(times: dict[str, float]) -> None:
    with _lock:
        for stage, seconds in times.items():
            _seconds[stage] = _seconds.get(stage, 0.0) + seconds


def take_times() -> dict[str, float]:
    """Each stage's seconds, summed over its threads, since this was last called."""
    with _lock:
        taken = dict(_seconds)
        _seconds.clear()
    return taken
