"""Makes every column usable: within its range, with no gaps, no long tails, and levels as numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from train.data.meanings import sale_time_columns
from train.features.step import UnsupervisedStep
from train.rows.homes import Homes

NONE = "None"
_LARGEST = 1e18  # whose square still fits a float32


class Limits(UnsupervisedStep, tag="limits"):
    """Holds each number within its training range, so that its effect levels off in all that is derived from it."""

    meanings: dict[str, str]
    limits_: dict[str, list[float]]

    def __init__(self, meanings: dict[str, str]) -> None:
        self.meanings = meanings

    def fit(self, homes: Homes) -> None:
        spared = [*homes.place_columns, *sale_time_columns(homes.numbers, self.meanings)]
        self.limits_ = {
            name: [float(np.nanmin(values)), float(np.nanmax(values))]
            for name, values in homes.numbers.items()
            if name not in spared and not np.isnan(values).all()
        }

    def transform(self, homes: Homes) -> Homes:
        held = {name: np.clip(homes.numbers[name], low, high) for name, (low, high) in self.limits_.items()}
        return homes.with_numbers(held)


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
        numbers = {}
        for name, median in self.medians_.items():
            values = np.clip(np.nan_to_num(homes.numbers[name], nan=median), -_LARGEST, _LARGEST)
            numbers[name] = np.log1p(np.maximum(values, 0)) if name in self.logged_ else values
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
    exact = {level: code for code, level in enumerate(levels.tolist())}
    # A spreadsheet saves the postcode 02134 as 2134.
    unpadded = {level.lstrip("0"): code for level, code in exact.items() if level.isdigit()}
    exact[""] = exact.get(NONE, -1)
    rows, distinct = pd.factorize(labels)
    codes = [exact.get(label, unpadded.get(label.lstrip("0"), -1)) for label in distinct]
    return np.array(codes, dtype=np.int32)[rows]
