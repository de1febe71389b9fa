"""Runs one model on batches, in the fastest mode that its runtime has, without ever giving a worse vector for it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from extract.process.cache import recall, remember
from extract.process.memory import plain_memory_errors
from shared.cli.output import silent
from shared.errors import first_line

Run = Callable[[Sequence[Any]], np.ndarray]
"""From arrays of shape (rows, ...) to float16 vectors of shape (rows, dim). Raises MemoryError for too many rows."""
# The promise is 0.995 for every vector, so the few that are checked must do better.
LEAST_COSINE = 0.997
_CHECKED_ROWS = 2


@dataclass(frozen=True)
class Mode:
    """How a model is executed."""

    precision: str
    runtime: str
    device: str = "cpu"


class Runtime(Protocol):
    @property
    def identity(self) -> str:
        """Names the model, the software and the hardware, if a check of them holds for later runs too."""

    def modes(self) -> list[tuple[Mode, Callable[[], Run]]]:
        """Each with what prepares it, the fastest first. The last, float32 on the CPU, checks the others."""


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row: two arrays of shape (rows, dim) give one of shape (rows,)."""
    first = first.astype(np.float64)
    second = second.astype(np.float64)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    with np.errstate(invalid="ignore"):
        return (first * second).sum(axis=1) / lengths


class Runner:
    """Callable from several threads at once."""

    def __init__(self, runtime: Runtime, gpu_failed: Callable[[str], None] = silent) -> None:
        """Before each batch that was meant for a GPU and falls to the CPU, `gpu_failed` hears why. It may raise."""
        modes = [(mode, cache(prepare)) for mode, prepare in runtime.modes()]
        self._untried = modes[:-1]
        self._exact_mode, self._exact = modes[-1]
        self.mode = self._exact_mode
        self._fast: Callable[[], Run] = self._exact
        self._identity = runtime.identity
        self._meant_for_gpu = any(mode.device != "cpu" for mode, _ in self._untried)
        self._gpu_failed = gpu_failed
        self._problems: list[str] = []
        if self._untried:  # prepared now, as part of loading, rather than while the other lanes wait
            mode, prepare = self._untried[0]
            with suppress(RuntimeError, MemoryError):
                prepare()
                if self._identity and recall(self._identity) == str(mode):
                    self._settle(mode, prepare)
        self._fast()
        self._lock = threading.Lock()
        self._most_rows = 1 << 20

    @plain_memory_errors()
    def __call__(self, *inputs: Any) -> np.ndarray:
        """From arrays of shape (rows, ...) to float16 vectors of shape (rows, dim).

        A row is NaN if even float32 gave no finite result.
        """
        self.choose(inputs)
        vectors = self._in_portions(self._fast(), inputs)
        broken = ~np.isfinite(vectors).all(axis=1)
        if broken.any() and self._fast is not self._exact:
            vectors[broken] = self._exact()([part[broken] for part in inputs])
        vectors[~np.isfinite(vectors).all(axis=1)] = np.nan
        return vectors

    def probe(self, inputs: Sequence[Any]) -> None:
        """Drop the modes that cannot run at all, so that a failing GPU shows before there are real inputs to check."""
        while self._untried and self._attempt(inputs) is None:
            self._untried.pop(0)
        if self._untried:
            self.mode, _ = self._untried[0]
        self._report()

    def choose(self, inputs: Sequence[Any]) -> None:
        """Settle the mode on these inputs, unless it is settled."""
        with self._lock:
            if self._untried:
                self._choose(inputs)
            self._report()

    def _settle(self, mode: Mode, prepare: Callable[[], Run]) -> None:
        self.mode = mode
        self._fast = prepare
        self._untried = []

    def _report(self) -> None:
        if self._meant_for_gpu and self.mode.device == "cpu":
            self._gpu_failed(self._problems[0])

    def _attempt(self, inputs: Sequence[Any]) -> np.ndarray | None:
        """The vectors of the first untried mode. None if it fails, as on an operation with no half-precision kernel."""
        _, prepare = self._untried[0]
        try:
            return self._in_portions(prepare(), inputs)
        except (RuntimeError, MemoryError) as error:
            self._problems.append(first_line(error))
            return None

    def _choose(self, inputs: Sequence[Any]) -> None:
        """Not every model that a user can name bears half precision or compiling, so each mode must first agree."""
        exact = self._exact()([part[:_CHECKED_ROWS] for part in inputs])  # (checked rows, dim)
        finite = np.isfinite(exact).all(axis=1)
        while self._untried:
            vectors = self._attempt(inputs)
            mode, prepare = self._untried.pop(0)
            if vectors is None:
                continue
            closeness = cosines(vectors[:_CHECKED_ROWS], exact)
            if (closeness[finite] >= LEAST_COSINE).all():
                self._settle(mode, prepare)
                if self._identity and finite.all():
                    remember(self._identity, str(mode))
                return
            self._problems.append(f"its {mode.precision} vectors differ from the CPU's")
        self.mode = self._exact_mode

    def _in_portions(self, run: Run, inputs: Sequence[Any]) -> np.ndarray:
        done: list[np.ndarray] = []
        start = 0
        while start < len(inputs[0]):
            portion = [part[start : start + self._most_rows] for part in inputs]
            try:
                done.append(run(portion))
                start += len(portion[0])
            except MemoryError:
                if len(portion[0]) == 1:
                    raise
                self._most_rows = len(portion[0]) // 2
        return np.concatenate(done)
