"""Format 1 kept no cells of its sales, only the points by which it chose comparables. Those give back some."""

from typing import Any

import numpy as np

from train.appraisal.comparables import label_point
from train.features.columns import NONE
from train.state import Record

Fields = dict[str, Any]
_DIGITS = 6  # that a float32 point is good for
_SAME = 1e-6


def recovered_sales(comparables: Fields, pipeline: Fields, parts: dict[str, Record]) -> Record:
    """`pipeline` and `parts` are already in the present format."""
    steps = {step.tag: step.fields for step in pipeline["features"].fields["steps"]}
    empty_shares = pipeline["imputation"].fields["empty_shares"]
    inputs = [each.fields for part in parts.values() for each in part.fields["inputs"]]
    numbers = _place_columns(comparables["places_"], inputs)
    labels = {}
    at = 1
    for name, weight in comparables["weights_"].items():
        scores = comparables["scores_"].get(name)
        width = len(label_point("")) if scores is None else 1
        points = comparables["points_"][:, at : at + width].astype(float) / (weight or np.nan)
        at += width
        if weight and scores is None:
            labels[name] = _labels(points, steps["Levels"]["levels_"][name])
        elif weight:
            limits = steps["limits"]["limits_"].get(name, scores[0, [0, -1]])
            numbers[name] = _numbers(points[:, 0], scores, limits, ever_empty=bool(empty_shares.get(name)))
    held = {"ids": "ids_", "keys": "homes_", "prices": "y_", "days": "days_", "places": "places_"}
    fields = {name: comparables[old] for name, old in held.items()}
    fields |= {"numbers": numbers, "labels": labels, "written": {}, "effects": {}, "currency": ""}
    return Record("training sales", fields)


def _place_columns(places: np.ndarray, inputs: list[Fields]) -> Fields:
    """The numbers in which the typical home has its latitude and its longitude."""
    typical = next((each["typical"][0] for each in inputs if each["field"] == "places"), np.zeros(0))
    return {
        each["key"]: places[:, axis]
        for axis, coordinate in enumerate(typical)
        for each in inputs
        if each["field"] == "numbers" and each["typical"][0] == coordinate
    }


def _numbers(points: np.ndarray, scores: np.ndarray, limits: list[float], *, ever_empty: bool) -> np.ndarray:
    """NaN where a point could stand for several: an empty cell lay at the median, and the extremes were cut off."""
    points, of_sale = np.unique(points, return_inverse=True)
    values = np.interp(points, scores[1], scores[0])
    values = np.array([float(f"{value:.{_DIGITS}g}") for value in values.tolist()])
    doubtful = ever_empty & (np.abs(points) < _SAME)
    for end in (0, -1):
        cut_off = not np.isclose(scores[0, end], limits[end])
        doubtful |= cut_off & np.isclose(points, scores[1, end], rtol=_SAME)
    nearest = np.abs(points[:, None] - scores[1]).argmin(axis=1)
    values = np.where(np.isclose(points, scores[1, nearest], rtol=_SAME, atol=_SAME), scores[0, nearest], values)
    return np.where(doubtful, np.nan, values)[of_sale]


def _labels(points: np.ndarray, levels: np.ndarray) -> Record:
    """`points` are sales x dimensions."""
    levels = np.where(levels == NONE, "", levels)
    distinct, of_sale = np.unique(points, axis=0, return_inverse=True)
    codes = (distinct @ np.array([label_point(level) for level in levels]).T).argmax(axis=1)
    return Record("labels", {"levels": levels, "spellings": levels, "codes": codes[of_sale.ravel()]})
