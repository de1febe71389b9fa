"""Where a sheet's map puts the home, its comparables and the other sales. Lengths are in the drawing's own units."""

from dataclasses import dataclass

import numpy as np

from train.numerics.geography import Map

_SIZE = np.array([300, 240])
_MARGIN = 24
_LEAST_KM = 0.25  # from the middle to the nearer edge
_PIN_GAP = 17
_TRIED_TURNS = 12
_MOST_DOTS = 2_500
_BAR_KM = np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()


@dataclass(frozen=True)
class Pin:
    label: str
    """A comparable's rank; "" for the home."""
    place: tuple[float, float]
    head: tuple[float, float]
    """The same, unless another pin is in the way."""


@dataclass(frozen=True)
class SheetMap:
    size: tuple[int, int]
    dots: str
    """The other sales, as an SVG path."""
    pins: list[Pin]
    bar: float
    bar_label: str

    @classmethod
    def of(cls, map_: Map, home: np.ndarray, comps: np.ndarray, sales: np.ndarray) -> "SheetMap | None":
        """Places are (latitude, longitude), and the comps come by rank. None if none of those has a place."""
        places = np.vstack([home, comps])
        placed = np.flatnonzero(~np.isnan(places[:, 0]))
        if not len(placed):
            return None
        shown = _east_and_south(map_, places[placed])
        middle = (shown.min(axis=0) + shown.max(axis=0)) / 2
        scale = np.min((_SIZE / 2 - _MARGIN) / np.maximum(np.ptp(shown, axis=0) / 2, _LEAST_KM))

        def drawn(kilometres: np.ndarray) -> np.ndarray:
            return ((kilometres - middle) * scale + _SIZE / 2).round(1)

        dots = drawn(_east_and_south(map_, sales[~np.isnan(sales[:, 0])]))
        dots = np.unique(dots[((dots >= 0) & (dots <= _SIZE)).all(axis=1)].round(), axis=0)
        dots = np.random.default_rng(0).permutation(dots)[:_MOST_DOTS]
        points = drawn(shown)
        pins = [
            Pin(str(rank or ""), tuple(place), tuple(head))
            for rank, place, head in zip(placed.tolist(), points.tolist(), _apart(points).tolist(), strict=True)
        ]
        kilometres = _BAR_KM[max(np.searchsorted(_BAR_KM, _SIZE[0] / 4 / scale) - 1, 0)]
        label = f"{kilometres:,.0f} km" if kilometres >= 1 else f"{1000 * kilometres:.0f} m"
        path = "".join(f"M{x:.0f} {y:.0f}h.1" for x, y in dots)
        return cls(tuple(_SIZE.tolist()), path, pins, round(kilometres * scale, 1), label)


def _east_and_south(map_: Map, places: np.ndarray) -> np.ndarray:
    return map_.kilometres(places)[:, ::-1] * [1, -1]


def _apart(points: np.ndarray) -> np.ndarray:
    """Each in turn goes to the nearest free spot, so that the flats of one building can all be seen."""
    angles = 2 * np.pi * np.arange(_TRIED_TURNS) / _TRIED_TURNS
    ring = _PIN_GAP * np.column_stack([np.cos(angles), np.sin(angles)])
    moves = np.vstack([[0, 0], *(radius * ring for radius in np.arange(0.5, 4, 0.5))])
    heads = points.copy()
    for at in range(1, len(points)):
        spots = np.clip(points[at] + moves, _PIN_GAP / 2, _SIZE - _PIN_GAP / 2)
        room = np.linalg.norm(spots[:, None] - heads[:at], axis=2).min(axis=1)
        heads[at] = spots[np.argmax(np.minimum(room, _PIN_GAP - 1))]
    return heads.round(1)
