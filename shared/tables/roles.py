"""What each column is for, inferred from its name and its cells."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from shared.errors import InputError, Option, closest, quoted
from shared.tables.cells import is_missing
from shared.tables.dates import DateColumn, DateOrder
from shared.tables.layout import name_key, name_words
from shared.tables.numbers import Decimal, NumberColumn

ROLES = [
    "id",
    "home",
    "target",
    "text",
    "photos",
    "date",
    "latitude",
    "longitude",
    "category",
    "number",
    "ignore",
]
ONE_COLUMN_ROLES = ["id", "home", "target", "date", "latitude", "longitude"]
_SAMPLE_CELLS = 2_000

# Names for the roles that one column holds, as patterns on `name_key`, the surest first.
_SALE = "(sale?|sold|closed?|closing|transaction|deed|settlement)"
_NAMES = {
    "id": [
        "id",
        "(listing|sale|transaction)(id|key|no|number)",
        "mls(#|id|no|num|number)|zpid|(property|house|home|record)(id|no|number)|ref|reference|uu?id|identifier",
    ],
    "home": [
        "parcel(id|no|num|number)?|apn|pin(x|10|14)?|pid|uprn|bbl|folio",
        "(property|house|home)(id|no|number)|zpid",
    ],
    "target": [
        rf"{_SALE}(price|amount)(\W+(usd|eur|gbp)?\W*)?|resaleprice|price(sold|paid)|target",
        r"(price|prix|preis|precio|prezzo|prijs|valeurfonci[eè]re)(\W.*|usd|eur|gbp)?",
        "(?!.*(per|/|sqft|sqm|m2|unit)).*price.*|rent|monthlyrent|logerror",
    ],
    "date": [
        f"{_SALE}(date|dt|on|at|month)|date(of)?({_SALE}|transfer|mutation|vente)|verkaufsdatum",
        "date|month|datum|fecha|timestamp|tradetime|sold|closed|closing|(coe|contract|record(ed|ing)|completion)date",
    ],
    "latitude": ["(geo|location)?lat(itude)?"],
    "longitude": ["(geo|location)?(lon|lng|long|longitude|longtitude)"],
}
POSTCODE = re.compile(r"zip|post(al)?code|^postal$|codepostal|^plz$|pincode")
_CODE = re.compile(r"(^| )(code|fips|tract|borough|district|ward|neighbou?rhood|(ms)?sub ?class)$|^code ")
_IDENTIFIER = re.compile(r"(^| )(id|key|uuid|guid)$")
_TEXT = re.compile(r"title|headline|description|remarks|summary|caption|^text$")
_ADDRESS = re.compile(r"address|adresse")
_DATE_NAME = re.compile(r"date|datum|fecha|month|time|sold|closed")
_OTHER_DATE = re.compile(r"buil[dt]|constr|renov|remod|review|since|open|expir|avail|lease|last|prior|prev|updat|scrap")
_ROW_NUMBER = re.compile(r"unnamed:?\d*|index|row(no|num|number|id)?|#|no|nr|(indexlevel|level)0")
_PHOTO_FILE = r"(?i).*\.(?:jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|gif)\W*"
_URL = r"(?i)\W*(?:https?://|www\.).*"


@dataclass(frozen=True)
class Column:
    """A column's role, and how its cells were spelled, so that a later and smaller file reads alike."""

    role: str
    reason: str = ""
    """Why it is ignored."""
    given: bool = False
    """Whether the user chose the role."""
    dates: bool = False
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    unit: str | None = None


def find_column(name: str, columns: Iterable[str], source: Path | str, option: str) -> str:
    """The column that `name` means, in any case or spacing. `option` says in words where the user gave the name."""
    return _find_column(name, list(columns), source, option)


def _find_column(name: str, columns: list[str], source: Path | str, option: str | Option) -> str:
    for column in columns:
        if name_key(column) == name_key(name):
            return column
    problem = f'{source} has no column "{name}".{closest(name, columns)}'
    raise InputError(problem, "Choose one with ", option, ".", column=name)


def given_roles(roles: Mapping[str, str], columns: Iterable[str], source: Path | str) -> dict[str, Column]:
    """The user's choices, checked against the table."""
    given: dict[str, Column] = {}
    for name, role in roles.items():
        if role not in ROLES:
            raise InputError(
                f'"{role}" is not a role.{closest(role, ROLES)}', f"The roles are {', '.join(ROLES)}.", column=name
            )
        option = Option(role if role in ("id", "target") else "role")
        column = _find_column(name, list(columns), source, option)
        given[column] = Column(role, "as asked" if role == "ignore" else "", given=True)
    for role in ONE_COLUMN_ROLES:
        if len(names := named(given, role)) > 1:
            raise InputError(f"Only one column can be the {role}, but {quoted(names)} were given.")
    return given


def named(columns: Mapping[str, Column], *roles: str) -> list[str]:
    return [name for name, column in columns.items() if column.role in roles]


def sole(columns: Mapping[str, Column], role: str) -> str | None:
    return next(iter(named(columns, role)), None)


def infer_roles(
    cells: pd.DataFrame, settled: Mapping[str, Column], source: Path | str, *, training: bool
) -> dict[str, Column]:
    """Give every column a role. Only training needs, and so may stop over, a target and a sale date."""
    columns = {name: settled.get(name) or _role_from_cells(name, cells[name]) for name in cells.columns}
    wanted = ONE_COLUMN_ROLES if training else ["id"]
    for role in wanted:
        if named(columns, role):
            continue
        open_to = [name for name in cells.columns if name not in settled and columns[name].role not in ONE_COLUMN_ROLES]
        candidates = _candidates(role, cells[open_to], columns)
        if len(candidates) > 1 and role in ("id", "target", "date"):
            option = Option("role", "COLUMN=date") if role == "date" else Option(role)
            raise InputError(
                f"In {source}, the {role} could be any of {quoted(candidates)}.", "Choose with ", option, "."
            )
        if candidates:
            columns[candidates[0]] = Column(role)
    if training and not named(columns, "target"):
        numbers = quoted(named(columns, "number"), most=30) or "none"
        raise InputError(
            f"No column of {source} is named like a price.", "Choose with ", Option("target"), f". Numbers: {numbers}."
        )
    for name in named(columns, "date"):
        columns[name] = Column("date", given=columns[name].given, dates=True)
    for name in named(columns, "number"):
        if columns[name].given and _holds_dates(name, _sample(cells[name])):
            columns[name] = Column("number", given=True, dates=True)
    return columns


def _sample(cells: pd.Series) -> pd.Series:
    """Filled cells, spread evenly over the column."""
    cells = cells[~is_missing(cells)]
    return cells.iloc[:: max(1, len(cells) // _SAMPLE_CELLS)]


def _holds_dates(name: str, sample: pd.Series) -> bool:
    counted = bool(_DATE_NAME.search(name_key(name))) and not re.search("price|amount|per|ly", name_key(name))
    return DateColumn(sample, numbers_too=counted).is_dates()


def _role_from_cells(name: str, cells: pd.Series) -> Column:
    key = name_key(name)
    words = name_words(name)
    sample = _sample(cells)
    if sample.empty:
        return Column("ignore", "empty")
    distinct = sample.nunique() / len(sample)
    if _ROW_NUMBER.fullmatch(key):
        return Column("ignore", "row numbers")
    if sample.str.fullmatch(_URL).mean() > 0.8:
        return Column("ignore", "URLs")
    if sample.str.fullmatch(_PHOTO_FILE).mean() > 0.8:
        return Column("photos")
    if POSTCODE.search(key):
        return Column("category")
    if _ADDRESS.search(key) and distinct > 0.5:
        return Column("ignore", "addresses")
    if _holds_dates(name, sample):
        return Column("number", dates=True)
    if _IDENTIFIER.search(words):
        return Column("ignore", "identifiers") if distinct > 0.9 else Column("category")
    prose = sample.str.count(r"[^\W\d]{2,}|\d[^\W\d]").mean() >= 3 or sample.str.count("[一-鿿ぁ-ヿ]").mean() >= 10
    if NumberColumn(sample).is_numeric() and not _TEXT.search(key):
        padded = sample.str.fullmatch(r"0\d+").mean() > 0.02
        return Column("category" if padded or _CODE.search(words) else "number")
    if (_TEXT.search(key) and (distinct > 0.1 or prose)) or (prose and distinct > 0.5 and len(sample) >= 20):
        return Column("text")
    if distinct > 0.98 and len(sample) >= 50:
        return Column("ignore", "a different label on nearly every row")
    return Column("category")


def _candidates(role: str, cells: pd.DataFrame, columns: Mapping[str, Column]) -> list[str]:
    for pattern in _NAMES[role]:
        matches = [name for name in cells.columns if re.fullmatch(pattern, name_key(name))]
        if found := [name for name in matches if _can_be(role, cells[name], columns[name])]:
            return found
        if role == "date" and pattern == _NAMES[role][0]:
            _refuse_unread_dates(cells[matches], columns)
    if role == "date":  # the only column of dates, unless it dates something else
        dated = [name for name in cells.columns if columns[name].dates and not _OTHER_DATE.search(name_key(name))]
        return dated if len(dated) == 1 and not is_missing(cells[dated[0]]).any() else []
    if role == "id":  # any other "... id" that tells the rows apart
        return [name for name in cells.columns if columns[name].reason == "identifiers"]
    return []


def _can_be(role: str, cells: pd.Series, column: Column) -> bool:
    if column.reason == "empty":
        return False
    if role in ("id", "home"):
        return bool(is_missing(cells).mean() < 0.5)
    if role == "date":
        return column.dates and bool(is_missing(cells).mean() < 0.9)
    return column.role == "number" and not column.dates


def _refuse_unread_dates(cells: pd.DataFrame, columns: Mapping[str, Column]) -> None:
    """Training on a sale date taken for a label would quietly lose time, and validate on the future."""
    for name in cells.columns:
        sample = _sample(cells[name])
        if not columns[name].dates and (sample.str.contains(r"\d\d") & (sample.str.len() > 4)).any():
            raise InputError(
                f'Column "{name}" looks like the sale date, but its cells, such as "{sample.iloc[0][:40]}", '
                "are not all dates.",
                "Write them as 2024-01-31, or pass ",
                Option("role", f'"{name}=ignore"'),
                ".",
                column=name,
            )


def labels(cells: pd.Series) -> pd.Series:
    """Cells as category levels, alike in any letter case or spacing; "" where missing."""
    codes, distinct = pd.factorize(cells)
    tidy = pd.Series(
        [" ".join(unicodedata.normalize("NFKC", cell).casefold().split()) for cell in distinct], dtype="str"
    )
    tidy = whole_numbers(tidy).where(~is_missing(tidy), "")
    return pd.Series(tidy.array.take(codes), index=cells.index)


def whole_numbers(cells: pd.Series) -> pd.Series:
    """7.0 as 7, which is how it stood before a program with only floats saved it."""
    return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def describe_roles(columns: Mapping[str, Column], roles: Iterable[str] = ROLES) -> list[str]:
    """A line for each role in use."""
    lines = []
    for role in roles:
        names = [f"{name} ({columns[name].reason})" if role == "ignore" else name for name in named(columns, role)]
        if names:
            lines += textwrap.wrap(f"  {role:<10}{', '.join(names)}", 120, subsequent_indent=" " * 12)
    return lines
