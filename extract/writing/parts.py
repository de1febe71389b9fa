"""Finished vectors that wait beside the store, in files that never change, until they are published."""

import hashlib
import shutil
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from extract.process.stopwatch import timed
from shared.atomic import replacing
from shared.store.reader import Fingerprint, Kind

FLUSH_SECONDS = 5.0
_FLUSH_BYTES = 64 << 20


def part_key(kind: Kind, fingerprint: Fingerprint) -> str:
    recipe = f"{fingerprint.weights}|{fingerprint.preprocessing}|{fingerprint.pooling}"
    return f"{kind}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"


class Parts:
    """One writer's parts, with those of writers that died. A living writer holds the lock on its folder."""

    def __init__(self, store: Path, *, adopt: bool = True) -> None:
        self._adopt = adopt
        store = store.resolve()
        self._root = store.with_name(f"{store.name}.parts")
        self._own = self._root / uuid.uuid4().hex[:12]
        self._locks: dict[Path, BaseFileLock] = {}
        self._files: list[Path] = []
        self._used: set[int] = set()
        self._locations: dict[str, dict[str, int]] = defaultdict(dict)  # key, digest -> file << 32 | row
        self._waiting: dict[str, list[np.ndarray]] = defaultdict(list)
        self._flushed_at = time.monotonic()
        self.dims: dict[str, int] = {}

    def __enter__(self) -> "Parts":
        if not self._adopt:
            return self
        # Some systems delete a lock file when it is released, and a kill can leave one without its folder.
        folders = {path.with_suffix("") for path in self._root.glob("[!.]*") if path.is_dir() or path.suffix == ".lock"}
        for folder in sorted(folders):
            with suppress(Timeout):
                self._hold(folder)
                for path in sorted(folder.glob("*.npy")):
                    with suppress(OSError, ValueError, EOFError, IndexError):  # a damaged part is just redone
                        self._index(path, np.load(path, mmap_mode="r"))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if not isinstance(error, OSError):
                self.flush()
        finally:
            for folder, lock in self._locks.items():
                if not any(folder.glob("*.npy")):
                    shutil.rmtree(folder, ignore_errors=True)
                    with suppress(OSError):
                        folder.with_suffix(".lock").unlink()
                lock.release()
            with suppress(OSError):
                self._root.rmdir()

    def digests(self, key: str) -> dict[str, int]:
        return self._locations[key]

    def add(self, key: str, digests: Sequence[str], vectors: np.ndarray) -> None:
        """`vectors` has shape (digests, dim)."""
        records = np.empty(len(digests), dtype=[("digest", "S64"), ("vector", "<f2", vectors.shape[1:])])
        records["digest"] = digests
        records["vector"] = vectors
        self._waiting[key].append(records)
        size = sum(batch.nbytes for batches in self._waiting.values() for batch in batches)
        if size > _FLUSH_BYTES or time.monotonic() - self._flushed_at >= FLUSH_SECONDS:
            self.flush()

    @timed("write parts")
    def flush(self) -> None:
        for key in list(self._waiting):
            if self._own not in self._locks:
                self._hold(self._own)
                self._own.mkdir()
            records = np.concatenate(self._waiting[key])
            path = self._own / f"{key}.{len(self._files):06}.npy"
            with replacing(path) as draft, draft.open("wb") as stream:
                np.save(stream, records)
            self._used.add(len(self._files))
            self._index(path, records)
            del self._waiting[key]
        self._flushed_at = time.monotonic()

    def vectors(self, key: str, digests: Sequence[str]) -> np.ndarray:
        """Float16, of shape (digests, dim)."""
        locations = np.array([self._locations[key][digest] for digest in digests])
        files, rows = np.divmod(locations, 1 << 32)
        vectors = np.empty((len(digests), self.dims[key]), dtype=np.float16)
        for file in np.unique(files):
            here = files == file
            records = np.load(self._files[file], mmap_mode="r")
            vectors[here] = records["vector"][rows[here]]
        return vectors

    def mark_used(self, key: str, digests: Sequence[str]) -> None:
        locations = self._locations[key]
        self._used.update(locations[digest] >> 32 for digest in digests if digest in locations)

    def discard(self, *, unused_too: bool) -> None:
        """After publishing. A dead writer's work on other photos or encoders waits for the run that wants it."""
        self._waiting.clear()
        keep = set() if unused_too else {path for at, path in enumerate(self._files) if at not in self._used}
        for folder in self._locks:
            for path in set(folder.glob("*")) - keep:
                path.unlink()

    def _hold(self, folder: Path) -> None:
        lock = FileLock(folder.with_suffix(".lock"))
        lock.acquire(timeout=0 if folder != self._own else -1)
        self._locks[folder] = lock

    def _index(self, path: Path, records: np.ndarray) -> None:
        key = path.name.partition(".")[0]
        first = len(self._files) << 32
        self.dims[key] = records["vector"].shape[1]
        self._files.append(path)
        self._locations[key].update(
            (digest.decode(), first + row) for row, digest in enumerate(records["digest"].tolist())
        )
