"""Keeps the served model in step with its folder."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shared.cli.output import Say
from shared.errors import InputError, first_line
from train.model.folder import read_model
from train.serve.embedder import ExtractorDown
from train.serve.extractors import Extractors
from train.serve.metrics import Metrics
from train.serve.served_model import ServedModel

LOOK_SECONDS = 1.0
_RETRY_SECONDS = 30  # for an extractor that would not start or answer
_Stamp = list[tuple[str, int, int, int]]


class ModelWatch:
    """A request keeps to the model that it started with. All but loading happens on the event loop."""

    def __init__(self, folder: Path, extractors: Extractors, metrics: Metrics, say: Say) -> None:
        self._folder = folder
        self._extractors = extractors
        self._metrics = metrics
        self._say = say
        self._in_hand: list[ServedModel] = []
        self._stamp = _stamp(folder)
        self._retry_at = math.inf
        self._revive_at = 0.0
        try:
            self._serve(self._load())
        except ExtractorDown as error:
            raise InputError(str(error)) from error

    @contextmanager
    def using(self) -> Iterator[ServedModel]:
        served = self.current
        self._in_hand.append(served)
        try:
            yield served
        finally:
            self._in_hand.remove(served)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self.look()

    async def look(self) -> None:
        stamp = _stamp(self._folder)
        if stamp != self._stamp or time.monotonic() > self._retry_at:
            await self._swap(stamp)
        extractor = self.current.extractor
        if all(served is self.current for served in self._in_hand):
            self._extractors.close(but=extractor)
        if extractor and not extractor.running and time.monotonic() > self._revive_at:
            try:
                await asyncio.to_thread(extractor.address)
            except (InputError, OSError) as error:
                self._revive_at = time.monotonic() + _RETRY_SECONDS
                self._say(str(error))

    async def _swap(self, stamp: _Stamp) -> None:
        self._stamp = stamp
        self._retry_at = math.inf
        try:
            served = await asyncio.to_thread(self._load)
        except Exception as error:  # whatever is wrong with the new model, the old one must go on
            if _stamp(self._folder) == stamp:
                self._keep_old(error)
            return
        if _stamp(self._folder) == stamp:  # or it may be part one model and part the next
            self._serve(served)
            self._say(f"Now serving {served.model.id}.")

    def _keep_old(self, error: Exception) -> None:
        if isinstance(error, ExtractorDown):
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._metrics.loads.labels("failed").inc()
        cause = str(error) if isinstance(error, InputError | ExtractorDown) else first_line(error)
        self._say(f"Still serving {self.current.model.id}, as the new model cannot be used. {cause}")

    def _load(self) -> ServedModel:
        model = read_model(self._folder)
        return ServedModel(model, self._extractors.for_model(model))

    def _serve(self, served: ServedModel) -> None:
        self.current = served
        self._metrics.loads.labels("done").inc()
        self._metrics.model.info({"id": served.model.id})


def _stamp(folder: Path) -> _Stamp:
    """Changes whenever a file that holds the model does."""
    stamp = []
    with suppress(OSError):
        for path in [folder / "manifest.json", *sorted(folder.glob("fitted/*"))]:
            status = path.stat()
            stamp.append((path.name, status.st_ino, status.st_size, status.st_ctime_ns))
    return stamp
