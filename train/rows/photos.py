"""Each photo's vector, in a set for each listing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from train.rows.blocks import BlockKey

_SETS_AT_ONCE = 4_096


class Vectors(Protocol):
    """Photos x size: an array, or rows of the store that are read when asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class _Chosen:
    """Some rows of other vectors, which are not copied."""

    vectors: Vectors
    rows: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), self.vectors.shape[1]

    def __getitem__(self, which: slice | np.ndarray) -> np.ndarray:
        return self.vectors[self.rows[which]]


@dataclass(frozen=True)
class Photos:
    starts: np.ndarray = field(default_factory=lambda: np.zeros(1, dtype=int))
    """Set n is the photos from `starts[n]` up to `starts[n + 1]`. No set is empty."""
    vectors: Mapping[str, Vectors] = field(default_factory=dict)
    """By encoder."""
    prompts: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)
    """By encoder and then by phrase, for the encoders that put words and photos in one space."""
    pooled: dict[BlockKey, np.ndarray] = field(default_factory=dict)
    """The blocks made of all the sets. No target goes into them, so the folds of one model share them."""
    names: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=object))
    """Each photo's path as the store has it, in the order of the vectors. Empty if they came from no store."""

    @property
    def sets(self) -> int:
        return len(self.starts) - 1

    def chosen(self, photos: np.ndarray, starts: np.ndarray) -> "Photos":
        """These photos, in new sets."""
        vectors = {encoder: _Chosen(each, photos) for encoder, each in self.vectors.items()}
        return Photos(starts, vectors, self.prompts, names=self.names[photos] if len(self.names) else self.names)

    def chunks(self, encoder: str) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """A bounded number of sets at a time: which they are, their `starts` from 0, and their unit vectors."""
        for first in range(0, self.sets, _SETS_AT_ONCE):
            starts = self.starts[first : first + _SETS_AT_ONCE + 1]
            vectors = unit_vectors(self.vectors[encoder][starts[0] : starts[-1]])
            yield slice(first, first + len(starts) - 1), starts - starts[0], vectors


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Rows x size, as float32."""
    vectors = vectors.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[:, None]
