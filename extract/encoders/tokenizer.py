"""Texts to the arrays that a text network takes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_SAMPLE = "Bright corner flat with a new kitchen, 2 bedrooms and a small garden, five minutes' walk from the station. "
_LONGEST_WORD = 30  # characters

Windows = list[list[int]]
"""One text's tokens, in rows that each fit the network."""


@dataclass(frozen=True)
class Tokenizer:
    tokenize: Callable[[list[str]], list[list[int]]]
    """It cuts a text off at the network's limit."""
    padding_id: int

    def windows(self, texts: list[str], halvings: int) -> list[Windows]:
        """A text that would be cut off is halved, and so are its halves, at most this many times over."""
        windows = [[row] for row in self.tokenize(texts)]
        long = [at for at, (row,) in enumerate(windows) if halvings and self._is_full(row) and len(texts[at]) > 1]
        if long:
            halves = self.windows([half for at in long for half in _halves(texts[at])], halvings - 1)
            for at, first, second in zip(long, halves[::2], halves[1::2], strict=True):
                windows[at] = first + second
        return windows

    @cached_property
    def _limit(self) -> int:
        return len(self.samples()[-1])

    def _is_full(self, row: list[int]) -> bool:
        """Some tokenizers pad every row to the limit, and a repeat at the end is that padding."""
        return len(row) >= self._limit and row[-1] != row[-2]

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


def _halves(text: str) -> tuple[str, str]:
    """Split between words, in a script that has spaces."""
    middle = len(text) // 2
    space = text.find(" ", middle, min(middle + _LONGEST_WORD, len(text) - 1))
    if space < 0:
        return text[:middle], text[middle:]
    return text[:space], text[space + 1 :]
