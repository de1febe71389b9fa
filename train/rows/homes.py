"""The rows that pass through the pipeline."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Literal

import numpy as np
import pandas as pd

from train.rows.blocks import BlockKey
from train.rows.photos import Photos

Arrays = dict[str, np.ndarray]
Blocks = dict[BlockKey, np.ndarray]
SignalTag = Literal["estimate", "offset", "nearby"]
"""An estimate holds a linear model's own value, of no use to another. An offset adds to a value as it stands.
What is nearby comes from the neighbours."""
_ROW_ARRAYS = ("ids", "homes", "groups", "days", "horizons", "places", "market", "photo_sets")
_NAMED_ARRAYS = ("numbers", "categories", "texts", "vectors", "signals", "cohorts", "credence")


@dataclass(frozen=True, kw_only=True)
class Homes:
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
    """Rows x (latitude, longitude); NaN where unknown."""
    market: np.ndarray
    """The market's level at the sale date, on the learners' scale. It is added to whatever they predict."""
    photo_sets: np.ndarray
    """Which set of `photos` is the row's; -1 for none."""
    photos: Photos = field(default_factory=Photos)
    numbers: Arrays = field(default_factory=dict)
    categories: Arrays = field(default_factory=dict)
    """Labels at first, and level numbers once the pipeline has learned the levels."""
    texts: Arrays = field(default_factory=dict)
    vectors: Blocks = field(default_factory=dict)
    """Each is rows x size, and NaN where the listing has none."""
    signals: Arrays = field(default_factory=dict)
    """Features made with the help of other rows' targets. Each is centred, so that NaN can be read as 0."""
    cohorts: Arrays = field(default_factory=dict)
    """Level numbers, for groupings of the numbers. -1 is a level that training lacked."""
    credence: Blocks = field(default_factory=dict)
    """How far each text is believed, from 0 to 1: under words/<column> and, for its embeddings, texts/<column>."""
    signal_tags: dict[str, SignalTag] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)
    """For a category, the signal that is its target encoding."""
    place_columns: tuple[str, ...] = ()
    """The numbers that are its latitude and longitude."""
    summaries: tuple[str, ...] = ()
    """Numbers that only repeat, for the trees, part of what `days`, `places` and `vectors` hold."""

    @classmethod
    def blank(cls, size: int) -> "Homes":
        """Rows of which nothing is known."""
        nameless = np.full(size, "", dtype=object)
        return cls(
            ids=nameless,
            homes=nameless,
            groups=np.arange(size),
            days=np.full(size, np.nan),
            horizons=np.full(size, np.inf),
            places=np.full((size, 2), np.nan),
            market=np.zeros(size),
            photo_sets=np.full(size, -1),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def dated(self) -> bool:
        return not np.isnan(self.days).all()

    @property
    def placed(self) -> np.ndarray:
        return ~np.isnan(self.places[:, 0])

    @property
    def columns(self) -> Arrays:
        return self.numbers | self.categories

    @property
    def photo_counts(self) -> np.ndarray:
        return np.append(np.diff(self.photos.starts), 0)[self.photo_sets]

    def each_photo(self) -> tuple[np.ndarray, np.ndarray]:
        """For every photo of every row, in order: the row, and the photo's number in `photos`."""
        counts = self.photo_counts
        shifts = self.photos.starts[self.photo_sets] - (np.cumsum(counts) - counts)
        return np.repeat(np.arange(len(self)), counts), np.repeat(shifts, counts) + np.arange(counts.sum())

    def with_photos(self, rows: np.ndarray, photos: np.ndarray) -> "Homes":
        """With only these photos, given as by `each_photo`."""
        owners, starts = np.unique(rows, return_index=True)
        sets = np.full(len(self), -1)
        sets[owners] = np.arange(len(owners))
        return replace(self, photos=self.photos.chosen(photos, np.append(starts, len(rows))), photo_sets=sets)

    def take(self, rows: np.ndarray | slice) -> "Homes":
        taken = {name: getattr(self, name)[rows] for name in _ROW_ARRAYS}
        for name in _NAMED_ARRAYS:
            taken[name] = {key: array[rows] for key, array in getattr(self, name).items()}
        return replace(self, **taken)

    def home_keys(self) -> np.ndarray:
        """`homes` as numbers, 0 where unknown."""
        return np.where(self.homes == "", 0, hashed(self.homes))

    def on_days(self, days: np.ndarray) -> "Homes":
        return replace(self, days=days, horizons=np.nan_to_num(days, nan=np.inf))

    def with_numbers(self, numbers: Arrays) -> "Homes":
        return replace(self, numbers=self.numbers | numbers)

    def with_summaries(self, numbers: Arrays) -> "Homes":
        return replace(self.with_numbers(numbers), summaries=(*self.summaries, *numbers))

    def with_signals(self, signals: Arrays, tag: SignalTag | None = None) -> "Homes":
        tags = dict.fromkeys(signals, tag) if tag else {}
        return replace(self, signals=self.signals | signals, signal_tags=self.signal_tags | tags)

    def matrix(self, arrays: Iterable[np.ndarray], dtype: type = np.float64) -> np.ndarray:
        """Some of its arrays side by side: rows x arrays."""
        arrays = list(arrays)
        matrix: np.ndarray = np.empty((len(self), len(arrays)), dtype=dtype)
        for at, values in enumerate(arrays):
            matrix[:, at] = values
        return matrix


@dataclass(frozen=True)
class Subjects:
    """Listings to value."""

    homes: Homes
    ids: pd.Series
    sound: np.ndarray
    """False for a row whose cells are shifted, and so mean nothing."""
    unlike: Arrays = field(default_factory=dict)
    """The rows that their table showed to be unlike the training data, under the words of their flag."""
    refused: Arrays = field(default_factory=dict)
    """Likewise, those that it showed can get no value."""
    parcels: pd.Series | None = None
    sales: np.ndarray | None = None
    """The position of the training sale that each is said to be of, or -1."""

    def take(self, rows: np.ndarray) -> "Subjects":
        return Subjects(
            self.homes.take(rows),
            self.ids.iloc[rows],
            self.sound[rows],
            {words: mask[rows] for words, mask in self.unlike.items()},
            {words: mask[rows] for words, mask in self.refused.items()},
            None if self.parcels is None else self.parcels.iloc[rows],
            None if self.sales is None else self.sales[rows],
        )


def hashed(values: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(values, categorize=False)  # the same numbers, and on few rows in a tenth of the time


def is_empty(values: np.ndarray) -> np.ndarray:
    """For numbers and for labels."""
    return values == "" if values.dtype == object else np.isnan(values)


def any_of(masks: Iterable[np.ndarray], size: int) -> np.ndarray:
    return reduce(np.logical_or, masks, np.zeros(size, dtype=bool))


def tells_rows_apart(repeats: np.ndarray) -> bool:
    """Whether a key, of which these rows repeat an earlier row's, is as good as an id."""
    return bool(repeats.sum() <= 0.05 * len(repeats))


def group_folds(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A random fold for each row, the same for rows of one group."""
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    fold_of_group = np.random.default_rng(seed).permutation(len(distinct)) % folds
    return fold_of_group[group_of_row]
