"""The forms in which learners take the features. Each is made once for a split, and shared by all that ask for it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from train.rows.homes import Arrays, Blocks, Homes
from train.state import Saved

PLAIN = "plain trees"
"""Learners with this view also get prices with the market left in."""
_ONE_HOT_LEVELS = 200
_NATIVE_LEVELS = 250  # a GPU takes no more
_BENDS = (0.125, 0.375, 0.625, 0.875)  # the quantiles at which a measure's slope may change
_BEND_SCALE = 0.4  # so that a bend is penalised more than a slope
_MOST_BENT = 20
_LEAST_MEASURED = 20  # with fewer distinct values it is a count
_LEAST_SPREAD = 1 / 8  # of a column's range. A rare flag would be blown up by its small spread, and escape the penalty


class View(Saved):
    def fit(self, homes: Homes) -> Self:
        return self

    def transform(self, homes: Homes) -> Any:
        raise NotImplementedError


class TreeView(View, tag="tree view"):
    """Rows x features, as float32. A category that has no target encoding goes in as its level number."""

    def transform(self, homes: Homes) -> np.ndarray:
        levels = [codes for name, codes in homes.categories.items() if name not in homes.encodings]
        return _tree_matrix(homes, [*homes.numbers.values(), *homes.signals.values(), *levels])


class CategoryTreeView(View, tag="category tree view"):
    """For trees that encode categories themselves: a frame whose integer columns are level numbers."""

    def transform(self, homes: Homes) -> pd.DataFrame:
        return _tree_frame(homes, list(homes.signals), list(homes.categories.values()))


class PlainTreeView(View, tag="plain tree view"):
    """Likewise, without the ridge's and the neighbours' values. Trees that have those all lean on them alike."""

    def transform(self, homes: Homes) -> pd.DataFrame:
        signals = [name for name in homes.signals if homes.signal_tags.get(name) not in ("estimate", "nearby")]
        levels = [np.where(codes < _NATIVE_LEVELS, codes, -1) for codes in homes.categories.values()]
        return _tree_frame(homes, signals, levels)


def _tree_frame(homes: Homes, signals: list[str], levels: list[np.ndarray]) -> pd.DataFrame:
    unencoded = [homes.signals[name] for name in signals if name not in homes.encodings.values()]
    columns = [*_tree_matrix(homes, [*homes.numbers.values(), *unencoded]).T, *levels]
    return pd.DataFrame({str(at): values for at, values in enumerate(columns)})


def _tree_matrix(homes: Homes, features: list[np.ndarray]) -> np.ndarray:
    return np.nan_to_num(homes.matrix(features or [np.zeros(len(homes))], np.float32), copy=False)


class LinearView(View, tag="linear view"):
    """Sparse rows x features: standardised numbers, held to the training range; their bends; and the usual levels."""

    with_signals: bool
    names_: list[str]
    low_: np.ndarray
    high_: np.ndarray
    mean_: np.ndarray
    spread_: np.ndarray
    bent_: np.ndarray
    """For each bend, its number's place in `names_`."""
    knots_: np.ndarray
    shares_: Arrays
    """For each category, the share of the rows at each level that has a column."""

    def __init__(self, *, with_signals: bool = True) -> None:
        self.with_signals = with_signals

    def fit(self, homes: Homes) -> Self:
        self.names_ = [*homes.numbers, *(self._useful_signals(homes) if self.with_signals else [])]
        numbers = self._unscaled(homes)
        self.low_ = numbers.min(axis=0)
        self.high_ = numbers.max(axis=0)
        self.mean_ = numbers.mean(axis=0)
        self.spread_ = np.maximum(np.maximum(numbers.std(axis=0), (self.high_ - self.low_) * _LEAST_SPREAD), 1e-9)
        self._find_bends(homes, (numbers - self.mean_) / self.spread_)
        self.shares_ = {}
        for name, codes in homes.categories.items():  # levels are numbered from the commonest
            self.shares_[name] = np.bincount(codes[codes >= 0])[:_ONE_HOT_LEVELS] / len(homes)
        return self

    def numbers(self, homes: Homes) -> np.ndarray:
        """Rows x `names_`."""
        return (np.clip(self._unscaled(homes), self.low_, self.high_) - self.mean_) / self.spread_

    def transform(self, homes: Homes) -> Any:
        numbers = self.numbers(homes)
        beyond = numbers[:, self.bent_] - self.knots_
        # Each bend is 0 on the side of the mean, which keeps most of its cells empty.
        bends = _BEND_SCALE * np.where(self.knots_ < 0, np.minimum(beyond, 0), np.maximum(beyond, 0))
        dense = np.hstack([numbers, bends])
        rows, columns = np.nonzero(dense)
        entries = [(dense[rows, columns], rows, columns)]
        width = dense.shape[1]
        for name, shares in self.shares_.items():
            codes = homes.categories[name]
            rows = np.flatnonzero((codes >= 0) & (codes < len(shares)))
            entries.append((np.ones(len(rows)), rows, width + codes[rows]))
            if len(unseen := np.flatnonzero(codes < 0)):  # such a level has the average effect of the levels
                rows, levels = np.indices((len(unseen), len(shares))).reshape(2, -1)
                entries.append((shares[levels], unseen[rows], width + levels))
            width += len(shares)
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        places = rows.astype(np.int32), columns.astype(np.int32)
        return sparse.csr_array(
            (values, places), shape=(len(homes), width + 1)
        )  # with a last column, it is never empty

    def _find_bends(self, homes: Homes, numbers: np.ndarray) -> None:
        """In the table's own measures, such as an area or a year, the most finely measured first."""
        own = [at for at, name in enumerate(homes.numbers) if name not in homes.summaries and name[0] != "("]
        distinct = {at: len(pd.unique(numbers[:5_000, at])) for at in own}
        measures = sorted((at for at in own if distinct[at] > _LEAST_MEASURED), key=lambda at: -distinct[at])
        bends = [
            (at, knot)
            for at in measures[:_MOST_BENT]
            for knot in np.unique(np.quantile(numbers[:, at], _BENDS))
            if numbers[:, at].min() < knot < numbers[:, at].max()
        ]
        self.bent_ = np.array([at for at, _ in bends], dtype=int)
        self.knots_ = np.array([knot for _, knot in bends])

    def _useful_signals(self, homes: Homes) -> list[str]:
        # Beside a level's own column, its out-of-fold encoding would only betray the row's fold, and so its target.
        repeated = [
            signal for name, signal in homes.encodings.items() if homes.categories[name].max() < _ONE_HOT_LEVELS
        ]
        return [name for name in homes.signals if name not in repeated and homes.signal_tags.get(name) != "estimate"]

    def _unscaled(self, homes: Homes) -> np.ndarray:
        arrays = homes.signals | homes.numbers
        return np.nan_to_num(homes.matrix(arrays[name] for name in self.names_))


def attribute_matrix(homes: Homes) -> Any:
    """The linear view of some training rows, without signals."""
    return LinearView(with_signals=False).fit(homes).transform(homes)


@dataclass(frozen=True)
class KernelInputs:
    linear: Any
    """The linear view, without signals."""
    attributes: np.ndarray
    """Rows x standardised numbers, less those that only sum up the place, the date or a block of vectors."""
    numbers: list[np.ndarray]
    categories: Arrays
    cohorts: list[np.ndarray]
    places: np.ndarray
    days: np.ndarray
    vectors: Blocks
    offset: np.ndarray | float

    def __len__(self) -> int:
        return len(self.days)


class KernelView(View, tag="kernel view"):
    """Attributes, place, time and whole embeddings kept apart, as a kernel has a term for each."""

    linear_: LinearView

    def fit(self, homes: Homes) -> Self:
        self.linear_ = LinearView(with_signals=False).fit(homes)
        return self

    def transform(self, homes: Homes) -> KernelInputs:
        own = [name not in homes.summaries for name in self.linear_.names_]
        return KernelInputs(
            linear=self.linear_.transform(homes),
            attributes=self.linear_.numbers(homes)[:, own],
            numbers=list(homes.numbers.values()),
            categories=homes.categories,
            cohorts=list(homes.cohorts.values()),
            places=homes.places,
            days=homes.days,
            vectors=homes.vectors,
            offset=sum(homes.signals[name] for name, tag in homes.signal_tags.items() if tag == "offset"),
        )


VIEWS: dict[str, type[View]] = {
    "trees": TreeView,
    "trees with categories": CategoryTreeView,
    PLAIN: PlainTreeView,
    "linear": LinearView,
    "kernel": KernelView,
}
