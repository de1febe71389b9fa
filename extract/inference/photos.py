"""Decodes and encodes photos as a stream. Each is decoded once, whatever the number of encoders."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from extract.encoders.framing import View, viewed
from extract.inference.batch import EncodedBatch, Failure
from extract.process.stopwatch import timed
from extract.process.streams import in_batches, in_threads
from extract.runtimes.device import Device
from extract.runtimes.runner import Runner
from shared.photos import UnreadablePhoto, decode

PhotoTask = tuple[str, bytes, Sequence[str]]
"""A photo's digest, its content, and the encoders that have yet to see it."""


@dataclass(frozen=True)
class PhotoEncoder:
    view: View
    side: int
    runner: Runner


@dataclass(frozen=True)
class _Decoded:
    digest: str
    views: dict[str, np.ndarray] = field(default_factory=dict)
    """By encoder: uint8 pixels of shape (height, width, 3)."""
    failure: Failure | None = None


class PhotoPipeline:
    def __init__(self, encoders: Mapping[str, PhotoEncoder], device: Device) -> None:
        self.encoders = encoders
        self._device = device
        self._side = max(encoder.side for encoder in encoders.values())

    def run(self, tasks: Iterable[PhotoTask], expected: int) -> Iterator[EncodedBatch]:
        device = self._device
        threads = self._device.threads
        size = device.photos_per_batch(expected)
        ahead = 2 * device.lanes
        if device.lanes == threads:  # no core is spare to decode ahead, and two threads sharing one lose 4%
            for encoded in in_threads(self.run_in_lane, in_batches(tasks, size), device.lanes, ahead):
                yield from encoded
        else:
            photos = in_threads(self._prepared, tasks, threads, ahead=4 * threads)
            yield from in_threads(self._encode, in_batches(photos, size), device.lanes, ahead)

    def run_in_lane(self, tasks: Sequence[PhotoTask]) -> list[EncodedBatch]:
        """One batch, for a caller that keeps `device.lanes` threads of its own."""
        threads = max(1, self._device.threads // self._device.lanes)
        return [self._encode(list(in_threads(self._prepared, tasks, threads, ahead=len(tasks))))]

    def _prepared(self, task: PhotoTask) -> _Decoded:
        digest, content, encoders = task
        try:
            with timed("decode"):
                image = decode(content, self._side)
        except UnreadablePhoto as problem:
            return _Decoded(digest, failure=Failure(str(problem), problem.retry))
        with timed("resize"):
            return _Decoded(digest, viewed(image, {name: self.encoders[name].view for name in encoders}))

    def _encode(self, batch: list[_Decoded]) -> EncodedBatch:
        encoded = EncodedBatch(len(batch), failures={photo.digest: photo.failure for photo in batch if photo.failure})
        for name, encoder in self.encoders.items():
            if photos := [photo for photo in batch if name in photo.views]:
                pixels = np.stack([photo.views[name] for photo in photos])
                with timed(f"run {name} on photos"):
                    vectors = encoder.runner(pixels)
                encoded.add(name, [photo.digest for photo in photos], vectors)
        return encoded
