"""Which training home, if any, a listing is of."""

from functools import cached_property

import numpy as np
import pandas as pd

from train.rows.homes import Arrays, Homes, hashed, is_empty, tells_rows_apart
from train.state import Saved

_TELLING_COLUMNS = 8
_MOST_COINCIDENCE = 0.1  # the chance that two homes agree in a column that tells them apart
_CHANCE_AGREEMENT = 0.34  # of those columns
_REMEASURED = 0.03  # of a number's interquartile range
_SAME_DEAL_DAYS = 30
_MOST_ZEROS = 8


class KnownHomes(Saved, tag="known homes"):
    """Knows the training homes by their ids and by their cells."""

    columns_: list[str]
    """Those whose cells together name a home; none if many homes have the same."""
    telling_: dict[str, float]
    """Those in which two homes seldom agree, each with how far two measurements of one home may differ."""
    keys_: np.ndarray
    """Of the training sales, by date. The next three have a row for each."""
    contents_: np.ndarray
    days_: np.ndarray
    cells_: np.ndarray

    def fit(self, homes: Homes, spared: list[str]) -> "KnownHomes":
        columns = {name: values for name, values in homes.columns.items() if name not in spared}
        self.columns_ = list(columns)
        distinct = np.unique(homes.groups, return_index=True)[1]
        if not tells_rows_apart(pd.Series(self._contents(homes)[distinct]).duplicated().to_numpy()):
            self.columns_ = []
        coincidence = pd.Series({name: _coincidence(values) for name, values in columns.items()}, dtype=float)
        telling = coincidence[coincidence < _MOST_COINCIDENCE].nsmallest(_TELLING_COLUMNS).index
        self.telling_ = {name: _tolerance(columns[name]) for name in telling}
        homes = homes.take(np.argsort(homes.days, kind="stable"))
        self.keys_ = homes.home_keys()
        self.contents_ = self._contents(homes)
        self.days_ = homes.days
        self.cells_ = self._cells(homes)
        return self

    def keys(self, homes: Homes) -> np.ndarray:
        """A number for each home: from its id or, without one, from its cells. 0 where neither tells."""
        keys = homes.home_keys()
        contents = self._contents(homes)
        sales = self._by_contents.last(contents)
        by_content = np.where(sales >= 0, self.keys_[sales], 0)
        return np.select([keys != 0, by_content != 0], [keys, by_content], contents)

    def reused_ids(self, homes: Homes) -> np.ndarray:
        """The homes whose id was that of quite another home in training."""
        sales = self._by_keys.last(homes.home_keys())
        mine = self._cells(homes)
        theirs = self.cells_[sales]
        compared = ~np.isnan(mine - theirs)
        agreeing = (np.abs(mine - theirs) <= np.array(list(self.telling_.values()))).sum(axis=1)
        return (sales >= 0) & (compared.sum(axis=1) > 1) & (agreeing <= _CHANCE_AGREEMENT * compared.sum(axis=1))

    def respelled(self, labels: np.ndarray) -> np.ndarray:
        """Parcel numbers with as many leading zeros as training's, since spreadsheets and JSON drop them."""
        labels = labels.copy()
        unknown = np.flatnonzero(self._by_keys.last(hashed(labels)) < 0)
        rows = unknown[[label.isdigit() for label in labels[unknown]]] if len(unknown) else unknown
        bare = np.array([label.lstrip("0") for label in labels[rows]], dtype=object)
        for zeros in range(_MOST_ZEROS if len(rows) else 0):
            padded = "0" * zeros + bare
            found = self._by_keys.last(hashed(padded)) >= 0
            labels[rows[found]] = padded[found]
        return labels

    def trained_on(self, homes: Homes, said: np.ndarray | int = -1) -> np.ndarray:
        """The homes whose price the model learned. A clearly later date is another sale.

        `said` is the position of the sale that each is said to be of.
        """
        sales = np.maximum(self._by_keys.last(homes.home_keys()), self._by_contents.last(self._contents(homes)))
        sales = np.maximum(sales, said)
        return (sales >= 0) & ~(homes.days > self.days_[sales] + _SAME_DEAL_DAYS)

    @cached_property
    def _by_keys(self) -> "_Positions":
        return _Positions(self.keys_)

    @cached_property
    def _by_contents(self) -> "_Positions":
        return _Positions(self.contents_)

    def _contents(self, homes: Homes) -> np.ndarray:
        return cell_keys(homes, self.columns_)

    def _cells(self, homes: Homes) -> np.ndarray:
        """Homes x telling columns, with a number for each label; NaN where empty."""
        cells = []
        for name in self.telling_:
            if name in homes.numbers:
                cells.append(homes.numbers[name].clip(-1e30, 1e30))
            else:
                cells.append(
                    np.where(
                        is_empty(homes.categories[name]), np.nan, _hashes(homes.categories[name]).astype(np.uint16)
                    )
                )
        return homes.matrix(cells, np.float32)


def cell_keys(homes: Homes, names: list[str]) -> np.ndarray:
    """A number for each home from these of its cells; 0 if none are named."""
    keys = np.zeros(len(homes), dtype=np.uint64)
    columns = homes.columns
    hashes: Arrays = {}
    for labels in (False, True):  # one call for all columns of a kind, as a call takes longer than a few cells do
        if alike := [name for name in names if (columns[name].dtype == object) == labels]:
            together = _hashes(np.concatenate([columns[name] for name in alike]))
            hashes |= dict(zip(alike, together.reshape(len(alike), -1), strict=True))
    for name in names:
        keys = hashed(keys ^ hashes[name])
    return keys


def _tolerance(values: np.ndarray) -> float:
    return 0.0 if values.dtype == object else _REMEASURED * float(np.ptp(np.nanquantile(values, [0.25, 0.75])))


def _coincidence(values: np.ndarray) -> float:
    shares = pd.Series(values[~is_empty(values)]).value_counts(normalize=True)
    return float((shares**2).sum()) if len(shares) else 1.0


def _hashes(values: np.ndarray) -> np.ndarray:
    """0 for an empty cell."""
    return np.where(is_empty(values), 0, hashed(values) | 1)


class _Positions:
    """Finds keys among some known ones."""

    def __init__(self, known: np.ndarray) -> None:
        self._order = np.argsort(known, kind="stable")
        self._sorted = known[self._order]

    def last(self, keys: np.ndarray) -> np.ndarray:
        """Where each last stands; -1 if nowhere, or if it is 0."""
        at = np.searchsorted(self._sorted, keys, side="right") - 1
        return np.where((self._sorted[at] == keys) & (keys != 0), self._order[at], -1)
