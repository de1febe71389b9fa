"""What a pipeline gives back for each batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shared.photos import UnreadablePhoto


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
