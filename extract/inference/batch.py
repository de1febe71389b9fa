"""What a pipeline gives back for each batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Failure:
    """Why a photo or a text has no vector."""

    reason: str
    retry: bool = False
    """Whether the same file might be readable in a later run."""


@dataclass
class EncodedBatch:
    """One batch's results, by content digest."""

    size: int
    vectors: dict[str, tuple[list[str], np.ndarray]] = field(default_factory=dict)
    """By encoder: digests, and their float16 vectors of shape (digests, dim)."""
    failures: dict[str, Failure] = field(default_factory=dict)
    tokens: dict[str, int] = field(default_factory=dict)
    """How many of each text the model read."""

    def add(self, encoder: str, digests: Sequence[str], vectors: np.ndarray) -> None:
        """`vectors` has shape (digests, dim). A row of NaN becomes a failure."""
        finite = ~np.isnan(vectors[:, 0])
        kept = [digest for digest, is_finite in zip(digests, finite, strict=True) if is_finite]
        self.vectors[encoder] = (kept, vectors[finite])
        for at in np.flatnonzero(~finite).tolist():
            self.failures[digests[at]] = Failure(f"{encoder} gave a result that is not finite, even in float32")
