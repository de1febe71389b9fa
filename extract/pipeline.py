"""Decode and encode, as streams. Each photo is decoded once, whatever the number of encoders."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch

from extract.device import Device
from extract.encoders.towers import PhotoTower, TextTower
from extract.runner import Runner
from extract.stages import in_batches, in_threads
from shared.decoding import UnreadablePhoto, decode
from shared.threads import thread_budget

_SORTED_TEXTS = 8_192


@dataclass
class Encoded:
    """One batch's results, by content digest."""

    size: int
    vectors: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)
    failures: dict[str, UnreadablePhoto] = field(default_factory=dict)

    def add(self, encoder: str, digests: Sequence[str], vectors: np.ndarray) -> None:
        finite = ~np.isnan(vectors[:, 0])
        self.vectors[encoder] = (
            [digest for digest, ok in zip(digests, finite, strict=True) if ok],
            vectors[finite],
        )
        for at in np.flatnonzero(~finite).tolist():
            self.failures[digests[at]] = UnreadablePhoto(f"{encoder} gave a result that is not finite, even in float32")


PhotoTask = tuple[str, bytes, Sequence[str]]
"""A photo's digest, its content, and the encoders that have yet to see it."""
_Views = tuple[str, dict[str, np.ndarray] | UnreadablePhoto]


@contextmanager
def _one_thread_a_lane() -> Iterator[None]:
    """Cores that each run their own batch never wait for one another, nor for a core that is decoding."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class PhotoPipeline:
    def __init__(self, towers: Mapping[str, PhotoTower], device: Device) -> None:
        self._towers = towers
        self._device = device
        self._side = max(tower.side for tower in towers.values())
        self.runners = {name: Runner(tower.network, device) for name, tower in towers.items()}

    def run(self, tasks: Iterable[PhotoTask]) -> Iterator[Encoded]:
        device, threads = self._device, thread_budget()
        with _one_thread_a_lane():
            views = in_threads(self._views, tasks, threads, ahead=4 * threads)
            batches = in_batches(views, device.photos_per_batch)
            yield from in_threads(self._encode, batches, device.lanes, ahead=2 * device.lanes)

    def _views(self, task: PhotoTask) -> _Views:
        digest, content, encoders = task
        try:
            image = decode(content, self._side)
        except UnreadablePhoto as problem:
            return digest, UnreadablePhoto(str(problem), retry=problem.retry)  # its traceback would pin the bytes
        return digest, {name: self._towers[name].view(image) for name in encoders}

    def _encode(self, batch: list[_Views]) -> Encoded:
        encoded = Encoded(len(batch), failures={key: got for key, got in batch if isinstance(got, UnreadablePhoto)})
        for name, runner in self.runners.items():
            views = {digest: got[name] for digest, got in batch if isinstance(got, dict) and name in got}
            if views:
                encoded.add(name, list(views), runner(np.stack(list(views.values()))))
        return encoded


class TextPipeline:
    def __init__(self, name: str, tower: TextTower, device: Device) -> None:
        self._name = name
        self._tower = tower
        self._device = device
        self.runner = Runner(tower.network, device)

    def run(self, texts: Iterable[tuple[str, str]]) -> Iterator[Encoded]:
        """Encode (digest, text) pairs."""
        lanes = self._device.lanes
        with _one_thread_a_lane():
            yield from in_threads(self._encode, self._batches(texts), lanes, ahead=2 * lanes)

    def _batches(self, texts: Iterable[tuple[str, str]]) -> Iterator[dict[str, list[int]]]:
        """Texts of like length together, so that little of the work is padding."""
        for window in in_batches(texts, _SORTED_TEXTS):
            tokens = [
                row for part in in_batches(window, 256) for row in self._tower.tokenize([text for _, text in part])
            ]
            order = sorted(range(len(window)), key=lambda at: -len(tokens[at]))
            start = 0
            while start < len(order):
                rows = max(1, self._device.tokens_per_batch // max(1, len(tokens[order[start]])))
                yield {window[at][0]: tokens[at] for at in order[start : start + rows]}
                start += rows

    def _encode(self, batch: dict[str, list[int]]) -> Encoded:
        lengths = np.array([len(row) for row in batch.values()])
        mask = np.arange(max(1, lengths.max())) < lengths[:, None]
        tokens = np.full(mask.shape, self._tower.padding_id)
        tokens[mask] = np.concatenate(list(batch.values()))
        encoded = Encoded(len(batch))
        encoded.add(self._name, list(batch), self.runner(tokens, mask.astype(np.int64)))
        return encoded
