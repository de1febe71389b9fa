"""Every column's role for training, and the lines that say what was taken."""

from collections.abc import Mapping

import numpy as np

from shared.errors import count, quoted
from shared.tables.dates import iso_date
from shared.tables.names import hints_at
from shared.tables.roles import DATE_ROLES, PLACE_ROLES, Column, named, sole
from train.config.schema import Config
from train.data.parsing import Spelling, parse
from train.data.sales import Sales
from train.roles.codes import find_codes
from train.roles.home import find_home
from train.roles.place import find_place
from train.roles.protected import find_protected
from train.roles.sale_date import find_sale_date
from train.roles.sample import Sample
from train.roles.target import find_target
from train.rows.homes import Homes


def infer_roles(sales: Sales, config: Config) -> dict[str, Column]:
    """From no row that is held out or only valued."""
    listings = sales.listings
    rows = ~sales.held_out & ~sales.only_valued
    columns = listings.roles(config.roles, sales.remembered, rows)
    if not (target := sole(columns, "target")):
        target = find_target(listings.cells[rows], columns, listings.source)
        columns[target] = Column("target")
    sample = Sample(listings.cells[rows], columns, target, listings.source)
    if len(sample.cells):
        find_protected(sample)
        find_sale_date(sample)
    if config.until_day is not None and (dating := named(columns, *DATE_ROLES)):
        dates = parse(listings, {name: columns[name] for name in dating}, Spelling(date_order=config.date_order))
        rows &= ~(dates.days > config.until_day)
        sample = Sample(listings.cells[rows], columns, target, listings.source)
    if len(sample.cells):
        find_place(sample)
        find_home(sample, listings.cells[rows])
        find_codes(sample)
    return columns


def key_roles(columns: Mapping[str, Column], homes: Homes) -> list[str]:
    """What was taken for the date, the place and the home of these sales, or what it costs to have none."""
    return [f"Date: {_date(columns, homes)}.", f"Place: {_place(columns, homes)}.", f"Home: {_home(columns, homes)}."]


def _date(columns: Mapping[str, Column], homes: Homes) -> str:
    if homes.dated:
        names = _in_order(columns, DATE_ROLES)
        return f"{quoted(names)}, from {iso_date(homes.days.min())} to {iso_date(homes.days.max())}"
    others = [name for name, column in columns.items() if column.dates]
    passed_over = f" ({quoted(others)} seemed to date something else)" if others else ""
    return (
        f"none found{passed_over}, so validation is at random and values do not follow the market. "
        "Name one with --role COLUMN=date"
    )


def _place(columns: Mapping[str, Column], homes: Homes) -> str:
    if homes.place_columns and homes.placed.any():
        latitude, longitude = np.nanmedian(homes.places, axis=0)
        names = _in_order(columns, PLACE_ROLES)
        return f"{quoted(names)}, about {latitude:.2f}, {longitude:.2f}, for {homes.placed.mean():.0%} of the sales"
    halves = [name for name in columns if hints_at(name, "latitude", "longitude")]
    passed_over = f" ({quoted(halves)} made no whole place)" if halves else ""
    return (
        f"none found{passed_over}, so nearby sales count only through labels such as a district. "
        "Name one with --role COLUMN=latitude COLUMN=longitude, or COLUMN=place"
    )


def _home(columns: Mapping[str, Column], homes: Homes) -> str:
    name = sole(columns, "home") or sole(columns, "id")
    rows = np.unique(homes.homes[homes.homes != ""], return_counts=True)[1]
    if sole(columns, "home") or (rows > 1).any():
        return f'"{name}", with {count((rows > 1).sum(), "home")} on more than one row'
    return (
        "none found, so a home's earlier sales are not used, and only rows that are all but alike share a fold. "
        "Name one with --role COLUMN=home"
    )


def _in_order(columns: Mapping[str, Column], roles: tuple[str, ...]) -> list[str]:
    return [name for role in roles for name in named(columns, role)]
