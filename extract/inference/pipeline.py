"""Decode and encode, as streams. Each photo is decoded once, whatever the number of encoders."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from extract.encoders.framing import View, viewed
from extract.encoders.tokenizer import Tokenizer
from extract.process.stopwatch import timed
from extract.process.streams import in_batches, in_threads
from extract.runtimes.device import Device
from extract.runtimes.runner import Runner
from shared.photos import UnreadablePhoto, decode

_SORTED_TEXTS = 8_192
PhotoTask = tuple[str, bytes, Sequence[str]]
"""A photo's digest, its content, and the encoders that have yet to see it."""


@dataclass
class Encoded:
    """One batch's results, by content digest."""

    size: int
    vectors: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)
    failures: dict[str, UnreadablePhoto] = field(default_factory=dict)
    tokens: dict[str, int] = field(default_factory=dict)
    """How many of each text the model read."""

    def add(self, encoder: str, digests: Sequence[str], vectors: np.ndarray) -> None:
        finite = ~np.isnan(vectors[:, 0])
        self.vectors[encoder] = ([digest for digest, ok in zip(digests, finite, strict=True) if ok], vectors[finite])
        for at in np.flatnonzero(~finite).tolist():
            self.failures[digests[at]] = UnreadablePhoto(f"{encoder} gave a result that is not finite, even in float32")


@dataclass(frozen=True)
class PhotoEncoder:
    view: View
    side: int
    runner: Runner


@dataclass(frozen=True)
class _Photo:
    digest: str
    encoders: Sequence[str]
    views: dict[str, np.ndarray] = field(default_factory=dict)
    problem: UnreadablePhoto | None = None


class PhotoPipeline:
    def __init__(self, encoders: Mapping[str, PhotoEncoder], device: Device) -> None:
        self.encoders = encoders
        self._device = device
        self._side = max(encoder.side for encoder in encoders.values())

    def run(self, tasks: Iterable[PhotoTask], expected: int) -> Iterator[Encoded]:
        device, threads = self._device, self._device.threads
        size, ahead = device.photos_per_batch(expected), 2 * device.lanes
        if device.lanes == threads:  # no core is spare to decode ahead, and two threads sharing one lose 4%
            for encoded in in_threads(self.run_in_lane, in_batches(tasks, size), device.lanes, ahead):
                yield from encoded
        else:
            photos = in_threads(self._prepared, tasks, threads, ahead=4 * threads)
            yield from in_threads(self._encode, in_batches(photos, size), device.lanes, ahead)

    def run_in_lane(self, tasks: Sequence[PhotoTask]) -> list[Encoded]:
        """One batch, for a caller that keeps `device.lanes` threads of its own."""
        threads = max(1, self._device.threads // self._device.lanes)
        return [self._encode(list(in_threads(self._prepared, tasks, threads, ahead=len(tasks))))]

    def _prepared(self, task: PhotoTask) -> _Photo:
        digest, content, encoders = task
        try:
            with timed("decode"):
                image = decode(content, self._side)
        except UnreadablePhoto as problem:  # a new one, as its traceback would keep the bytes alive
            return _Photo(digest, (), problem=UnreadablePhoto(str(problem), retry=problem.retry))
        with timed("resize"):
            return _Photo(digest, encoders, viewed(image, {name: self.encoders[name].view for name in encoders}))

    def _encode(self, batch: list[_Photo]) -> Encoded:
        encoded = Encoded(len(batch), failures={photo.digest: photo.problem for photo in batch if photo.problem})
        for name, encoder in self.encoders.items():
            if photos := [photo for photo in batch if name in photo.views]:
                pixels = np.stack([photo.views[name] for photo in photos])
                with timed(f"run {name} on photos"):
                    vectors = encoder.runner(pixels)
                encoded.add(name, [photo.digest for photo in photos], vectors)
        return encoded


class TextPipeline:
    def __init__(self, name: str, tokenizer: Tokenizer, runner: Runner, device: Device) -> None:
        self._name = name
        self._tokenizer = tokenizer
        self._tokenising = threading.Lock()
        self._device = device
        self._runner = runner

    def run(self, texts: Iterable[tuple[str, str]]) -> Iterator[Encoded]:
        """Encode (digest, text) pairs."""
        yield from in_threads(self._encode, self.batches(texts), self._device.lanes, ahead=2 * self._device.lanes)

    def run_in_lane(self, texts: Sequence[tuple[str, str]]) -> list[Encoded]:
        """For a caller that keeps `device.lanes` threads of its own."""
        return [self._encode(batch) for batch in self.batches(texts)]

    def batches(self, texts: Iterable[tuple[str, str]]) -> Iterator[dict[str, list[int]]]:
        """Texts of like length together, so that little of the work is padding."""
        device = self._device
        for window in in_batches(texts, _SORTED_TEXTS):
            with self._tokenising, timed("tokenise"):
                tokens = [
                    row
                    for part in in_batches(window, 256)
                    for row in self._tokenizer.tokenize([text for _, text in part])
                ]
            order = sorted(range(len(window)), key=lambda at: -len(tokens[at]))
            start = 0
            while start < len(order):
                longest = max(1, len(tokens[order[start]]))
                rows = order[start : start + max(1, device.tokens_per_batch // longest)]
                padding = np.cumsum([longest - len(tokens[at]) for at in rows])
                rows = rows[: np.searchsorted(padding, device.padding_per_batch, side="right")]
                yield {window[at][0]: tokens[at] for at in rows}
                start += len(rows)

    def _encode(self, batch: dict[str, list[int]]) -> Encoded:
        encoded = Encoded(len(batch), tokens={digest: len(row) for digest, row in batch.items()})
        with timed(f"run {self._name} on texts"):
            encoded.add(self._name, list(batch), self._runner(*self._tokenizer.padded(batch.values())))
        return encoded
