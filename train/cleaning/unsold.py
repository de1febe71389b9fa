"""Listings whose price is only asked, as a status column or the name of their sheet or file says."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from shared.tables.cells import yes_or_no
from shared.tables.files import table_name
from shared.tables.listings import Listings
from shared.tables.names import begins_with, folded, hints_at, says_only
from shared.tables.roles import named
from train.cleaning.odd_rows import LEAST_SALES
from train.data.parsing import Parsed
from train.rows.homes import any_of

STATUS = "says whether it has sold"
_LETTERS = {"s": "sold", "c": "sold", "a": "active", "p": "pending", "u": "pending", "w": "withdrawn", "x": "expired"}
_LEAST_SHARE = 0.1  # a few odd statuses among listings on the market are no sales


def sale_statuses(listings: Listings, parsed: Parsed) -> dict[str, pd.Series]:
    """In words, each column that says whether a home has sold. They describe the listing, and nothing of the home."""
    found = {}
    for name in named(parsed.columns, "category", "number"):
        column = parsed.columns[name]
        if column.given:
            continue
        if says_only(name, "is", "sold", "active") and hints_at(name, "sold", "active"):
            answers = yes_or_no(listings.cells[name])
            if answers.notna().any():
                words = {1.0: "sold", 0.0: "not sold"} if hints_at(name, "sold") else {1.0: "active"}
                found[name] = answers.map(words).fillna("").astype("str")
        elif column.role == "category" and (words_of := _status_words(name, parsed.frame[name].unique().tolist())):
            found[name] = parsed.frame[name].map(words_of).astype("str")
    return found


def unsold_rows(listings: Listings, parsed: Parsed, priced: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The `priced` rows that have not sold, and the columns that say so.

    There are none where the asking price is the target: where it is named so, or nothing has sold.
    """
    if hints_at(named(parsed.columns, "target")[0], "asking"):
        return np.zeros(len(priced), dtype=bool), []
    found = {}
    for name, statuses in sale_statuses(listings, parsed).items():
        on_the_market = _where(statuses, hints_at, "on_the_market", "not_yet")
        sold = _where(statuses, begins_with, "sold", "closed") & ~_where(statuses, hints_at, "not_yet")
        blank = (statuses == "").to_numpy()
        if (sold & priced).sum() >= LEAST_SALES:  # then any status that names no kind of sale is some stage before one
            sold |= _where(statuses, hints_at, "kind_of_sale") & ~on_the_market
            found[name] = priced & ~sold & ~blank
            continue
        others = priced & ~on_the_market
        table_is_blank = pd.Series(blank).groupby(listings.table_of_row).transform("all").to_numpy()
        if (others & table_is_blank).any() or others.sum() >= max(LEAST_SALES, _LEAST_SHARE * priced.sum()):
            found[name] = priced & on_the_market
    named_unsold = _named_unsold(listings)
    if (priced & ~named_unsold).sum() < LEAST_SALES:
        named_unsold = np.zeros(len(priced), dtype=bool)
    return any_of([*found.values(), priced & named_unsold], len(priced)), list(found)


def _where(statuses: pd.Series, test: Callable[..., bool], *kinds: str) -> np.ndarray:
    return statuses.isin([status for status in statuses.unique() if test(status, *kinds)]).to_numpy()


def _status_words(name: str, labels: list[str]) -> dict[str, str] | None:
    """Each label in words, if this column is a listing's status: by its name and a label, or by two labels."""
    words = {label: folded(label) for label in labels}
    of_listing = says_only(name, "whose_status", "status") and "status" in folded(name)
    letters = set(words.values()) - {""}
    if of_listing and letters <= _LETTERS.keys() and "a" in letters and letters & {"s", "c"}:
        return {label: _LETTERS.get(letter, "") for label, letter in words.items()}

    on_the_market = any(hints_at(label, "on_the_market") for label in labels)
    if of_listing:
        return words if on_the_market or any(begins_with(label, "sold", "closed") for label in labels) else None
    return words if on_the_market and any(begins_with(label, "sold") for label in labels) else None


def _named_unsold(listings: Listings) -> np.ndarray:
    """By the name of a row's sheet if its workbook has several, and else of its file."""
    parts = []
    for table in listings.tables:
        sizes = table.sheet_rows if len(table.sheet_rows) > 1 else {table_name(table.path): len(table.cells)}
        unsold = [hints_at(name, "on_the_market") for name in sizes]
        parts.append(np.repeat(unsold, list(sizes.values())))
    return np.concatenate(parts)
