"""Listings whose price is only asked, as a status column or the name of their sheet or file says."""

import re

import numpy as np
import pandas as pd

from shared.tables.files import table_name
from shared.tables.layout import name_key, name_words
from shared.tables.listings import Listings
from shared.tables.roles import named
from train.cleaning.odd_rows import LEAST_SALES
from train.data.parsing import Parsed
from train.rows.homes import any_of

_SOLD = r"(?:sold|sld|closed|cls?d|settled|leased|rented|let|vendu|vendid[oa]|venduto|verkauft|verkocht)\b"
_NOT_YET = r".*\b(?:stc|subject to|agreed|conditional\w*|reserv\w*|under)\b"
_ASKING = re.compile(r"\b(ask\w*|list\w*)")
_ON_THE_MARKET = (
    r"\b(?:act|active|asking|(?:for|on) (?:sale|rent|market)|to let|available|pending|pnd|contingent|coming soon"
    r"|under (?:offer|contract)|withdrawn|expired|cancell?ed|unsold|not sold"
    r"|[aà] vendre|en venta|te koop|zu verkaufen)\b"
)
_LEAST_SHARE = 0.1  # a few odd statuses among listings on the market are no sales


def status_columns(parsed: Parsed) -> list[str]:
    """The columns that say whether a home has sold. They describe the listing, and nothing of the home."""
    found = []
    for name in named(parsed.columns, "category"):
        if not parsed.columns[name].given:
            statuses = _words(pd.Series(parsed.frame[name].unique()))
            sold = _sold(statuses).any() and not statuses.eq("open").any()  # a kitchen can be open or closed
            on_the_market = statuses.str.match(_ON_THE_MARKET).any()
            if sum([sold, on_the_market, "status" in name_key(name)]) >= 2:
                found.append(name)
    return found


def unsold_rows(listings: Listings, parsed: Parsed, priced: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The `priced` rows that have not sold, and the columns that say so.

    There are none where the asking price is the target: where it is named so, or nothing has sold.
    """
    if _ASKING.search(name_words(named(parsed.columns, "target")[0])):
        return np.zeros(len(priced), dtype=bool), []
    found = {}
    for name in status_columns(parsed):
        statuses = _words(parsed.frame[name])
        sold = _sold(statuses).to_numpy()
        blank = (statuses == "").to_numpy()
        if (sold & priced).sum() >= LEAST_SALES:
            found[name] = priced & ~sold & ~blank
            continue
        on_the_market = (statuses.str.match(_ON_THE_MARKET) | statuses.str.match(_NOT_YET)).to_numpy()
        others = priced & ~on_the_market
        table_is_blank = pd.Series(blank).groupby(listings.table_of_row).transform("all").to_numpy()
        if (others & table_is_blank).any() or others.sum() >= max(LEAST_SALES, _LEAST_SHARE * priced.sum()):
            found[name] = priced & on_the_market
    named_unsold = _words(_origins(listings)).str.contains(_ON_THE_MARKET).to_numpy()
    if (priced & ~named_unsold).sum() < LEAST_SALES:
        named_unsold = np.zeros(len(priced), dtype=bool)
    return any_of([*found.values(), priced & named_unsold], len(priced)), list(found)


def _sold(statuses: pd.Series) -> pd.Series:
    return statuses.str.match(_SOLD) & ~statuses.str.match(_NOT_YET)


def _words(labels: pd.Series) -> pd.Series:
    return labels.map({label: name_words(label) for label in labels.unique()}).astype("str")


def _origins(listings: Listings) -> pd.Series:
    """For each row, the name of its sheet if its workbook has several, and else of its file."""
    parts = []
    for table in listings.tables:
        sizes = table.sheet_rows if len(table.sheet_rows) > 1 else {table_name(table.path): len(table.cells)}
        parts.append(np.repeat(list(sizes), list(sizes.values())))
    return pd.Series(np.concatenate(parts), dtype="str")
