"""Homeworth's own output tables, known by their columns, since a user may give them any name."""

from collections.abc import Iterable

from shared.errors import InputError, Option
from shared.tables.layout import Table, name_key

_COLUMNS = {
    "values": ["low", "high", "fsd", "grade", "flags"],
    "comparables": ["rank", "comp_id", "price_as_of"],
    "reasons": ["typical home"],
    "out-of-fold values": ["actual", "predicted", "fold"],
    "rows left out": ["file", "line", "reason"],
}


def own_output(header: Iterable[str]) -> str | None:
    """Which of Homeworth's outputs has this header, if any. A submission, with only id and price, cannot be told."""
    keys = {name_key(name) for name in header}
    return next((what for what, names in _COLUMNS.items() if keys.issuperset(map(name_key, names))), None)


def refuse_own_output(table: Table) -> None:
    if what := own_output(table.cells.columns):
        raise InputError(
            f"{table.path} is Homeworth's own table of {what}, and not a listings table.",
            "Name the table that it was made from. If the store remembers this one, move it away "
            "and run `python -m extract ",
            Option("prune"),
            "`.",
        )
