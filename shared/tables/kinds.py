"""What kind of thing each column holds, and which one names the listings. Training goes on from here."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from shared.errors import InputError, Option, quoted
from shared.tables.cells import is_missing
from shared.tables.dates import DateColumn
from shared.tables.names import ends_with, folded, hints_at, says_only
from shared.tables.numbers import NumberColumn
from shared.tables.points import holds_points
from shared.tables.roles import Column, named
from shared.tables.same_homes import lasting_share

IDENTIFIERS = "identifiers"
ADDRESSES = "addresses"
ALL_DIFFERENT = "a different label on nearly every row"
POINTS = "coordinates"
_SAMPLE_CELLS = 2_000
_ID_NAMES = (["id"], ["listing_id"], ["other_id", "home_id"])
_PHOTO_FILE = r"(?i).*\.(?:jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|gif)\W*"
_URL = r"(?i)\W*(?:https?://|www\.).*"
_LONG_CODE = r"(?i)\{?[\da-f]{8}(?:-?[\da-f]{4}){4}[\da-f]{8}\}?|0\d{7,}"
_LETTERED = r"\d+[-/]?[A-Za-z]{1,2}\d*|[A-Za-z]{1,2}-?\d+"


def infer_kinds(cells: pd.DataFrame, settled: Mapping[str, Column], source: Path | str) -> dict[str, Column]:
    columns = {name: settled.get(name) or _kind(name, filled_sample(cells[name])) for name in cells.columns}
    for name in named(columns, "date"):
        columns[name] = replace(columns[name], dates=True)
    for name in settled.keys() & named(columns, "number"):
        columns[name] = replace(columns[name], dates=_holds_dates(name, filled_sample(cells[name])))
    if not named(columns, "id"):
        ids = _ids(cells, columns, [name for name in cells.columns if name not in settled])
        if len(ids) > 1:
            raise InputError(f"In {source}, the id could be any of {quoted(ids)}.", "Choose with ", Option("id"), ".")
        columns |= dict.fromkeys(ids, Column("id"))
    return columns


def filled_sample(cells: pd.Series) -> pd.Series:
    """Filled cells, spread evenly over the column."""
    cells = cells[~is_missing(cells)]
    return cells.iloc[:: max(1, len(cells) // _SAMPLE_CELLS)]


def _holds_dates(name: str, sample: pd.Series) -> bool:
    named_so = hints_at(name, "date") and not hints_at(name, "price", "amount", "count")
    sample = sample.iloc[:: 1 + len(sample) // 500]
    return bool(sample.str.len().median() >= 4) and DateColumn(sample).is_dates(named_so)


def _kind(name: str, sample: pd.Series) -> Column:
    if sample.empty:
        return Column("ignore", "empty")
    distinct = sample.nunique() / len(sample)
    if says_only(name, "row") or name.lower().startswith("unnamed"):
        return Column("ignore", "row numbers")
    if sample.str.fullmatch(_URL).mean() > 0.8:
        return Column("ignore", "URLs")
    if sample.str.fullmatch(_PHOTO_FILE).mean() > 0.8:
        return Column("photos")
    if holds_points(sample):
        return Column("ignore", POINTS)
    if hints_at(name, "postcode"):
        return Column("category")
    if hints_at(name, "address") and distinct > 0.5:
        return Column("ignore", ADDRESSES)
    if _holds_dates(name, sample):
        return Column("number", dates=True)
    if ends_with(name, "identifier"):
        return Column("ignore", IDENTIFIERS) if distinct > 0.9 else Column("category")
    if sample.str.fullmatch(_LONG_CODE).mean() > 0.8 and distinct > 0.9 and len(sample) >= 20:
        return Column("ignore", ALL_DIFFERENT)
    called_text = hints_at(name, "text") or name.lower() == "text"
    prose = sample.str.count(r"[^\W\d]{2,}|\d[^\W\d]").mean() >= 3 or sample.str.count("[一-鿿ぁ-ヿ]").mean() >= 10
    if NumberColumn(sample).is_numeric() and not called_text:
        called_code = ends_with(name, "code") or folded(name).startswith("code ")
        return Column("category" if called_code or _are_codes(sample) else "number")
    if (called_text and (distinct > 0.1 or prose)) or (prose and distinct > 0.5 and len(sample) >= 20):
        return Column("text")
    if distinct > 0.98 and len(sample) >= 50:
        return Column("ignore", ALL_DIFFERENT)
    return Column("category")


def _are_codes(sample: pd.Series) -> bool:
    """Numbers with zeros in front, or among which stand some like "1A", are labels."""
    lettered = sample[sample.str.fullmatch(_LETTERED)]
    unread = len(lettered) * (1 - NumberColumn(lettered).share_read()) if len(lettered) else 0
    return bool(sample.str.fullmatch(r"0\d+").mean() > 0.02 or unread > max(1.5, 0.002 * len(sample)))


def _ids(cells: pd.DataFrame, columns: Mapping[str, Column], names: list[str]) -> list[str]:
    """The columns that are likeliest to be the id."""

    def names_rows(name: str) -> bool:
        """Where it repeats, it must be for the same home."""
        filled = cells[name][~is_missing(cells[name])]
        return filled.nunique() > 0.9 * len(filled) or not lasting_share(cells, name, columns) < 0.5

    likely = [
        *([name for name in names if says_only(name, *kinds)] for kinds in _ID_NAMES),
        [name for name in names if columns[name].reason == IDENTIFIERS and not hints_at(name, "parcel")],
        [name for name in names if columns[name].reason == IDENTIFIERS],
    ]
    for at, alike in enumerate(likely):
        filled = [name for name in alike if is_missing(cells[name]).mean() < 0.5]
        if found := [name for name in filled if not at or names_rows(name)]:
            return found
    return []
