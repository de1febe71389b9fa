"""Which numeric column holds what: the living area, the year built, the year of sale and so on."""

from collections.abc import Iterable, Mapping

from shared.errors import InputError, closest
from shared.tables.layout import name_key
from shared.tables.names import name_data
from shared.tables.roles import find_column


def recognise(columns: Iterable[str], mapped: Mapping[str, str]) -> dict[str, str]:
    """The numeric column that has each meaning. `mapped` is the user's word on some of them."""
    by_key = {name_key(name): name for name in columns}
    meanings = name_data()["meanings"]
    found = {}
    for meaning, names in meanings.items():
        keys = [key for key in map(name_key, [meaning, *names.split()]) if key in by_key]
        if keys:
            found[meaning] = by_key[keys[0]]
    for meaning, name in mapped.items():
        if meaning not in meanings:
            raise InputError(f'features.domain.columns has no key "{meaning}".{closest(meaning, meanings)}')
        found[meaning] = find_column(name, by_key.values(), "The model's input", f"features.domain.columns.{meaning}")
    return found


def sale_time_columns(columns: Iterable[str], mapped: Mapping[str, str]) -> list[str]:
    """The year and month of sale, which a home that has not sold may lack."""
    return [name for meaning, name in recognise(columns, mapped).items() if meaning in ("year_sold", "month_sold")]
