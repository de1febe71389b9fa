"""Tokenises and encodes texts as a stream, in batches of like length."""

import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from extract.encoders.tokenizer import Tokenizer
from extract.inference.batch import EncodedBatch
from extract.process.stopwatch import timed
from extract.process.streams import in_batches, in_threads
from extract.runtimes.device import Device
from extract.runtimes.runner import Runner

_SORTED_TEXTS = 8_192


class TextPipeline:
    def __init__(self, name: str, tokenizer: Tokenizer, runner: Runner, device: Device) -> None:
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

    def batches(self, texts: Iterable[tuple[str, str]]) -> Iterator[dict[str, list[int]]]:
        """Texts of like length together, so that little of the work is padding."""
        device = self._device
        for window in in_batches(texts, _SORTED_TEXTS):
            with self._tokenising, timed("tokenise"):
                tokens = []
                for part in in_batches(window, 256):
                    tokens += self._tokenizer.tokenize([text for _, text in part])
            order = sorted(range(len(window)), key=lambda at: -len(tokens[at]))
            start = 0
            while start < len(order):
                longest = max(1, len(tokens[order[start]]))
                most_rows = max(1, device.tokens_per_batch // longest)
                rows = order[start : start + most_rows]
                padding = np.cumsum([longest - len(tokens[at]) for at in rows])
                rows = rows[: np.searchsorted(padding, device.padding_per_batch, side="right")]
                yield {window[at][0]: tokens[at] for at in rows}
                start += len(rows)

    def _encode(self, batch: dict[str, list[int]]) -> EncodedBatch:
        encoded = EncodedBatch(len(batch), tokens={digest: len(row) for digest, row in batch.items()})
        with timed(f"run {self._name} on texts"):
            encoded.add(self._name, list(batch), self._runner(*self._tokenizer.padded(batch.values())))
        return encoded
