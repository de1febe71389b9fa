"""Sales that look like deals at other than market value, for a person to review. No score leaves them out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shared.tables.listings import Listings
from shared.tables.names import hints_at
from train.cleaning.bulk_sales import ridge_errors
from train.cleaning.dataset import source_columns
from train.cleaning.groups import same_deal
from train.config.schema import FeaturesSettings
from train.evaluation.scorecard import as_dates
from train.numerics.metrics import robust_spread
from train.rows.homes import Arrays, Homes, Subjects, any_of

_FAR_FACTOR = 1.5
_FAR_SPREADS = 3.3  # an honest sale is so far off once in a thousand, were errors normal
_FLIP_DAYS = 183
_FLIP_FACTOR = 1.3
_MOST_LABELS = 50
_USUAL_SHARE = 0.5  # a label on more rows describes the table, and not a deal


@dataclass(frozen=True)
class Deals:
    """Each array has an entry for every row of the tables."""

    listings: Listings
    subjects: Subjects
    prices: np.ndarray
    values: np.ndarray
    """NaN where there is none."""

    def to_review(self, sales: np.ndarray, left_out: Arrays, usual: np.ndarray | None = None) -> pd.DataFrame:
        """The rows of review.csv: the suspects among the rows `sales`, and the rows `left_out` under their reasons."""
        homes = self.subjects.homes
        cells = self.listings.cells.iloc[sales]
        found = suspect_sales(homes.take(sales), self.prices[sales], self.values[sales], cells, usual)
        joined = np.full(len(homes), "", dtype=object)
        for words, rows in (left_out | {words: sales[mask] for words, mask in found.items()}).items():
            joined[rows] += f"; {words}"
        rows = np.flatnonzero(joined != "")
        table = {
            "id": self.subjects.ids.to_numpy()[rows],
            "date": as_dates(homes.days[rows]),
            "price": self.prices[rows],
            "value": self.values[rows],
            **source_columns(self.listings, rows),
            "reason": [text.removeprefix("; ") for text in joined[rows]],
        }
        return pd.DataFrame(table, index=rows)


def suspect_sales(
    homes: Homes, prices: np.ndarray, values: np.ndarray, cells: pd.DataFrame, usual: np.ndarray | None = None
) -> Arrays:
    """The sales to which each reason applies. `values` may be NaN. `usual` marks those that show what errors are."""
    if not len(prices):
        return {}
    errors = np.log(prices / np.where(values > 0, values, np.nan))
    known = pd.Series(errors if usual is None else errors[usual]).dropna().to_numpy()
    limit = np.inf
    if len(known):
        errors = errors - np.median(known)  # the market's own move makes no sale suspect
        limit = _far_error(known)
    shared = ((deal >= 0) & pd.Series(deal).duplicated(keep=False).to_numpy() for deal in same_deal(homes, prices))
    several = any_of(shared, len(homes)) & (errors > np.log(_FAR_FACTOR))
    return {
        "the price is far below the value": errors < -limit,
        "the price is far above the value": (errors > limit) & ~several,
        "another row has the same price and date, so it may be that of several homes": several,
        "the home sold again within six months, for far more": _flipped(homes, prices),
    } | _called_so(cells)


def off_market(
    homes: Homes, prices: np.ndarray, settings: FeaturesSettings, value: Callable[[Homes], np.ndarray]
) -> np.ndarray:
    """The sales that a ridge finds far off, and then the model too, which knows more of their places."""
    errors = ridge_errors(homes, np.log(prices), np.zeros(len(prices), dtype=bool), settings)
    odd = np.flatnonzero(np.abs(errors) > _far_error(errors))
    ratios = value(homes.take(odd)) / prices[odd] if len(odd) else np.zeros(0)
    return odd[(ratios > _FAR_FACTOR) | (ratios < 1 / _FAR_FACTOR)]


def _far_error(errors: np.ndarray) -> float:
    """Among these errors in logs, the size from which a sale is suspect."""
    return float(max(np.log(_FAR_FACTOR), _FAR_SPREADS * robust_spread(errors - np.median(errors))))


def _flipped(homes: Homes, prices: np.ndarray) -> np.ndarray:
    sales = pd.DataFrame({"day": homes.days, "price": prices})[homes.homes != ""].sort_values(["day", "price"])
    following = sales.groupby(homes.homes[sales.index]).shift(-1)
    flipped = (following.day - sales.day <= _FLIP_DAYS) & (following.price >= _FLIP_FACTOR * sales.price)
    return np.isin(np.arange(len(homes)), sales.index[flipped])


def _called_so(cells: pd.DataFrame) -> Arrays:
    found: Arrays = {}
    for name, column in cells.items():
        if column[: _MOST_LABELS**2].nunique() <= _MOST_LABELS:
            shares = column.value_counts(normalize=True)[:_MOST_LABELS]
            labels = [label for label in shares.index[shares < _USUAL_SHARE] if hints_at(label, "non_market")]
            found |= {f'{name} is "{label}"': (column == label).to_numpy() for label in labels}
    return found
