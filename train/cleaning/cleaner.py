"""Sorts rows into those to learn from, to value and to leave out, and drops the columns that would mislead."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, count
from shared.store.texts import prepared_texts
from shared.tables.dates import iso_date
from shared.tables.listings import Listings
from shared.tables.names import hints_at
from shared.tables.reused_ids import reused_ids
from shared.tables.roles import DATE_PARTS, named, sole
from train.cleaning.bulk_sales import bulk_sales
from train.cleaning.leaky_columns import find_giveaways, restating_the_date, sample_rows
from train.cleaning.odd_rows import LEAST_SALES, plausible_dates, refuse_mixed_prices, replaced_rows
from train.cleaning.prices_in_text import states_price
from train.cleaning.target import is_price
from train.cleaning.unsold import STATUS, sale_statuses, unsold_rows
from train.config.schema import Config
from train.data.assemble import assemble
from train.data.conventions import Conventions
from train.data.meanings import sale_time_columns
from train.data.parsing import Parsed, unread_amounts, with_unit_columns, with_yes_and_no
from train.data.sales import Sales
from train.roles.target import unreadable_target
from train.rows.homes import Homes

REPLACED = "being listed again in a later or held-out table"
SHIFTED = "cells shifted into the wrong columns"
NOMINAL = "a zero or nominal price"
UNSOLD = "a status, sheet or file name that says it has not sold"
BULK = "the price of several homes sold together"


@dataclass(frozen=True)
class Cleaned:
    """Each array has an entry for every row of the tables."""

    parsed: Parsed
    homes: Homes
    y: np.ndarray
    sound: np.ndarray
    sales: np.ndarray
    """Real prices, whether learned from or held out."""
    held_out: np.ndarray
    to_value: np.ndarray
    reused_ids: np.ndarray
    left_out: dict[str, np.ndarray]
    """By the reason why nothing learns from them."""

    @property
    def training(self) -> np.ndarray:
        return self.sales & ~self.held_out


class Cleaner:
    """What it learns ends in `_`, and comes from no row that is held out or only valued."""

    conventions_: Conventions
    price_: bool
    """Whether the target is one."""

    def __init__(self, config: Config) -> None:
        self.config = config

    def fit_transform(self, sales: Sales, parsed: Parsed) -> Cleaned:
        listings = sales.listings
        target = named(parsed.columns, "target")[0]
        held_out = sales.held_out | (_after(parsed, self.config.until_day) & ~sales.only_valued)
        if len(unread := unread_amounts(listings, parsed, target, ~sales.only_valued & ~held_out)):
            raise unreadable_target(unread, listings.source)
        parsed = with_unit_columns(listings, parsed, ~sales.only_valued & ~held_out)
        y = parsed.frame[target].to_numpy(dtype=float)
        priced = ~np.isnan(y) & ~sales.only_valued
        parsed = with_yes_and_no(listings, parsed, _commonest_first(parsed, priced & ~held_out))
        self.conventions_ = Conventions.of(parsed, priced & ~held_out)
        self.price_ = is_price(target, y[priced & ~held_out], self.config.target)

        # Each test sees only the rows that passed those before it.
        shifted = self.conventions_.shifted_rows(listings, parsed)
        real = priced & ~shifted
        unsold, statuses = unsold_rows(listings, parsed, real)
        real &= ~unsold
        reused = reused_ids(listings, parsed.columns)
        ids = _told_apart(listings.ids(parsed.columns).to_numpy(dtype=object), listings, reused)
        replaced = replaced_rows(listings, parsed, ids, held_out, real)
        real &= ~replaced
        nominal = real & self._nominal(y, real & ~held_out)
        refuse_mixed_prices(listings, target, np.where(real & ~held_out, y, np.nan), nominal)
        real &= ~nominal
        undated = self._undated(parsed, real & ~held_out)
        real &= ~undated
        self._check_enough(listings, parsed, y[real & ~held_out])

        parsed = self._without_columns(listings, parsed, y, real & ~held_out, statuses)
        homes = self._homes(listings, parsed, reused)
        bulk = self._bulk(homes, y, real & ~held_out)
        keep_undated = f'--role "{_date_column(parsed)}=ignore" learns from every row, and from no dates'
        return Cleaned(
            parsed=parsed,
            homes=homes,
            y=y,
            sound=~shifted & ~replaced,
            sales=real & ~bulk,
            held_out=held_out,
            to_value=~replaced & (held_out | ~priced | unsold | undated),
            reused_ids=reused,
            left_out={
                REPLACED: replaced,
                SHIFTED: shifted & ~replaced,
                NOMINAL: nominal,
                UNSOLD: unsold & ~replaced,
                f"a missing or implausible sale date ({keep_undated})": undated,
                BULK: bulk,
            },
        )

    def _nominal(self, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        """Transfers for nothing, or for a token."""
        paid = y[training & (y > 0)]
        least = self.config.cleaning.nominal_share * float(np.median(paid)) if len(paid) else 0.0
        return self.price_ & ((y <= 0) | (y < least))

    def _undated(self, parsed: Parsed, training: np.ndarray) -> np.ndarray:
        """Where sales have dates, those that lack one or have a mistyped year. Any date given them would be wrong."""
        if not _date_column(parsed):
            return np.zeros(len(training), dtype=bool)
        days = parsed.days
        first, last = plausible_dates(days[training])
        return training & ~((days >= first) & (days <= last))

    def _check_enough(self, listings: Listings, parsed: Parsed, y: np.ndarray) -> None:
        target = named(parsed.columns, "target")[0]
        date = _date_column(parsed)
        if len(y) < LEAST_SALES:
            if (unreadable := parsed.unreadable[target]).sum() > len(y):
                raise unreadable_target(listings.cells[target][unreadable], listings.source)
            problem = (
                f'{listings.source} has {count(len(y), "usable row")} with a number in "{target}", and training needs '
                f"{LEAST_SALES}."
            )
            remedy: list[str | Option] = ["Add rows, or choose another column with ", Option("target"), "."]
            if self.config.until_day is not None:
                remedy += [" Only those up to ", Option("until", iso_date(self.config.until_day)), " count."]
            elif date and np.isnan(parsed.days).any():
                remedy += [
                    " Rows without a sale date do not count, unless you pass ",
                    Option("role", f'"{date}=ignore"'),
                    ".",
                ]
            raise InputError(problem, *remedy, column=target)
        if np.ptp(y) == 0:
            problem = f'In {listings.source}, "{target}" is {y[0]:g} on every row.'
            raise InputError(problem, "Choose another with ", Option("target"), ".", column=target)

    def _without_columns(
        self, listings: Listings, parsed: Parsed, y: np.ndarray, training: np.ndarray, statuses: list[str]
    ) -> Parsed:
        periods = restating_the_date(parsed, training)
        self.conventions_.constants = self._constants(parsed, training, [*sale_statuses(listings, parsed), *periods])
        reasons = find_giveaways(parsed, y, training, self.config.cleaning)
        reasons |= dict.fromkeys(periods, "restates the sale date")
        reasons |= dict.fromkeys(statuses, STATUS)
        columns = parsed.columns | {
            name: replace(parsed.columns[name], role="ignore", reason=reason) for name, reason in reasons.items()
        }
        some = sample_rows(training)
        for name in named(columns, "text"):
            texts = prepared_texts(listings.cells[name][some])
            fair = parsed.frame.loc[some, named(columns, "number")]
            if states_price(texts, y[some], fair, self.config.cleaning.text_correlation):
                columns[name] = replace(columns[name], masked=True)
        return replace(parsed, columns=columns)

    def _constants(self, parsed: Parsed, training: np.ndarray, passing: list[str]) -> dict[str, float | str]:
        """What all training homes have in common. Not what describes the record, as a new one is bound to differ."""
        sale_time = sale_time_columns(named(parsed.columns, "number", *DATE_PARTS), self.config.features.domain.columns)
        passing = [*passing, *sale_time]
        constants = {}
        for name in named(parsed.columns, "number", "category"):
            column = parsed.columns[name]
            seen = parsed.frame[name][training].unique().tolist()
            constant = len(seen) == 1 and pd.notna(seen[0]) and seen[0] != ""
            if constant and not (column.dates or column.given or name in passing or _of_the_record(name)):
                constants[name] = seen[0]
        return constants

    def _homes(self, listings: Listings, parsed: Parsed, reused: np.ndarray) -> Homes:
        homes = assemble(listings, parsed, self.conventions_.meridian)
        unwanted = set(self.config.features.embeddings.leave_out)
        texts = {name: texts for name, texts in homes.texts.items() if not {"texts", name} & unwanted}
        ids = _told_apart(homes.ids, listings, reused)
        return replace(homes, ids=ids, homes=homes.homes if sole(parsed.columns, "home") else ids, texts=texts)

    def _bulk(self, homes: Homes, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        bulk = np.zeros(len(y), dtype=bool)
        if self.price_:
            bulk[training] = bulk_sales(homes.take(training), y[training], self.config.features)
        return bulk & ((training & ~bulk).sum() >= LEAST_SALES)


def _of_the_record(name: str) -> bool:
    """A column named after a year marks that year's sales."""
    return hints_at(name, "record", "scrape", "edit") or bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name))


def _date_column(parsed: Parsed) -> str | None:
    return sole(parsed.columns, "date") or sole(parsed.columns, "year")


def _after(parsed: Parsed, day: float | None) -> np.ndarray:
    if day is None:
        return np.zeros(len(parsed.frame), dtype=bool)
    if not _date_column(parsed):
        problem = "Holding out the sales after a date needs sale dates."
        raise InputError(problem, "Name their column with ", Option("role", "COLUMN=date"), ".")
    return parsed.days > day


def _commonest_first(parsed: Parsed, rows: np.ndarray) -> dict[str, np.ndarray]:
    names = named(parsed.columns, "number", "category")
    return {name: parsed.frame[name][rows].value_counts().index.to_numpy() for name in names}


def _told_apart(ids: np.ndarray, listings: Listings, reused: np.ndarray) -> np.ndarray:
    """The ids, made distinct where a table gave an earlier one's to another home."""
    ids = ids.copy()
    ids[reused] += "\n" + listings.table_of_row[reused].astype(str).astype(object)
    return ids
