"""Runs independent fits side by side within the thread budget, on the devices that the run may use."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from shared.cli.output import Say, silent
from shared.errors import first_line
from shared.machine.threads import thread_budget

Item = TypeVar("Item")
Result = TypeVar("Result")
Elsewhere = Callable[[Callable[["Workers"], Any]], Any]
"""Runs a piece of work on another machine, with that machine's workers."""
_ROWS_A_THREAD = 10_000
_counting = threading.Lock()
_counts_in_use: list[int] = []


@contextmanager
def steady_threads(wanted: int) -> Iterator[int]:
    """The thread count for LightGBM: `wanted`, unless another is in use.

    It keeps one count for the whole process, and crashes if a call changes that while another call runs.
    """
    with _counting:
        threads = _counts_in_use[0] if _counts_in_use else wanted
        _counts_in_use.append(threads)
    try:
        yield threads
    finally:
        with _counting:
            _counts_in_use.pop()


@dataclass
class Workers:
    pool: ThreadPoolExecutor
    threads: int = 1
    """For each fit."""
    gpu: bool = False
    say: Say = silent
    elsewhere: Elsewhere | None = None
    _gpu_turn: threading.Lock = field(default_factory=threading.Lock)
    _failed_on_gpu: set[str] = field(default_factory=set)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Never call this from inside `work`: the pool could run out of threads."""
        return list(self.pool.map(work, items))

    def run(self, work: Callable[[], Result]) -> Result:
        return self.pool.submit(work).result()

    def anywhere(self, work: Callable[["Workers"], Result]) -> Result:
        """For a whole pipeline's work, which may go to a cluster. Only what it returns comes back."""
        return self.elsewhere(work) if self.elsewhere else work(self)

    def on_best_device(self, library: str, fit: Callable[[bool], Result]) -> tuple[Result, str]:
        """Call `fit(True)` for the GPU and, if that fails, `fit(False)`. Gives the device really used."""
        if self.gpu and library not in self._failed_on_gpu:
            with self._gpu_turn:
                try:
                    if library not in self._failed_on_gpu:
                        return fit(True), "cuda"
                except Exception as error:  # each library has its own, and CatBoost stays broken after one
                    self._failed_on_gpu.add(library)
                    self.say(f"{library} failed on the GPU, so it runs on the CPU: {first_line(error)}.")
        return fit(False), "cpu"


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """A thread for each item. They take no share of the budget, so `work` must only hand fits to `Workers`."""
    pool = ThreadPoolExecutor(len(items))
    try:
        futures = [pool.submit(work, item) for item in items]
        for future in as_completed(futures):
            future.result()  # the first failure ends the run, without waiting for the others
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False)


@contextmanager
def start_workers(
    *, fits: int = 1, rows: int = 0, gpu: bool = False, say: Say = silent, elsewhere: Elsewhere | None = None
) -> Iterator[Workers]:
    """One thread a fit wastes the least. Cores that would otherwise idle are shared out, on large data."""
    from threadpoolctl import threadpool_limits

    threads = max(1, min(thread_budget() // fits, rows // _ROWS_A_THREAD))
    pool = ThreadPoolExecutor(thread_budget() // threads)
    try:
        with steady_threads(threads), threadpool_limits(threads, user_api="blas"):
            yield Workers(pool, threads, gpu, say, elsewhere)
    finally:
        pool.shutdown(cancel_futures=True)


def on_free_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on the whole thread budget, unless the caller is itself one of many threads, or the items are few."""
    if len(items) < 8 or threading.current_thread() is not threading.main_thread():
        return list(map(work, items))
    with start_workers() as workers:
        return workers.map(work, items)
