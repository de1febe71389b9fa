"""What runs on each of a Ray cluster's workers: the ordinary engine and pipelines, on the batches that it is sent."""

import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from extract.encoders.choice import Choice
from extract.inference.batch import Encoded
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import take_times
from extract.runtimes.runner import Way
from shared.cli.output import silent
from shared.errors import InputError
from shared.store.reader import Fingerprint, Kind


@dataclass(frozen=True)
class Job:
    """It goes with every batch, so that a worker that Ray has restarted needs to be told nothing."""

    kind: Kind
    encoders: dict[str, tuple[Fingerprint, str]]
    """Each one's fingerprint and source."""
    hardware: Hardware
    expected: int
    """About how many photos each worker will get."""


@dataclass(frozen=True)
class Reply:
    batches: list[Encoded]
    where: str
    ways: dict[str, Way]
    times: dict[str, float]


class Worker:
    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._loaded: tuple[Job, Engine, Any] | None = None

    def load(self, job: Job) -> None:
        self._pipeline(job)

    def encode(self, job: Job, items: Sequence[Any]) -> Reply:
        engine, pipeline = self._pipeline(job)
        batches, device = pipeline.run_in_lane(items), engine.device
        where = f"{engine.where}, as {device.why_not_gpu}" if device.why_not_gpu else engine.where
        return Reply(batches, where, engine.ways, take_times())

    def _pipeline(self, job: Job) -> tuple[Engine, Any]:
        with self._loading:
            if not self._loaded or self._loaded[0] != job:
                self._release()
                try:
                    self._loaded = (job, *_load(job))
                except InputError as error:
                    raise InputError(f"On the Ray node {socket.gethostname()}: {error}") from error
            return self._loaded[1:]

    def _release(self) -> None:
        if self._loaded:
            engine, self._loaded = self._loaded[1], None
            engine.release()


def _load(job: Job) -> tuple[Engine, Any]:
    choices = [Choice(name, source, named=True) for name, (_, source) in job.encoders.items()]
    engine = Engine(choices, job.hardware, silent)
    for name, (fingerprint, source) in job.encoders.items():
        checkpoint = engine.checkpoint(name, download=True)
        if not checkpoint or job.kind not in checkpoint.kinds or checkpoint.fingerprint(job.kind) != fingerprint:
            raise InputError(f'"{name}" has other weights there than here. Give every node the same {source}.')
    if job.kind == "photos":
        return engine, engine.photo_pipeline(job.encoders, job.expected)
    return engine, engine.text_pipeline(*job.encoders)
