"""The tables of a training run, as they were read. Nothing has been learned from them yet."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shared.cli.output import Say, silent
from shared.errors import InputError, Option, count, some
from shared.store.reader import Store, beside_store
from shared.tables.files import is_test_table
from shared.tables.listings import Listings
from shared.tables.own_outputs import refuse_own_output
from shared.tables.roles import Column
from train.data.store_join import store_option


@dataclass(frozen=True)
class Sales:
    listings: Listings
    held_out: np.ndarray
    """The rows that are valued and scored, and never learned from."""
    only_valued: np.ndarray
    """Those that were brought in to be valued. Their prices may only be asked."""
    remembered: dict[str, Column]
    """The roles that the store remembers."""
    store: Store | None
    """Which must stay open while a model is fitted."""
    use_vectors: bool


def read_sales(
    tables: Sequence[Path | pd.DataFrame],
    holdout: Path | None = None,
    store: Store | None = None,
    *,
    use_vectors: bool = True,
    say: Say = silent,
) -> Sales:
    """Without `tables`, those that the store remembers."""
    paths = [source for source in tables if isinstance(source, Path)]
    frames = [source for source in tables if isinstance(source, pd.DataFrame)]
    valued: set[Path] = set()
    if not tables:
        paths, valued = _remembered_tables(store)
    paths = list({path.resolve(): path for path in [*paths, *filter(None, [holdout])]}.values())
    held = {path for path in paths if path == holdout or (is_test_table(path) and len(tables) != 1)}
    valued -= held
    if not frames and held | valued >= set(paths):
        cause = f"{some(held)} is held out" if held else f"{some(valued)} was brought in to be valued"
        raise InputError(f"{cause}, which leaves nothing to train on.", "Name the sales with ", Option("listings"), ".")

    remembered = store.sources.columns if store else {}
    listings = Listings.read([*frames, *sorted(paths, key=held.__contains__)], remembered)
    for table in listings.tables:
        refuse_own_output(table)
        purpose = ""
        if table.path in held:
            purpose = ", held out"
        elif table.path in valued:
            purpose = ", valued and not learned from. If its prices are sales, first run: "
            purpose += shlex.join(["python", "-m", "extract", "--sales", str(table.path), *store_option(store)])
        say("\n".join([f"{table.path}: {count(len(table.cells), 'row')}{purpose}", *table.notes]))

    def rows_of(paths: set[Path]) -> np.ndarray:
        return np.array([table.path in paths for table in listings.tables])[listings.table_of_row]

    return Sales(listings, rows_of(held), rows_of(valued), remembered, store, use_vectors)


def _remembered_tables(store: Store | None) -> tuple[list[Path], set[Path]]:
    """All of them in order, and those that are only to be valued."""
    if not store or not store.sources.tables:
        cause = f"{store.path} was made without a listings table." if store else "There is no store here."
        raise InputError(cause, "Name the table with ", Option("listings"), ", or run `python -m extract` first.")
    paths = [beside_store(relative, store.path) for relative in store.sources.tables]
    if gone := [path for path in paths if not path.is_file()]:
        raise InputError(
            f"{store.path} remembers its tables relative to itself, and {some(gone)} cannot be found.",
            *("Name them with ", Option("listings")),
            f", or make it forget them with `python -m extract --prune --store {store.path}`.",
        )
    return paths, {beside_store(relative, store.path) for relative in store.sources.to_value}
