"""The column to predict, where the user names none. No cell can say which that is, so names do."""

import pandas as pd

from shared.errors import InputError, Option, quoted
from shared.tables.kinds import filled_sample
from shared.tables.names import hints_at, says_only
from shared.tables.numbers import NumberColumn
from shared.tables.roles import Column, named

_LEAST_READ = 0.2  # the rest may be "on request"


def find_target(cells: pd.DataFrame, columns: dict[str, Column], source: str) -> str:
    names = [name for name in named(columns, "number", "category", "text", "ignore") if not columns[name].given]
    names = [name for name in names if not columns[name].dates and columns[name].reason != "empty"]
    plain = ("price", "currency", "filler")
    of_sales = [name for name in names if says_only(name, "sale", "amount", "target", *plain)]
    prices = [name for name in names if hints_at(name, "price") and not hints_at(name, "per", "size", "unit_price")]
    surest_first = [
        [name for name in of_sales if hints_at(name, "sale") and hints_at(name, "price", "amount")]
        + [name for name in of_sales if name.lower() == "target"],
        [name for name in names if says_only(name, *plain) and hints_at(name, "price")],
        [name for name in prices if not hints_at(name, "earlier", "average", "locality")]
        + [name for name in names if says_only(name, "rent", "target", "filler") and hints_at(name, "rent", "target")],
        prices,
    ]
    for at, alike in enumerate(surest_first):
        found = [name for name in alike if NumberColumn(filled_sample(cells[name])).share_read() >= _LEAST_READ]
        if len(found) > 1:
            problem = f"In {source}, the target could be any of {quoted(found)}."
            raise InputError(problem, "Choose with ", Option("target"), ".")
        if found:
            return found[0]
        if alike and at < 2:  # a lesser name must not win by default
            raise unreadable_target(cells[alike[0]], source)
    numbers = quoted(named(columns, "number"), most=30) or "none"
    problem = f"No column of {source} is named like a price."
    raise InputError(problem, "Choose with ", Option("target"), f". Numbers: {numbers}.")


def unreadable_target(cells: pd.Series, source: str) -> InputError:
    example = filled_sample(cells).iloc[0][:40]
    problem = f'In {source}, "{cells.name}" holds cells such as "{example}", which are not read as numbers.'
    remedy = "Write them as plain numbers, or choose another column with "
    return InputError(problem, remedy, Option("target"), ".", column=str(cells.name))
