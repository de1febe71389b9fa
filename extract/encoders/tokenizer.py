"""Texts to the arrays that a text network takes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

_SAMPLE = "Bright corner flat with a new kitchen, 2 bedrooms and a small garden, five minutes' walk from the station. "


@dataclass(frozen=True)
class Tokenizer:
    tokenize: Callable[[list[str]], list[list[int]]]
    padding_id: int

    def samples(self) -> list[list[int]]:
        """A short text, a middling one, and one as long as the network takes, to check another way of running it."""
        return self.tokenize(["Family house", _SAMPLE, _SAMPLE * 200])

    def padded(self, rows: Collection[list[int]]) -> list[np.ndarray]:
        """Token ids, and a mask of the real ones: both int64, of shape (rows, longest row)."""
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(max(1, lengths.max())) < lengths[:, None]
        tokens = np.full(mask.shape, self.padding_id)
        tokens[mask] = np.concatenate(list(rows))
        return [tokens, mask.astype(np.int64)]
