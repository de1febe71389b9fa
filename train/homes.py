"""The rows that pass through the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from train.state import Saved

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Homes(Saved):
    """Every array has one entry a row. None of them holds the target."""

    ids: np.ndarray
    homes: np.ndarray
    """What the sales of one property have in common; "" where unknown."""
    groups: np.ndarray
    """Rows with one number here are never split between training and validation."""
    days: np.ndarray
    """The sale date in days since 1970; NaN where unknown."""
    horizons: np.ndarray
    """The last day whose sales a home's value may look up. It is infinite for a home without a date."""
    places: np.ndarray
    """Latitude and longitude; NaN where unknown."""
    market: np.ndarray
    """The market's level at the sale date, on the learners' scale. It is added to whatever they predict."""
    numbers: Arrays = field(default_factory=dict)
    categories: Arrays = field(default_factory=dict)
    """Labels at first, and level numbers once the pipeline has learned the levels."""
    vectors: Arrays = field(default_factory=dict)
    """Under "photos/<encoder>" or "texts/<encoder>/<column>". A row is NaN where the listing has none."""
    signals: Arrays = field(default_factory=dict)
    """Features made with the help of other rows' targets. Each is centred, so that NaN can be read as 0."""
    texts: Arrays = field(default_factory=dict)
    place_columns: tuple[str, ...] = ()
    """The numbers that are its latitude and longitude."""
    summaries: tuple[str, ...] = ()
    """Numbers that only repeat, for the trees, part of what `days`, `places` and `vectors` hold."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray | slice) -> "Homes":
        def part(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: array[rows] for name, array in value.items()}
            return value[rows] if isinstance(value, np.ndarray) else value

        return Homes(**{each.name: part(getattr(self, each.name)) for each in fields(self)})

    def home_keys(self) -> np.ndarray:
        """`homes` as numbers, 0 where unknown."""
        return np.where(self.homes == "", 0, pd.util.hash_array(self.homes))

    def on_days(self, days: np.ndarray) -> "Homes":
        return replace(self, days=days, horizons=np.nan_to_num(days, nan=np.inf))

    def with_numbers(self, numbers: Arrays) -> "Homes":
        return replace(self, numbers=self.numbers | numbers)

    def with_summaries(self, numbers: Arrays) -> "Homes":
        return replace(self.with_numbers(numbers), summaries=(*self.summaries, *numbers))

    def with_signals(self, signals: Arrays) -> "Homes":
        return replace(self, signals=self.signals | signals)

    def matrix(self, arrays: Arrays, dtype: type = np.float64) -> np.ndarray:
        """Some of its arrays side by side."""
        matrix: np.ndarray = np.empty((len(self), len(arrays)), dtype=dtype)
        for at, values in enumerate(arrays.values()):
            matrix[:, at] = values
        return matrix


@dataclass(frozen=True)
class Subjects:
    """Listings to value."""

    homes: Homes
    ids: pd.Series
    photos: np.ndarray
    """How many each has."""
    sound: np.ndarray
    """A row that is not gets no value."""
    unlike: Arrays = field(default_factory=dict)
    """The rows that their table showed to be unlike the training data, under the words of their flag."""

    refused: Arrays = field(default_factory=dict)
    """Likewise, those that it showed can get no value."""

    def take(self, rows: np.ndarray) -> "Subjects":
        unlike, refused = ({words: mask[rows] for words, mask in each.items()} for each in (self.unlike, self.refused))
        return Subjects(
            self.homes.take(rows), self.ids.iloc[rows], self.photos[rows], self.sound[rows], unlike, refused
        )


def is_empty(values: np.ndarray) -> np.ndarray:
    """For numbers and for labels."""
    return values == "" if values.dtype == object else np.isnan(values)


def any_of(masks: Iterable[np.ndarray], size: int) -> np.ndarray:
    return np.any([np.zeros(size, dtype=bool), *masks], axis=0)


def tells_rows_apart(repeats: np.ndarray) -> bool:
    """Whether a key, of which these rows repeat an earlier row's, is as good as an id."""
    return bool(repeats.sum() <= 0.05 * len(repeats))


def group_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A random fold for each row, the same for rows of one group."""
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % folds)[group_of_row]
