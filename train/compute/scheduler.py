"""Runs tasks within the thread budget, the longest first, on the devices that the run may use."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from shared.cli.output import Say, silent
from shared.errors import first_line
from shared.machine.threads import thread_budget

Item = TypeVar("Item")
Result = TypeVar("Result")
_ROWS_A_THREAD = 10_000
_LEAST_SHARED_ITEMS = 8
_counting = threading.Lock()
_counts_in_use: list[int] = []
_blas_limits: list[tuple[int, Any]] = []
"""Those in force, each with what restores the process's own."""
_this_thread = threading.local()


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


class Scheduler:
    """A task starts only when those that it needs are done, so no thread waits for work that has not begun."""

    def __init__(self, tasks_at_once: int, threads: int, *, gpu: bool, say: Say) -> None:
        self.threads = threads
        """For each task."""
        self._pool = ThreadPoolExecutor(tasks_at_once, initializer=setattr, initargs=(_this_thread, "pooled", True))
        self._size = tasks_at_once
        self._gpu = gpu
        self._say = say
        self._lock = threading.Lock()
        self._ready: list[tuple[float, int, Callable[[], Any], Future[Any]]] = []
        self._order = itertools.count()
        self._gpu_turn = threading.Lock()
        self._failed_on_gpu: set[str] = set()

    def submit(self, work: Callable[..., Result], *needs: Future[Any], priority: float) -> Future[Result]:
        """Call `work` with the results of `needs`. Of the tasks that are ready, the highest priority goes first."""
        future: Future[Result] = Future()
        awaited = len(needs) + 1

        def one_less(_: object) -> None:
            nonlocal awaited
            with self._lock:
                awaited -= 1
                if awaited:
                    return
                task = (-priority, next(self._order), lambda: work(*(need.result() for need in needs)), future)
                heapq.heappush(self._ready, task)
            try:
                self._pool.submit(self._run_next)
            except RuntimeError as error:  # the scheduler is closed, or there is no room for another thread
                with suppress(InvalidStateError):
                    future.set_exception(error)

        for need in needs:
            need.add_done_callback(one_less)
        one_less(None)
        return future

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The caller works through the items itself, and threads that have nothing else to do join in."""
        results: dict[int, Result] = {}
        waiting = enumerate(items)

        def drain() -> None:
            for at, item in waiting:
                results[at] = work(item)

        helpers = [self.submit(drain, priority=-1) for _ in range(min(self._size, len(items)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[at] for at in range(len(items))]

    def on_best_device(self, library: str, fit: Callable[[bool], Result]) -> tuple[Result, str]:
        """Call `fit(True)` for the GPU and, if that fails, `fit(False)`. Gives the device really used."""
        if self._gpu and library not in self._failed_on_gpu:
            with self._gpu_turn:
                try:
                    if library not in self._failed_on_gpu:
                        return fit(True), "cuda"
                except Exception as error:  # each library has its own, and CatBoost stays broken after one
                    self._failed_on_gpu.add(library)
                    self._say(f"{library} failed on the GPU, so it runs on the CPU: {first_line(error)}.")
        return fit(False), "cpu"

    def close(self) -> None:
        """Wait for the tasks that are running, and drop the rest."""
        self._pool.shutdown(cancel_futures=True)

    def _run_next(self) -> None:
        with self._lock:
            *_, task, future = heapq.heappop(self._ready)
        if not future.done() and future.set_running_or_notify_cancel():
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)


@contextmanager
def blas_threads(threads: int) -> Iterator[None]:
    """On small matrices more threads only wait, and spend processor time on it.

    The limit is the whole process's, and callers may overlap. The last to leave puts back what the first one found.
    """
    with _counting:
        limit = _blas().limit(limits=threads)
        _blas_limits.append((threads, _blas_limits[0][1] if _blas_limits else limit))
        own = _blas_limits[-1]
    try:
        yield
    finally:
        with _counting:
            _blas_limits.remove(own)
            if _blas_limits:
                _blas().limit(limits=_blas_limits[-1][0])
            else:
                own[1].restore_original_limits()


@cache
def _blas() -> Any:
    """Looked for only once, as that takes the loader's lock, which another thread may want while it holds Python's."""
    import scipy.linalg  # noqa: F401  # it has a BLAS of its own, which a limit reaches only once that is loaded
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def start_scheduler(*, fits: int = 1, rows: int = 0, gpu: bool = False, say: Say = silent) -> Iterator[Scheduler]:
    """One thread a fit wastes the least. Cores that would otherwise idle are shared out, on large data."""
    threads = max(1, min(thread_budget() // fits, rows // _ROWS_A_THREAD))
    scheduler = Scheduler(thread_budget() // threads, threads, gpu=gpu, say=say)
    with steady_threads(threads), blas_threads(threads), closing(scheduler):
        yield scheduler


def on_free_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on the whole thread budget, unless the caller is one of a scheduler's tasks, or the items are few."""
    if len(items) < _LEAST_SHARED_ITEMS or getattr(_this_thread, "pooled", False):
        return list(map(work, items))
    with start_scheduler() as scheduler:
        return scheduler.map(work, items)
