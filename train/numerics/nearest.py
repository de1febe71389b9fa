"""Finds the nearest sales among many. Points are rows x dimensions."""

from typing import Any

import numpy as np

_PROBED_LISTS = 8


def _faiss() -> Any:
    """faiss has these two settings only for a whole thread or process, so every use of it comes through here."""
    import faiss

    faiss.omp_set_num_threads(1)
    # Its matrix-product shortcut for batches rounds differently, and loses metres in a map of kilometres.
    faiss.cvar.distance_compute_blas_threshold = 2**30
    return faiss


def exact_nearest(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances and rows of `points`, each queries x count, nearest first."""
    return _faiss().knn(queries, points, count)


class Nearest:
    """A faiss index that sales can be added to. A query's answer does not depend on the others asked with it."""

    def __init__(self, centres: np.ndarray) -> None:
        faiss = _faiss()
        self._centres = faiss.IndexFlatL2(centres.shape[1])
        self._centres.add(centres.astype(np.float32))
        self._index = faiss.IndexIVFFlat(self._centres, centres.shape[1], len(centres))

    @staticmethod
    def centres(points: np.ndarray) -> np.ndarray:
        """Enough of the points, spread as they are, to split the rest into short lists."""
        count = max(1, int(len(points) ** 0.5 / 2))
        return points[np.random.default_rng(0).permutation(len(points))[:count]]

    def add(self, points: np.ndarray, rows: np.ndarray) -> None:
        self._index.add_with_ids(points.astype(np.float32), rows.astype(np.int64))

    def search(self, points: np.ndarray, count: int, end: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Distances and rows below `end`, each points x count, nearest first. Where too few, infinity and -1."""
        faiss = _faiss()
        below = None if end is None else faiss.IDSelectorRange(0, end)
        settings = faiss.SearchParametersIVF(sel=below, nprobe=_PROBED_LISTS)
        squares, rows = self._index.search(points.astype(np.float32), count, params=settings)
        return np.where(rows >= 0, np.sqrt(np.abs(squares)), np.inf), rows
