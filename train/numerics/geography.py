"""Latitude and longitude as kilometres on a flat map, and finding the nearest sales on it."""

from dataclasses import dataclass

import numpy as np

from train.state import Saved

_KM_A_DEGREE = 111.2
_PROBED_LISTS = 8


@dataclass
class Map(Saved):
    centre: np.ndarray
    degrees: bool
    """Otherwise the coordinates are a grid's, taken as metres."""

    @classmethod
    def of(cls, places: np.ndarray) -> "Map | None":
        """None unless most homes have a place, and not all the same one."""
        known = places[~np.isnan(places[:, 0])]
        if 2 * len(known) < len(places) or not np.ptp(known, axis=0).any():
            return None
        centre = np.median(known, axis=0)
        return cls(centre, bool(abs(centre[0]) <= 90 and abs(centre[1]) <= 360))

    def kilometres(self, places: np.ndarray) -> np.ndarray:
        """A home with no place is put at the centre."""
        scale = _KM_A_DEGREE * np.array([1, np.cos(np.radians(self.centre[0]))]) if self.degrees else 0.001
        return np.clip(np.nan_to_num(places - self.centre) * scale, -20_000, 20_000)

    def street(self, places: np.ndarray) -> float:
        """A short distance in this market: how far a typical place is from its twentieth nearest."""
        from scipy.spatial import KDTree

        distinct = np.unique(self.kilometres(places), axis=0)
        distances = KDTree(distinct).query(distinct[:: 1 + len(distinct) // 500], min(21, len(distinct)))[0]
        return float(max(np.median(distances[..., -1]), 0.01))


def central_meridian(places: np.ndarray) -> float | None:
    """The longitude about which places in degrees lie, whichever way round they are written. None for a grid."""
    known = places[~np.isnan(places[:, 0])]
    if not len(known) or (np.median(np.abs(known), axis=0) > (180, 360)).any():
        return None
    angles = np.radians(_latitude_first(known)[:, 1])
    return float(np.degrees(np.arctan2(np.sin(angles).sum(), np.cos(angles).sum())))


def about_meridian(places: np.ndarray, meridian: float) -> np.ndarray:
    """Latitude first, and longitudes within half a turn of the meridian, so that no market is cut in two at 180."""
    latitude, longitude = _latitude_first(places).T
    turns = np.where(np.abs(longitude) <= 360, np.round((longitude - meridian) / 360), 0)
    return np.column_stack([latitude, longitude - 360 * turns])


def _latitude_first(places: np.ndarray) -> np.ndarray:
    swapped = (np.abs(places[:, 0]) > 90) & (np.abs(places[:, 0]) <= 180) & (np.abs(places[:, 1]) <= 90)
    return np.where(swapped[:, None], places[:, ::-1], places)


class Nearest:
    """A faiss index that sales can be added to. A query's answer does not depend on the others asked with it."""

    def __init__(self, centres: np.ndarray) -> None:
        import faiss

        faiss.omp_set_num_threads(1)
        # Its matrix-product shortcut for batches rounds differently, and loses metres in a map of kilometres.
        faiss.cvar.distance_compute_blas_threshold = 2**30
        self._centres = faiss.IndexFlatL2(centres.shape[1])
        self._centres.add(centres.astype(np.float32))
        self._index = faiss.IndexIVFFlat(self._centres, centres.shape[1], len(centres))

    @staticmethod
    def centres(points: np.ndarray) -> np.ndarray:
        """Enough of the points, spread as they are, to split the rest into short lists."""
        return points[np.random.default_rng(0).permutation(len(points))[: max(1, int(len(points) ** 0.5 / 2))]]

    def add(self, points: np.ndarray, rows: np.ndarray) -> None:
        self._index.add_with_ids(points.astype(np.float32), rows.astype(np.int64))

    def search(self, points: np.ndarray, count: int, end: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Distances and rows below `end`, nearest first. Where too few, the distance is infinite and the row -1."""
        import faiss

        below = None if end is None else faiss.IDSelectorRange(0, end)
        settings = faiss.SearchParametersIVF(sel=below, nprobe=_PROBED_LISTS)
        squares, rows = self._index.search(points.astype(np.float32), count, params=settings)
        return np.where(rows >= 0, np.sqrt(np.abs(squares)), np.inf), rows
