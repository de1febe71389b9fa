"""Everything that a training run reads, sorted into rows to learn from, to score and to value."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.console import Say
from shared.errors import InputError, count, some
from shared.listings import Listings
from shared.roles import Column, describe_roles, named, sole
from shared.store import Store, beside_store
from shared.table_files import is_test_table
from train.config import Config
from train.data.assemble import assemble, needed_columns, require_columns
from train.data.giveaways import find_giveaways
from train.data.odd_rows import (
    LEAST_SALES,
    Bounds,
    nominal_prices,
    plausible_bounds,
    replaced_rows,
    shifted_rows,
    undated_rows,
    unsold_rows,
)
from train.data.values import Spelling, Values, read_values, unreadable_notes
from train.data.vectors import Join, block_parts, block_source
from train.folds import linked_groups
from train.homes import Subjects
from train.target import is_price


@dataclass(frozen=True)
class Dataset:
    listings: Listings
    columns: dict[str, Column]
    bounds: Bounds
    subjects: Subjects
    """Every row of the tables."""
    y: np.ndarray
    price: bool
    training: np.ndarray
    held_out: np.ndarray
    """Held-out rows that can be scored."""
    to_value: np.ndarray
    left_out: dict[str, np.ndarray]
    """Rows by the reason why nothing learned from them."""

    @property
    def target(self) -> str:
        return named(self.columns, "target")[0]

    def left_out_table(self) -> pd.DataFrame:
        rows = np.concatenate(list(self.left_out.values()))
        files = np.array([str(table.path) for table in self.listings.tables])[self.listings.table_of_row[rows]]
        reasons = np.repeat(list(self.left_out), [len(each) for each in self.left_out.values()])
        return pd.DataFrame(
            {
                "id": self.subjects.ids.to_numpy()[rows],
                "file": files,
                "line": self.listings.lines[rows],
                "reason": reasons,
            }
        )

    def digest(self) -> str:
        rows = pd.util.hash_pandas_object(self.listings.cells.iloc[self.training], index=False)
        return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def load_dataset(
    tables: Sequence[Path | pd.DataFrame],
    holdout: Path | None,
    store: Store | None,
    config: Config,
    say: Say,
    *,
    use_vectors: bool,
) -> Dataset:
    sources, held_paths = _table_sources(tables, holdout, store)
    listings = Listings.read(sources, store.sources.columns if store else ())
    held = np.array([table.path in held_paths for table in listings.tables])[listings.table_of_row]
    for table in listings.tables:
        purpose = ", held out" if table.path in held_paths else ""
        say("\n".join([f"{table.path}: {count(len(table.cells), 'row')}{purpose}", *table.notes]))
    columns = listings.roles(config.roles, store.sources.columns if store else {}, training=True, rows=~held)
    values = read_values(listings, columns, Spelling(config.decimal, config.date_order))
    target = named(columns, "target")[0]
    y = values.frame[target].to_numpy(dtype=float)

    known = ~np.isnan(y)
    bounds = plausible_bounds(values, known & ~held)
    replaced = replaced_rows(listings, values, listings.ids(columns), held)
    shifted = shifted_rows(listings, values, bounds) & ~replaced
    sound = ~replaced & ~shifted
    price = is_price(target, y[known & sound & ~held], config.target)
    nominal = sound & price & nominal_prices(y, sound & ~held, config.cleaning.nominal_share)
    priced = known & sound & ~nominal
    unsold = unsold_rows(values, priced)
    undated = undated_rows(values, priced & ~unsold & ~held)
    training = priced & ~unsold & ~undated & ~held
    keep_undated = (
        f' (--role "{sole(columns, "date")}=ignore" learns from them, and from no dates)' if undated.any() else ""
    )
    _check_enough(listings, target, y[training], keep_undated)

    unfair = find_giveaways(values, y, training, config.cleaning)
    values = replace(values, columns=values.columns | {name: Column("ignore", why) for name, why in unfair.items()})
    to_value = ~replaced & (held | ~known | unsold | undated)
    _check_tables(listings, values, config, training, to_value, say)
    left_out = {
        "being listed again in a later or held-out table": replaced,
        "cells shifted into the wrong columns": shifted,
        "a zero or nominal price": nominal,
        "a status that says it has not sold": unsold,
        f"a missing or implausible sale date{keep_undated}": undated,
    }
    for line in [*describe_roles(values.columns), *unreadable_notes(listings, values, sound)]:
        say(line)
    for reason, rows in left_out.items():
        if rows.any():
            say(f"Left out {count(rows.sum(), 'row')} for {reason}: {listings.places(np.flatnonzero(rows))}.")

    homes = assemble(listings, values)
    unwanted = config.features.embeddings.leave_out
    homes = replace(
        homes, texts={name: texts for name, texts in homes.texts.items() if not {"texts", name} & {*unwanted}}
    )
    join = Join(store, listings, values.columns, homes.days, sound & (~nominal | held)) if store else None
    if join and store and use_vectors:
        homes = replace(homes, vectors=join.vectors(_usable_blocks(join, store, config, to_value, say)))
    elif named(values.columns, "text") and not store:
        say("With no store, only the words of the text are used. Run `python -m extract` first to embed it too.")
    if not (homes.numbers or homes.categories or homes.vectors or homes.texts):
        raise InputError(f"{listings.source} has nothing to learn {target} from. Give a column a role with --role.")
    features = values.frame[[*homes.numbers, *homes.categories, *named(values.columns, "date", "target")]]
    groups = linked_groups(homes, y, features, join.photos if join else None, config.validation.placeholder_homes)
    photos = join.photo_counts if join else np.zeros(len(y), dtype=int)
    return Dataset(
        listings,
        values.columns,
        bounds,
        Subjects(replace(homes, groups=groups), listings.ids(columns), photos, sound),
        y,
        price,
        training=np.flatnonzero(training),
        held_out=np.flatnonzero(held & priced & ~unsold),
        to_value=np.flatnonzero(to_value),
        left_out={reason: np.flatnonzero(rows) for reason, rows in left_out.items()},
    )


def _table_sources(
    given: Sequence[Path | pd.DataFrame], holdout: Path | None, store: Store | None
) -> tuple[list[Path | pd.DataFrame], set[Path]]:
    """The tables in order, and which of them are held out."""
    paths = [source for source in given if isinstance(source, Path)]
    frames = [source for source in given if isinstance(source, pd.DataFrame)]
    if not given and store:
        paths = [beside_store(relative, store.path) for relative in store.sources.tables]
        if gone := [path for path in paths if not path.is_file()]:
            raise InputError(
                f"{store.path} remembers its tables relative to itself, and {some(gone)} cannot be found. Name them "
                f"with --listings, or make it forget them with `python -m extract --prune --store {store.path}`."
            )
    if not paths and not frames:
        cause = f"{store.path} was made without a listings table" if store else "There is no store here"
        raise InputError(f"{cause}. Name the table with --listings, or run `python -m extract` first.")
    by_file = {path.resolve(): path for path in [*paths, *([holdout] if holdout else [])]}
    held = {path for path in by_file.values() if is_test_table(path)} if len(given) != 1 else set()
    held |= {holdout} if holdout else set()
    if len(held) == len(by_file) and not frames:
        raise InputError(f"{some(held)} is held out, which leaves nothing to train on. Name more with --listings.")
    return [*frames, *sorted(by_file.values(), key=lambda path: path in held)], held


def _check_enough(listings: Listings, target: str, y: np.ndarray, undated: str) -> None:
    if len(y) < LEAST_SALES:
        raise InputError(
            f'{listings.source} has {count(len(y), "usable row")} with a number in "{target}", and training needs '
            f"{LEAST_SALES}. Add rows, or choose another column with --target."
            + (f" Rows without a sale date do not count{undated}." if undated else "")
        )
    if np.ptp(y) == 0:
        raise InputError(f'In {listings.source}, "{target}" is {y[0]:g} on every row. Choose another with --target.')


def _check_tables(
    listings: Listings, values: Values, config: Config, training: np.ndarray, to_value: np.ndarray, say: Say
) -> None:
    needed = needed_columns(values.columns, config.features.domain.columns)
    for at, table in enumerate(listings.tables):
        rows = listings.table_of_row == at
        if to_value[rows].any() and not training[rows].any():
            require_columns(table, needed, ", or train without it by --role COLUMN=ignore")
        elif missing := [name for name in needed if name not in table.cells]:
            say(f"{table.path} lacks {some(missing)}; read as empty there.")


def _usable_blocks(join: Join, store: Store, config: Config, to_value: np.ndarray, say: Say) -> list[str]:
    """The blocks to train with. An encoder that is behind the others is left out; unseen listings stop the run."""
    unwanted = set(config.features.embeddings.leave_out)
    blocks = [block for block in join.blocks() if not unwanted & {block, *block_parts(block)}]
    # A store made from photos alone knows no listings, so a sale without photos is taken to have none.
    must_be_seen = np.ones_like(to_value) if store.sources.tables else to_value | (join.photo_counts > 0)
    complete = [block for block in blocks if not (join.unseen(block) & must_be_seen).any()]
    covered = {block_source(block)[::2] for block in complete}
    behind = [block for block in blocks if block not in complete]
    uncovered = [block for block in behind if block_source(block)[::2] not in covered]
    join.refuse_unseen(uncovered, must_be_seen, "(--no-store trains on columns alone.) ")
    if behind:
        say(f"Not used, as they have not seen every listing: {some(behind)}. Run extract again to fill them in.")
    if len(store.rows["photos"]) and not len(join.photos):
        say(f"No photo in {store.path} belongs to these listings. Run extract with --listings to join them.")
    if stray := join.stray_uploads():
        say(
            f"Not used, as no table here has their ids: the uploads for {count(len(stray), 'listing')} ({some(stray)})."
        )
    with_photos = f"photos for {count((join.photo_counts > 0).sum(), 'listing')}; " if len(join.photos) else ""
    encoders = some(dict.fromkeys(block_parts(block)[1] for block in complete), 10)
    say(f"{store.path}: {with_photos}{f'vectors from {encoders}' if encoders else 'no vectors to use'}")
    return complete
