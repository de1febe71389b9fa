"""Libraries report a lack of memory each in their own way. Homeworth's callers get a MemoryError."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_NO_MEMORY = re.compile(
    r"(failed to|can't|cannot|could not) allocate|bad_alloc|failed to map segment|pthread_create", re.IGNORECASE
)


@contextmanager
def plain_memory_errors() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ImportError, OSError) as error:
        if complaints := [line for line in str(error).splitlines() if _NO_MEMORY.search(line)]:
            raise MemoryError(complaints[0].strip()) from error
        raise
