"""What runs on each of a Ray cluster's workers: the ordinary engine and pipelines, on the batches that it is sent."""

import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from extract.encoders.choice import Choice
from extract.inference.batch import EncodedBatch
from extract.inference.engine import Engine, Hardware
from extract.process.stopwatch import take_times
from extract.runtimes.runner import Mode
from shared.cli.output import silent
from shared.errors import InputError
from shared.store.reader import Fingerprint, Kind


@dataclass(frozen=True)
class Assignment:
    """It goes with every batch, so that a worker that Ray has restarted needs to be told nothing."""

    kind: Kind
    encoders: dict[str, tuple[Fingerprint, str]]
    """Each one's fingerprint and source."""
    hardware: Hardware
    expected: int
    """About how many photos each worker will get."""


@dataclass(frozen=True)
class Reply:
    batches: list[EncodedBatch]
    where: str
    modes: dict[str, Mode]
    times: dict[str, float]


class Worker:
    def __init__(self) -> None:
        self._loading = threading.Lock()
        self._loaded: tuple[Assignment, Engine, Any] | None = None

    def load(self, assignment: Assignment) -> None:
        self._pipeline(assignment)

    def encode(self, assignment: Assignment, items: Sequence[Any]) -> Reply:
        engine, pipeline = self._pipeline(assignment)
        batches = pipeline.run_in_lane(items)
        device = engine.device
        where = f"{engine.where}, as {device.why_not_gpu}" if device.why_not_gpu else engine.where
        return Reply(batches, where, engine.modes, take_times())

    def _pipeline(self, assignment: Assignment) -> tuple[Engine, Any]:
        with self._loading:
            if not self._loaded or self._loaded[0] != assignment:
                self._release()
                try:
                    self._loaded = (assignment, *_load(assignment))
                except InputError as error:
                    problem = f"On the Ray node {socket.gethostname()}: {error.problem}"
                    raise InputError(problem, *error.args[1:], column=error.column) from error
            return self._loaded[1:]

    def _release(self) -> None:
        if self._loaded:
            engine = self._loaded[1]
            self._loaded = None
            engine.release()


def _load(assignment: Assignment) -> tuple[Engine, Any]:
    choices = [
        Choice(name, source, named=True, reads_windows=fingerprint.reads_windows)
        for name, (fingerprint, source) in assignment.encoders.items()
    ]
    engine = Engine(choices, assignment.hardware, silent)
    for name, (fingerprint, source) in assignment.encoders.items():
        checkpoint = engine.checkpoint(name, download=True)
        if (
            not checkpoint
            or assignment.kind not in checkpoint.kinds
            or checkpoint.fingerprint(assignment.kind) != fingerprint
        ):
            raise InputError(f'"{name}" has other weights there than here.', f"Give every node the same {source}.")
    if assignment.kind == "photos":
        return engine, engine.photo_pipeline(assignment.encoders, assignment.expected)
    if assignment.kind == "prompts":
        return engine, engine.prompt_pipeline(*assignment.encoders)
    return engine, engine.text_pipeline(*assignment.encoders)
