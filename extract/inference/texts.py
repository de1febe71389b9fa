"""Tokenises and encodes texts as a stream, in batches of like length."""

import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from extract.encoders.tokenizer import Tokenizer, Windows
from extract.inference.batch import EncodedBatch
from extract.process.stopwatch import timed
from extract.process.streams import in_batches, in_threads
from extract.runtimes.device import Device
from extract.runtimes.runner import Runner

_SORTED_TEXTS = 8_192
_TOKENISED_TEXTS = 256


class TextPipeline:
    def __init__(self, name: str, tokenizer: Tokenizer, runner: Runner, device: Device, halvings: int) -> None:
        """`halvings` is how many times over a long text may be halved into windows."""
        self._halvings = halvings
        self._name = name
        self._tokenizer = tokenizer
        self._tokenising = threading.Lock()
        self._device = device
        self._runner = runner

    def run(self, texts: Iterable[tuple[str, str]]) -> Iterator[EncodedBatch]:
        """Encode (digest, text) pairs."""
        yield from in_threads(self._encode, self.batches(texts), self._device.lanes, ahead=2 * self._device.lanes)

    def run_in_lane(self, texts: Sequence[tuple[str, str]]) -> list[EncodedBatch]:
        """For a caller that keeps `device.lanes` threads of its own."""
        return [self._encode(batch) for batch in self.batches(texts)]

    def batches(self, texts: Iterable[tuple[str, str]]) -> Iterator[dict[str, Windows]]:
        """Texts with windows of like length together, so that little of the work is padding."""
        for some in in_batches(texts, _SORTED_TEXTS):
            with self._tokenising, timed("tokenise"):
                windows = []
                for part in in_batches(some, _TOKENISED_TEXTS):
                    windows += self._tokenizer.windows([text for _, text in part], self._halvings)
            keyed = [(digest, rows) for (digest, _), rows in zip(some, windows, strict=True)]
            yield from self._filled(sorted(keyed, key=lambda pair: -_width(pair[1])))

    def _filled(self, texts: list[tuple[str, Windows]]) -> Iterator[dict[str, Windows]]:
        """From texts in order of falling width. One text's windows stay together, though they overfill a batch."""
        batch: dict[str, Windows] = {}
        width = size = padding = 0
        for digest, windows in texts:
            size += width * len(windows)
            padding += (width - _width(windows)) * len(windows)
            if batch and (size > self._device.tokens_per_batch or padding > self._device.padding_per_batch):
                yield batch
                batch = {}
            if not batch:
                width = _width(windows)
                size = width * len(windows)
                padding = 0
            batch[digest] = windows
        yield batch

    def _encode(self, batch: dict[str, Windows]) -> EncodedBatch:
        """A text's vector is the mean of its windows', weighted by their tokens."""
        rows = [row for windows in batch.values() for row in windows]
        with timed(f"run {self._name} on texts"):
            vectors = self._runner(*self._tokenizer.padded(rows))  # (rows, dim)
        weights = np.array([max(1, len(row)) for row in rows])[:, None]
        starts = np.cumsum([0, *map(len, batch.values())])[:-1]  # (texts,)
        means = np.add.reduceat(vectors * weights, starts) / np.add.reduceat(weights, starts)  # (texts, dim)
        tokens = {digest: sum(map(len, windows)) for digest, windows in batch.items()}
        encoded = EncodedBatch(len(batch), tokens=tokens)
        encoded.add(self._name, list(batch), means.astype(np.float16))
        return encoded


def _width(windows: Windows) -> int:
    return max(map(len, windows))
