"""Writing an HDF5 file so that a full disk is an ordinary error. The library crashes when its own write fails."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py


class _Sink(io.FileIO):
    """Tells HDF5 that every write worked. After a failure it holds them in memory, as HDF5 reads some back."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: OSError | None = None
        self._held: list[tuple[int, bytes]] = []

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        if rest:
            self._held.append((self.tell(), bytes(rest)))
        return size

    def readinto(self, buffer: Any) -> int:
        into = memoryview(buffer).cast("B")
        start = self.tell()
        read = super().readinto(into) or 0
        into[read:] = bytes(len(into) - read)
        for offset, held in self._held:
            low = max(start, offset)
            high = min(start + len(into), offset + len(held))
            if low < high:
                into[low - start : high - start] = held[low - offset : high - offset]
        return len(into)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0


def write_hdf5(path: Path, steps: Callable[[h5py.File], Iterator[None]]) -> None:
    """Fill a new file. `steps` yields now and then, which lets a failure or Ctrl-C end the work."""

    def fill() -> None:
        try:
            with h5py.File(sink, "w") as file:
                for _ in steps(file):
                    if sink.failure:
                        break
        finally:
            if sink.failure:
                raise OSError(sink.failure.errno, sink.failure.strerror, str(path))

    # In a thread, since Ctrl-C would otherwise be raised inside one of the library's calls to the sink.
    with _Sink(path) as sink, ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(fill).result()
        except KeyboardInterrupt:
            sink.failure = InterruptedError()
            raise
