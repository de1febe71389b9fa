"""Listings whose price is only asked, as a status column or the name of their sheet or file says."""

import re

import numpy as np
import pandas as pd

from shared.tables.cells import yes_or_no
from shared.tables.files import table_name
from shared.tables.layout import name_words
from shared.tables.listings import Listings
from shared.tables.roles import named
from train.cleaning.odd_rows import LEAST_SALES
from train.data.parsing import Parsed
from train.rows.homes import any_of

_SOLD = r"^(?:sold|sld|vendu|vendid[oa]|venduto|verkauft|verkocht)\b"
_CLOSED = r"^(?:closed|cls?d|settled|leased|rented|let)\b"
"""These can also be said of a loan, a kitchen or a tenancy."""
_KIND_OF_SALE = r".*\b(?:sale|sold|auction|completed?|done|paid|deed|recorded|foreclos\w*|reo)\b"
_NOT_YET = r".*\b(?:stc|subject to|agreed|conditional\w*|reserv\w*|pending)\b"
_ON_THE_MARKET = (
    r"\b(?:act|active|asking|listed|(?:for|on) (?:sale|rent|market)|to let|available|pending|pnd|contingent"
    r"|coming soon|under (?:offer|contract|option)|withdrawn|expired|cancell?ed|unsold|not sold"
    r"|[aà] vendre|en venta|te koop|zu verkaufen)\b"
)
_LETTERS = {"s": "sold", "c": "sold", "a": "active", "p": "pending", "u": "pending", "w": "withdrawn", "x": "expired"}
_LISTING_STATUS = re.compile(
    r"((listing|sales?|mls|standard|property|home|deal|transaction|market|current) ?)*status( code)?"
)
_STATEMENT = re.compile(r"(?:is |has )?(sold|active|for sale|on market)")
_ASKING = re.compile(r"\b(ask\w*|list\w*)")
_LEAST_SHARE = 0.1  # a few odd statuses among listings on the market are no sales


def sale_statuses(listings: Listings, parsed: Parsed) -> dict[str, pd.Series]:
    """In words, each column that says whether a home has sold. They describe the listing, and nothing of the home."""
    found = {}
    for name in named(parsed.columns, "category", "number"):
        column = parsed.columns[name]
        if column.given:
            continue
        if statement := _STATEMENT.fullmatch(name_words(name)):
            answers = yes_or_no(listings.cells[name])
            if answers.notna().any():
                words = {1.0: "sold", 0.0: "not sold"} if statement[1] == "sold" else {1.0: "active"}
                found[name] = answers.map(words).fillna("").astype("str")
        elif column.role == "category" and (words_of := _status_words(name, parsed.frame[name].unique().tolist())):
            found[name] = parsed.frame[name].map(words_of).astype("str")
    return found


def unsold_rows(listings: Listings, parsed: Parsed, priced: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The `priced` rows that have not sold, and the columns that say so.

    There are none where the asking price is the target: where it is named so, or nothing has sold.
    """
    if _ASKING.search(name_words(named(parsed.columns, "target")[0])):
        return np.zeros(len(priced), dtype=bool), []
    found = {}
    for name, statuses in sale_statuses(listings, parsed).items():
        on_the_market = (statuses.str.contains(_ON_THE_MARKET) | statuses.str.match(_NOT_YET)).to_numpy()
        sold = statuses.str.match(f"{_SOLD}|{_CLOSED}").to_numpy() & ~statuses.str.match(_NOT_YET).to_numpy()
        blank = (statuses == "").to_numpy()
        if (sold & priced).sum() >= LEAST_SALES:  # then any status that names no kind of sale is some stage before one
            sold |= statuses.str.match(_KIND_OF_SALE).to_numpy() & ~on_the_market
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


def _status_words(name: str, labels: list[str]) -> dict[str, str] | None:
    """Each label in words, if this column is a listing's status: by its name and a label, or by two labels."""
    words = {label: name_words(label) for label in labels}
    of_listing = bool(_LISTING_STATUS.fullmatch(name_words(name)))
    letters = set(words.values()) - {""}
    if of_listing and letters <= _LETTERS.keys() and "a" in letters and letters & {"s", "c"}:
        return {label: _LETTERS.get(letter, "") for label, letter in words.items()}

    def any_says(pattern: str) -> bool:
        return any(re.search(pattern, each) for each in words.values())

    if of_listing:
        return words if any_says(f"{_SOLD}|{_CLOSED}|{_ON_THE_MARKET}") else None
    return words if any_says(_SOLD) and any_says(_ON_THE_MARKET) else None


def _named_unsold(listings: Listings) -> np.ndarray:
    """By the name of a row's sheet if its workbook has several, and else of its file."""
    parts = []
    for table in listings.tables:
        sizes = table.sheet_rows if len(table.sheet_rows) > 1 else {table_name(table.path): len(table.cells)}
        unsold = [bool(re.search(_ON_THE_MARKET, name_words(name))) for name in sizes]
        parts.append(np.repeat(unsold, list(sizes.values())))
    return np.concatenate(parts)
