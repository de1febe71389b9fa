"""Which rows of later tables are sales that can test a model, and at what prices."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.tables.listings import Listings
from shared.tables.names import begins_with, hints_at
from shared.tables.roles import DATE_ROLES, Column, find_column, named
from train.cleaning.cleaner import NOMINAL, REPLACED, SHIFTED, UNSOLD
from train.cleaning.odd_rows import replaced_rows
from train.cleaning.target import is_price
from train.cleaning.unsold import STATUS, sale_statuses, unsold_rows
from train.config.layers import ConfigLayers
from train.data.parsing import Parsed, Spelling, parse, unread_amounts, unreadable_notes
from train.model.model import Model
from train.roles.target import unreadable_target
from train.rows.homes import Arrays, Homes, Subjects, any_of

_MOST_STATUSES = 50
_HIGH_PRICE = 0.9  # a quantile that is a real price even in a register full of transfers


@dataclass(frozen=True)
class LaterSales:
    """Each array has an entry for every row of the tables."""

    prices: np.ndarray
    """As written; NaN where there is none."""
    left_out: Arrays
    """The rows with a price that is no sale's, under the reason."""
    is_price: bool
    """Whether the target is one."""
    notes: list[str]

    @property
    def sold(self) -> np.ndarray:
        return ~np.isnan(self.prices) & ~any_of(self.left_out.values(), len(self.prices))

    @classmethod
    def read(
        cls, model: Model, listings: Listings, subjects: Subjects, spelling: Spelling, target: str | None
    ) -> "LaterSales":
        """`target` is the column with the prices, if it is not called as in training."""
        name = find_column(target, listings.cells, listings.source, "--target") if target else model.target
        defaults = ConfigLayers.read(None, {}).for_rows(0)
        price = is_price(model.target, model.sales.prices, defaults.target)
        if name not in listings.cells:
            note = (
                f'There is no column "{name}" in {listings.source}. If another holds the prices, name it with --target.'
            )
            return cls(np.full(len(listings.cells), np.nan), {}, price, [note])
        parsed = parse(listings, _columns(model, listings, name), spelling)
        if len(unread := unread_amounts(listings, parsed, name, subjects.sound)):
            raise unreadable_target(unread, listings.source)
        prices = parsed.frame[name].to_numpy(dtype=float)
        priced = ~np.isnan(prices)

        # Each test sees only the rows that passed those before it.
        real = priced & subjects.sound
        unsold = _unsold(model, listings, parsed, real)
        real &= ~unsold
        ids = subjects.ids.to_numpy(dtype=object)
        replaced = real & replaced_rows(listings, parsed, ids, np.zeros_like(real), real)
        real &= ~replaced
        nominal = real & (prices <= 0) & (price or model.pipeline.scale.log)
        if price and (real & ~nominal).any():
            usual = min(np.median(model.sales.prices), np.quantile(prices[real & ~nominal], _HIGH_PRICE))
            nominal |= real & (prices < min(defaults.cleaning.nominal_share * usual, model.sales.prices.min()))
        left_out = {SHIFTED: priced & ~subjects.sound, UNSOLD: unsold, REPLACED: replaced, NOMINAL: nominal}
        of_target = replace(parsed, unreadable=parsed.unreadable[[name]])
        return cls(prices, left_out, price, unreadable_notes(listings, of_target, subjects.sound))


def trained_on(model: Model, homes: Homes, prices: np.ndarray) -> np.ndarray:
    """The sales that it knows by their home or, where homes have no names and many are alike, by all it holds."""
    sales = model.sales.homes()
    held = [name for name, numbers in sales.numbers.items() if not np.isnan(numbers).all()]

    def records(rows: Homes, paid: np.ndarray) -> np.ndarray:
        numbers = rows.matrix([paid, rows.days, *(rows.numbers[name] for name in held)], np.float32)
        return pd.util.hash_pandas_object(pd.DataFrame(numbers), index=False).to_numpy()

    recorded = np.isin(records(homes, prices), records(sales, model.sales.prices))
    named_home = homes.homes != ""
    return model.known.trained_on(homes) | (recorded & ~named_home & bool(held))


def _columns(model: Model, listings: Listings, target: str) -> dict[str, Column]:
    """The price, and as labels whatever may be a status or may show that two tables hold one sale."""
    cells = listings.cells
    several = len(listings.tables) > 1
    inputs = named(model.columns, "number", "category")
    columns = {
        name: Column("category", given=name in inputs)
        for name in cells
        if (several and name in inputs) or cells[name][: _MOST_STATUSES**2].nunique() <= _MOST_STATUSES
    }
    columns |= {name: model.columns[name] for name in named(model.columns, "id", *DATE_ROLES) if name in cells}
    return columns | {target: model.columns[model.target]}


def _unsold(model: Model, listings: Listings, parsed: Parsed, priced: np.ndarray) -> np.ndarray:
    """Training takes a table in which nothing has sold for one of asking prices. A model of sales must not."""
    unsold = unsold_rows(listings, parsed, priced)[0]
    for name, statuses in sale_statuses(listings, parsed).items():
        always_sold = begins_with(str(model.conventions.constants.get(name)), "sold", "closed")
        if name in model.columns and (always_sold or model.columns[name].reason == STATUS):
            on_the_market = [each for each in statuses.unique() if hints_at(each, "on_the_market", "not_yet")]
            unsold |= priced & statuses.isin(on_the_market).to_numpy()
    return unsold
