"""Rows not to learn from: replaced by a later table, shifted sideways, unsold, undated, or sold for nothing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shared.listings import Listings
from shared.roles import named, sole
from shared.tables import name_key
from train.data.values import Values

Bounds = dict[str, list[float]]
LEAST_SALES = 10
_WILD_SPANS = 3
_SOLD = "sold|closed|settled"
_ON_THE_MARKET = "active|for sale|available|pending|contingent|coming soon|under (?:offer|contract)|withdrawn|expired"


def plausible_bounds(values: Values, rows: np.ndarray) -> Bounds:
    """For each numeric column, the range outside which a value looks as if it came from another column."""
    bounds = {}
    for name in values.unreadable.columns:
        known = values.frame[name][rows].dropna().to_numpy()
        if len(known) >= 20:
            low, high = np.quantile(known, 0.01, method="higher"), np.quantile(known, 0.99, method="lower")
            if high > low:
                bounds[name] = [float(low - _WILD_SPANS * (high - low)), float(high + _WILD_SPANS * (high - low))]
    return bounds


def shifted_rows(listings: Listings, values: Values, bounds: Mapping[str, list[float]]) -> np.ndarray:
    """Rows with more cells than the header, or with several cells that cannot belong where they stand.

    A mansion is far above the range in many columns, so being too large never suffices.
    """
    unreadable = values.unreadable
    clean = [
        name for name in unreadable.columns if name in bounds and unreadable[name].sum() <= 1 + 0.01 * len(unreadable)
    ]
    words = unreadable[clean].to_numpy(dtype=bool).sum(axis=1)
    below, above = np.zeros((2, len(unreadable)), dtype=int)
    for name in bounds.keys() & set(values.frame.columns):
        below += values.frame[name].to_numpy() < bounds[name][0]
        above += values.frame[name].to_numpy() > bounds[name][1]
    excess = np.concatenate([table.excess for table in listings.tables])
    wild = below + above
    return (
        (excess > 0) | ((words + below > 0) & (above > 0) & (words + wild >= 3)) | ((excess < 0) & (words + wild > 0))
    )


def nominal_prices(prices: np.ndarray, rows: np.ndarray, share: float) -> np.ndarray:
    """Transfers for nothing, or for under `share` of the median price of `rows`."""
    paid = prices[rows & (prices > 0)]
    return (prices <= 0) | (prices < share * np.median(paid)) if len(paid) else prices <= 0


def replaced_rows(listings: Listings, values: Values, ids: pd.Series, held_out: np.ndarray) -> np.ndarray:
    """Rows whose sale stands again in a later table, or in one that is held out."""
    columns, frame = values.columns, values.frame
    target, date = named(columns, "target")[0], sole(columns, "date")
    table = pd.Series(listings.table_of_row)
    if len(listings.tables) == 1:
        return np.zeros(len(frame), dtype=bool)
    if sole(columns, "id"):
        listing = ids.where(ids != "", "\0" + frame.index.astype("str"))
    else:
        listing = pd.util.hash_pandas_object(frame.drop(columns=target), index=False)
        listing = listing.astype("str") + frame[target].astype("str").fillna("")
    sale = pd.Series(
        pd.MultiIndex.from_arrays([listing, frame[date].fillna(-1e9) if date else table * 0]).factorize()[0]
    )
    priced = frame[target].notna()
    # A list of homes to value, with no price column, does not erase their sales.
    states_prices = np.array([target in each.cells for each in listings.tables])[table]
    latest = table.where(~held_out).groupby(sale).transform("max")
    latest_priced = table.where(~held_out & states_prices).groupby(sale).transform("max")
    replaced = ~held_out & (table < latest_priced.where(priced, latest))
    if sole(columns, "id"):  # a listing that has since sold
        sold_in = table.where(priced & ~held_out).groupby(listing).transform("max")
        replaced |= ~held_out & ~priced & (table < sold_in)
    deal = pd.Series(pd.MultiIndex.from_arrays([sale, frame[target].fillna(0)]).factorize()[0])
    return (replaced | (~held_out & priced & deal.isin(deal[held_out & priced]))).to_numpy()


def unsold_rows(values: Values, priced: np.ndarray) -> np.ndarray:
    """Listings still on the market, whose price is only asked, in a table that also has real sales."""
    unsold = np.zeros(len(priced), dtype=bool)
    for name in named(values.columns, "category"):
        if "status" in name_key(name) and not values.columns[name].given:
            status = values.frame[name]
            if (priced & status.str.fullmatch(_SOLD)).sum() >= LEAST_SALES:
                unsold |= status.str.match(_ON_THE_MARKET).to_numpy()
    return unsold & priced


def undated_rows(values: Values, priced: np.ndarray) -> np.ndarray:
    """Where sales have dates, the prices that lack one or have a mistyped year. Any date given them would be wrong."""
    if not (name := sole(values.columns, "date")):
        return np.zeros(len(priced), dtype=bool)
    days = values.frame[name].to_numpy()
    if not len(known := days[priced & ~np.isnan(days)]):
        return priced
    early, late = np.quantile(known, 0.02, method="higher"), np.quantile(known, 0.98, method="lower")
    span = max(late - early, 365)
    return priced & ~((days >= early - 3 * span - 3_650) & (days <= late + span))
