"""Rows that are not sales: replaced by a later table, shifted sideways, or sold for next to nothing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shared.listings import Listings
from shared.roles import named, sole
from train.data.values import Values

Bounds = dict[str, list[float]]
_WILD_SPANS = 3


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
