"""Makes every column usable: within its range, with no gaps, no long tails, and levels as numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from train.data.meanings import sale_time_columns
from train.features.step import UnsupervisedStep
from train.rows.homes import Homes

NONE = "None"
_LARGEST = 1e18  # whose square still fits a float32
_STRAY_SHARE = 0.02  # at most so many cells at one end, or three, can be placeholders such as 0 and 99999
_STRAY_RATIO = 3  # if they lie this many times beyond the next
_STRAY_GAP = 0.2  # and this share of the interquartile range
_LEAST_DISTINCT = 4
_LEAST_MEASURED = 20  # with fewer distinct values it is a count, of which 0 is no placeholder


class Limits(UnsupervisedStep, tag="limits"):
    """Holds each number within its training range, so that its effect levels off in all that is derived from it."""

    meanings: dict[str, str]
    limits_: dict[str, list[float]]

    def __init__(self, meanings: dict[str, str]) -> None:
        self.meanings = meanings

    def fit(self, homes: Homes) -> None:
        spared = [*homes.place_columns, *sale_time_columns(homes.numbers, self.meanings)]
        self.limits_ = {
            name: _usual_range(values)
            for name, values in homes.numbers.items()
            if name not in spared and not np.isnan(values).all()
        }

    def transform(self, homes: Homes) -> Homes:
        held = {name: homes.numbers[name].clip(low, high) for name, (low, high) in self.limits_.items()}
        return homes.with_numbers(held)


def _usual_range(values: np.ndarray) -> list[float]:
    """The least and the greatest, of those that do not stand alone far from the rest."""
    known = np.sort(values[~np.isnan(values)])
    distinct = len(np.unique(known))
    most = min(max(3, int(_STRAY_SHARE * len(known))), len(known) // 10)
    quartiles = np.quantile(known, [0.25, 0.75])
    gaps = np.flatnonzero((known[1:] > _STRAY_RATIO * known[:-1]) & (np.diff(known) > _STRAY_GAP * np.ptp(quartiles)))
    below = [gap + 1 for gap in gaps if gap < most and known[gap + 1] > 0 and distinct >= _LEAST_MEASURED]
    above = [gap for gap in gaps if gap >= len(known) - 1 - most and known[gap] > 0 and distinct >= _LEAST_DISTINCT]
    return [float(known[max(below, default=0)]), float(known[min(above, default=-1)])]


class Numbers(UnsupervisedStep, tag="numbers"):
    """log1p of skewed numbers; the median and a flag for missing ones."""

    most_skew: float
    medians_: dict[str, float]
    logged_: list[str]
    flagged_: list[str]

    def __init__(self, most_skew: float) -> None:
        self.most_skew = most_skew

    def fit(self, homes: Homes) -> None:
        self.medians_ = {}
        self.logged_ = []
        self.flagged_ = []
        for name, values in homes.numbers.items():
            known = np.clip(values[~np.isnan(values)], -_LARGEST, _LARGEST)
            if not len(known):
                continue
            if np.ptp(known) > 0:
                self.medians_[name] = float(np.median(known))
                skew = np.mean(((known - known.mean()) / known.std()) ** 3)
                if known.min() >= 0 and skew > self.most_skew:
                    self.logged_.append(name)
            if len(known) < len(values):
                self.flagged_.append(name)

    def transform(self, homes: Homes) -> Homes:
        given = homes.matrix(homes.numbers[name] for name in self.medians_).T
        filled = np.where(np.isnan(given), np.array(list(self.medians_.values()))[:, None], given)
        numbers = dict(zip(self.medians_, np.ascontiguousarray(filled.clip(-_LARGEST, _LARGEST)), strict=True))
        numbers |= {name: np.log1p(np.maximum(numbers[name], 0)) for name in self.logged_}
        flags = {f"({name} is missing)": np.isnan(homes.numbers[name]).astype(float) for name in self.flagged_}
        return replace(homes, numbers=numbers | flags)


class Levels(UnsupervisedStep, tag="levels"):
    """Numbers each category's levels from the commonest. A missing label is the level None; an unseen one is -1."""

    levels_: dict[str, np.ndarray]

    def fit(self, homes: Homes) -> None:
        self.levels_ = {}
        for name, labels in homes.categories.items():
            counts = pd.Series(labels, dtype=object).replace("", NONE).value_counts().sort_index()
            self.levels_[name] = counts.sort_values(ascending=False, kind="stable").index.to_numpy(dtype=object)

    def transform(self, homes: Homes) -> Homes:
        return replace(
            homes, categories={name: level_codes(homes.categories[name], each) for name, each in self.levels_.items()}
        )


def level_codes(labels: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """-1 for a label that is not among the levels."""
    exact = dict(zip(levels.tolist(), range(len(levels)), strict=True))
    exact[""] = exact.get(NONE, -1)
    cells = labels.tolist()
    if unseen := set(cells) - exact.keys():
        # A spreadsheet saves the postcode 02134 as 2134.
        unpadded = {level.lstrip("0"): code for level, code in exact.items() if level.isdigit()}
        exact |= {label: unpadded.get(label.lstrip("0"), -1) for label in unseen}
    return np.fromiter(map(exact.__getitem__, cells), np.int32, len(cells))
