"""Finds the vectors of which a new one is a near copy: far nearer to it than any of their neighbours are.

Distances are taken after whitening, so that what all kitchens share counts for no more than what is peculiar to one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from train.numerics.nearest import Nearest
from train.numerics.pca import Components
from train.state import Saved

_COMPONENTS = 128
_LEAST_COMPONENTS = 16  # in fewer, chance brings vectors close
_ROWS_A_COMPONENT = 4
_NEIGHBOURS = 8
_YARDSTICK = 3  # against a later neighbour, all of a rare kind of room would pass for copies
_NEARER = 0.45  # in squared distance, than that neighbour
_SAME = 0.15  # within this squared distance it is a copy, however many others there are


@dataclass
class NearCopies(Saved, tag="near copies"):
    whitening: Components
    points: np.ndarray
    """The known vectors x components, of length 1."""

    @classmethod
    def of(cls, sample: np.ndarray, chunks: Iterable[np.ndarray]) -> "NearCopies | None":
        """`sample` and each chunk are rows x size. None where the sample shows too little to tell by."""
        wanted = int(np.clip(len(sample) // _ROWS_A_COMPONENT, _LEAST_COMPONENTS, _COMPONENTS))
        components = Components.fit(sample, wanted)
        if components is None or components.axes.shape[1] < _LEAST_COMPONENTS:
            return None
        whitening = Components(components.mean, components.axes / components.project(sample).std(axis=0))
        return cls(whitening, np.concatenate([_points(whitening, chunk) for chunk in chunks]))

    def originals(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors x several: the known ones that each copies, and -1 where there are no more."""
        return self._originals(_points(self.whitening, vectors), _YARDSTICK)

    def families(self) -> np.ndarray:
        """For each known vector, a number that it shares with its copies."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        originals = self._originals(self.points, _YARDSTICK + 1)  # each is its own nearest
        rows, ranks = np.nonzero(originals >= 0)
        links = coo_array((np.ones(len(rows)), (rows, originals[rows, ranks])), shape=(len(originals),) * 2)
        return connected_components(links, directed=False)[1]

    def _originals(self, points: np.ndarray, rank: int) -> np.ndarray:
        distances, rows = self._index.search(points, _NEIGHBOURS)
        squares = distances**2
        yardstick = np.where(rows >= 0, squares, 0)[:, :rank].max(axis=1, keepdims=True)
        return np.where(squares < np.maximum(_NEARER * yardstick, _SAME), rows, -1)

    @cached_property
    def _index(self) -> Nearest:
        index = Nearest(Nearest.centres(self.points))
        index.add(self.points, np.arange(len(self.points)))
        return index


def _points(whitening: Components, vectors: np.ndarray) -> np.ndarray:
    points = whitening.project(vectors)
    return (points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)).astype(np.float16)
