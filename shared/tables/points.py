"""A place in one cell: "41.5, -72.7", WKT, a GeoJSON geometry, or degrees and minutes."""

import re

import numpy as np
import pandas as pd

_SHAPE = re.compile(r"(?i)(?:point|polygon|linestring)\b")
_NUMBER = re.compile(r"[-+]?\d{1,9}(?:\.\d+)?")
_ANGLE = re.compile(
    r"(\d{1,3}(?:\.\d+)?) ?°? ?(?:(\d\d?(?:\.\d+)?) ?['′] ?)?(?:(\d\d?(?:\.\d+)?) ?[\"″'′]+ ?)?([NSEW])\b"
)
_DECIMAL_COMMAS = re.compile(r"[-+]?\d+,\d+[,;\s]+[-+]?\d+,\d+")
_FINE_PAIR = r"\d[.,]\d{4,}\D{1,20}\d+[.,]\d{3}|°.*°"  # with three decimals, it may be a range of thousands


def holds_points(sample: pd.Series) -> bool:
    likely = sample.str.contains(_FINE_PAIR) | sample.str.contains(_SHAPE.pattern + r"\W+(?:z|coordinates)?\W*\d")
    return bool(likely.mean() > 0.5 and np.isfinite(read_points(sample)[:, 0]).mean() > 0.8)


def says_order(sample: pd.Series) -> bool:
    """Whether the cells' own syntax tells the latitude from the longitude."""
    return bool((sample.str.contains(_SHAPE.pattern) | sample.str.contains(r"[\d°'\"′″] ?[NS]\b")).any())


def read_points(cells: pd.Series, *, longitude_first: bool = False) -> np.ndarray:
    """Cells x (latitude, longitude); NaN where there is none. `longitude_first` is for pairs that do not say."""
    codes, distinct = pd.factorize(cells)
    return np.array([_point(cell, longitude_first) for cell in distinct.tolist()], dtype=float).reshape(-1, 2)[codes]


def _point(cell: str, longitude_first: bool) -> list[float]:
    if len(cell) < 80 and len(angles := _ANGLE.findall(cell)) == 2:
        return [_degrees(*angle) for angle in sorted(angles, key=lambda angle: angle[3] in "EW")]
    if _DECIMAL_COMMAS.fullmatch(cell):
        cell = re.sub(r"(?<=\d),(?=\d)", ".", cell)
    shape = bool(_SHAPE.search(cell))
    # An address or a reference system may stand before the brackets.
    numbers = [float(each) for each in _NUMBER.findall(re.split(r"[(\[]", cell, maxsplit=1)[-1])]
    if shape and len(numbers) == 3:  # with a height
        numbers.pop()
    if len(numbers) % 2 or not numbers or (len(numbers) > 2 and not shape):
        return [np.nan, np.nan]
    centre = [sum(axis) / len(axis) for axis in (numbers[::2], numbers[1::2])]
    return centre[::-1] if shape or longitude_first else centre


def _degrees(degrees: str, minutes: str, seconds: str, side: str) -> float:
    size = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if side in "SW" else size
