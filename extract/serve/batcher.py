"""Gathers concurrent requests into batches. Nothing waits for company: a free lane takes whatever has queued."""

import asyncio
import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """`work` gives a result for each item, in a thread. All else happens on the event loop, and so needs no lock."""

    def __init__(self, work: Callable[[list[Item]], list[Result]], lanes: int, most: int) -> None:
        self._work = work
        self._most = most
        self._free = lanes
        self._pool = ThreadPoolExecutor(lanes)
        self._waiting: deque[tuple[Item, asyncio.Future[Result]]] = deque()
        self._suspects: deque[tuple[Item, asyncio.Future[Result]]] = deque()
        """Of a batch that raised. Each is tried alone, so that only the request at fault fails."""

    async def __call__(self, items: Sequence[Item]) -> list[Result]:
        loop = asyncio.get_running_loop()
        futures: list[asyncio.Future[Result]] = [loop.create_future() for _ in items]
        self._waiting.extend(zip(items, futures, strict=True))
        self._fill_lanes()
        return await asyncio.gather(*futures)

    def _fill_lanes(self) -> None:
        while self._free and (self._suspects or self._waiting):
            if self._suspects:
                batch = [self._suspects.popleft()]
            else:
                share = min(self._most, math.ceil(len(self._waiting) / self._free))
                batch = [self._waiting.popleft() for _ in range(share)]
            self._free -= 1
            running = asyncio.get_running_loop().run_in_executor(self._pool, self._work, [item for item, _ in batch])
            running.add_done_callback(partial(self._deliver, batch))

    def _deliver(self, batch: list[tuple[Item, asyncio.Future[Result]]], done: asyncio.Future[list[Result]]) -> None:
        error = done.exception()
        for at, (item, future) in enumerate(batch):
            if future.cancelled():
                continue
            if not error:
                future.set_result(done.result()[at])
            elif len(batch) > 1:
                self._suspects.append((item, future))
            else:
                future.set_exception(error)
        self._free += 1
        self._fill_lanes()
