"""Rows not to learn from: replaced by a later table, dated wrongly, or priced in another way."""

import numpy as np
import pandas as pd

from shared.errors import InputError, count
from shared.tables.listings import Listings
from shared.tables.roles import DATE_ROLES, named, sole
from train.data.parsing import Parsed
from train.rows.homes import tells_rows_apart

LEAST_SALES = 10
_MIXED_SHARE = 0.05  # so many low amounts, and all different, are another kind of price
_TOKEN_SHARE = 0.4  # of low amounts that are the three commonest, if they are tokens
_LONG_GAP_DAYS = 90
_LONG_GAP_SALES = 25  # the time in which so many homes usually sell
_DECADE_DAYS = 3_650


def refuse_mixed_prices(listings: Listings, target: str, prices: np.ndarray, nominal: np.ndarray) -> None:
    """Transfers are for a few token amounts. Many low prices that all differ are rents, or in another unit."""
    low = np.flatnonzero(nominal & (prices > 0))
    shares = pd.Series(prices[low]).value_counts(normalize=True)
    if len(low) >= max(LEAST_SALES, _MIXED_SHARE * (prices > 0).sum()) and shares[:3].sum() < _TOKEN_SHARE:
        raise InputError(
            f'"{target}" holds two kinds of amount, such as rents among sales: {count(len(low), "row")} of about '
            f"{np.median(prices[low]):,.0f} ({listings.places(low[:3])}), and the others of about "
            f"{np.nanmedian(prices[~nominal]):,.0f}.",
            "Train on each kind apart, or write all in one unit. "
            "To learn from them as they are, set cleaning.nominal_share to 0 in a config.",
            column=target,
        )


def replaced_rows(
    listings: Listings, parsed: Parsed, ids: np.ndarray, held_out: np.ndarray, priced: np.ndarray
) -> np.ndarray:
    """Rows whose sale stands again in a later table, or in one that is held out.

    `priced` marks the sales. `ids` is "" where a row has none.
    """
    if len(listings.tables) == 1 and not held_out.any():
        return np.zeros(len(ids), dtype=bool)
    frame = parsed.frame
    standing = ~held_out
    target = named(parsed.columns, "target")[0]
    rows = pd.DataFrame({"table": listings.table_of_row, "price": frame[target], "day": parsed.days})
    if sole(parsed.columns, "id"):
        rows["listing"] = np.where(ids == "", "\0" + frame.index.astype("str"), ids)
    else:
        rows["listing"] = pd.util.hash_pandas_object(
            frame.drop(columns=[target, *named(parsed.columns, *DATE_ROLES)]), index=False
        )

    def last_table(among: np.ndarray, *keys: str) -> np.ndarray:
        """For each row, the last table in which one of these rows has the same keys."""
        tables = rows.table.where(among).groupby([rows[key] for key in keys], dropna=False)
        return tables.transform("max").fillna(-1).to_numpy()

    table = rows.table.to_numpy()
    if sole(parsed.columns, "id"):
        replaced = priced & (table < last_table(standing & priced, "listing", "day"))
        # A price that is blank, absent or only asked erases no sale, but a sale does erase the listing that it was.
        replaced |= ~priced & (table < last_table(standing, "listing", "day"))
        replaced |= ~priced & (table < last_table(standing & priced, "listing"))
    else:
        keys = ("listing", "day", "price")
        replaced = table < np.where(priced, last_table(standing & priced, *keys), last_table(standing, *keys))
    # A held-out sale is the same sale though its price or its date was corrected.
    for same in (["listing", "day"], ["listing", "price"], ["listing", "day", "price"]):
        lookalikes = rows[standing].duplicated(["table", *same]).to_numpy()
        if sole(parsed.columns, "id") or len(same) == 3 or tells_rows_apart(lookalikes):
            replaced |= priced & (last_table(held_out & priced, *same) >= 0)
    return replaced & standing


def plausible_dates(days: np.ndarray) -> tuple[float, float]:
    """The first and last day on which one of these sales can have been. Outside them, a year was mistyped."""
    known = np.sort(days[~np.isnan(days)])
    if not len(known):
        return np.nan, np.nan
    known = _without_late_strays(known)
    early = np.quantile(known, 0.02, method="higher")
    first = early - 3 * max(known[-1] - early, 365) - _DECADE_DAYS  # old sales are often few, and move no value
    return float(first), float(known[-1])


def _without_late_strays(days: np.ndarray) -> np.ndarray:
    """Sorted days, less those that stand alone after a long gap. The last date sets the level of every value."""
    distinct = np.unique(days)
    steps = np.diff(distinct)
    if not len(steps):
        return days
    low, high = np.quantile(days, [0.25, 0.75])
    usual_wait = 2 * (high - low) / len(days)
    long_gap = max(_LONG_GAP_DAYS, _LONG_GAP_SALES * usual_wait, 3 * np.quantile(steps, 0.5, method="lower"))
    end = len(days)
    for gap in np.flatnonzero(steps > long_gap)[::-1]:
        start = int(np.searchsorted(days, distinct[gap], side="right"))
        late = days[start:end]
        few = len(late) < _sales_to_believe(steps[gap] / 365, start)
        # One date for a few rows, where the others have a day each, stands for "unknown".
        by_the_day = gap > 0 and np.median(steps[:gap]) < 28
        placeholder = by_the_day and late[0] == late[-1] and len(late) < start / 8
        if not (few or placeholder):
            break
        end = start
    return days[:end]


def _sales_to_believe(silent_years: float, earlier_sales: int) -> float:
    """The longer the silence, the more sales it takes to show that the market went on, and no year was mistyped."""
    if silent_years > 10:
        return earlier_sales
    if silent_years > 5:
        return earlier_sales / 8
    if silent_years > 2:
        return min(max(LEAST_SALES, np.sqrt(earlier_sales) / 2), earlier_sales / 5)
    return min(max(3, np.sqrt(earlier_sales) / 8), earlier_sales / 5)
