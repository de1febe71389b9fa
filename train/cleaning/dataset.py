"""Everything that a training run reads, sorted into rows to learn from, to score and to value."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.cli.output import Say
from shared.errors import InputError, count, some
from shared.store.reader import Store, beside_store
from shared.tables.dates import iso_date
from shared.tables.files import is_test_table
from shared.tables.listings import Listings
from shared.tables.own_outputs import refuse_own_output
from shared.tables.reused_ids import reused_ids
from shared.tables.roles import Column, describe_roles, named, sole
from train.cleaning.bulk_sales import bulk_sales
from train.cleaning.groups import linked_groups
from train.cleaning.leaky_columns import find_giveaways
from train.cleaning.odd_rows import (
    LEAST_SALES,
    nominal_prices,
    plausible_bounds,
    refuse_mixed_prices,
    replaced_rows,
    shifted_rows,
    undated_rows,
    wordless_columns,
)
from train.cleaning.target import is_price
from train.cleaning.unsold import status_columns, unsold_rows
from train.config.schema import Config
from train.data.assemble import assemble, needed_columns, read_places, require_columns
from train.data.conventions import Conventions
from train.data.parsing import Spelling, Values, read_values, unreadable_notes, with_yes_and_no
from train.data.store_join import Join, block_parts, block_source, store_option
from train.features.domain import sale_time_columns
from train.homes import Homes, Subjects
from train.numerics.geography import central_meridian

READING_KEYS = [
    "roles",
    "decimal",
    "date_order",
    "until",
    "target",
    "cleaning",
    "features",
    "validation.placeholder_homes",
]
"""The settings that `load_dataset` may look at."""


@dataclass(frozen=True)
class Dataset:
    listings: Listings
    columns: dict[str, Column]
    conventions: Conventions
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


@dataclass(frozen=True)
class _Rows:
    """The rows of all tables, sorted. Each mask has an entry for every row."""

    sound: np.ndarray
    sales: np.ndarray
    """Real prices, whether learned from or held out."""
    held: np.ndarray
    to_value: np.ndarray
    left_out: dict[str, np.ndarray]
    statuses: list[str]
    """The columns that told sales from other listings."""

    @property
    def training(self) -> np.ndarray:
        return self.sales & ~self.held


def load_dataset(
    tables: Sequence[Path | pd.DataFrame],
    holdout: Path | None,
    store: Store | None,
    config: Config,
    say: Say,
    *,
    use_vectors: bool,
) -> Dataset:
    listings, held, only_valued = _read_tables(tables, holdout, store, say)
    columns = listings.roles(
        config.roles, store.sources.columns if store else {}, training=True, rows=~held & ~only_valued
    )
    values = read_values(listings, columns, Spelling(config.decimal, config.date_order))
    target = named(columns, "target")[0]
    y = values.frame[target].to_numpy(dtype=float)
    held = held | (_after(values, config.until_day) & ~only_valued)
    teaching = ~np.isnan(y) & ~held & ~only_valued
    values = with_yes_and_no(listings, values, _commonest_first(values, teaching))

    bounds = plausible_bounds(values, teaching)
    conventions = Conventions(
        bounds, wordless_columns(values, bounds, teaching), central_meridian(read_places(values)[teaching]), {}
    )
    reused = reused_ids(listings, columns)
    price = is_price(target, y[teaching], config.target)
    rows = _sort_rows(listings, values, conventions, config, held, only_valued, reused, price=price)
    _check_enough(listings, values, y[rows.training], config.until_day)

    constants = _constants(values, rows.training, config)
    conventions = replace(conventions, constants=constants)
    values = _without_unfair_columns(values, y, rows, config)
    _check_tables(listings, values, config, rows.training, rows.to_value, say)
    homes = _homes(listings, values, conventions, config, reused)
    if price:
        rows = _without_bulk_sales(rows, homes, y, config)
    for line in [*describe_roles(values.columns), *unreadable_notes(listings, values, rows.sound)]:
        say(line)
    for reason, mask in rows.left_out.items():
        if mask.any():
            say(f"Left out {count(mask.sum(), 'row')} for {reason}: {listings.places(np.flatnonzero(mask))}.")

    join = None
    if store:
        join = Join(
            store,
            listings,
            values.columns,
            rows.sound & (rows.sales | rows.to_value),
            _superseded(listings, homes, columns, rows, priced=~np.isnan(y) & ~only_valued),
        )
    if join and store and use_vectors:
        join.refuse_reused_ids(reused)
        homes = replace(homes, vectors=join.vectors(_usable_blocks(join, store, config, rows.to_value, say)))
    elif named(values.columns, "text") and not store:
        say("With no store, only the words of the text are used. Run `python -m extract` first to embed it too.")
    if not (homes.numbers or homes.categories or homes.vectors or homes.texts):
        raise InputError(f"{listings.source} has nothing to learn {target} from. Give a column a role with --role.")
    homes = _grouped(homes, y, np.flatnonzero(rows.training), join, config)
    photos = join.photo_counts if join else np.zeros(len(y), dtype=int)
    return Dataset(
        listings,
        values.columns,
        conventions,
        Subjects(homes, listings.ids(columns), photos, rows.sound, conventions.unlike_constants(values.frame)),
        y,
        price,
        training=np.flatnonzero(rows.training),
        held_out=np.flatnonzero(rows.sales & rows.held),
        to_value=np.flatnonzero(rows.to_value),
        left_out={reason: np.flatnonzero(mask) for reason, mask in rows.left_out.items()},
    )


def _read_tables(
    given: Sequence[Path | pd.DataFrame], holdout: Path | None, store: Store | None, say: Say
) -> tuple[Listings, np.ndarray, np.ndarray]:
    """The listings, the rows that are held out, and those that were brought in only to be valued."""
    sources, held = _table_sources(given, holdout, store)
    valued = set()
    if store and not given:
        valued = {beside_store(relative, store.path) for relative in store.sources.to_value} - held
    if all(isinstance(source, Path) and source in held | valued for source in sources):
        cause = f"{some(held)} is held out" if held else f"{some(valued)} was brought in to be valued"
        raise InputError(f"{cause}, which leaves nothing to train on. Name the sales with --listings.")
    listings = Listings.read(sources, store.sources.columns if store else ())
    for table in listings.tables:
        refuse_own_output(table)
        purpose = ""
        if table.path in held:
            purpose = ", held out"
        elif table.path in valued:
            purpose = ", valued and not learned from. If its prices are sales, first run: "
            purpose += shlex.join(["python", "-m", "extract", "--sales", str(table.path), *store_option(store)])
        say("\n".join([f"{table.path}: {count(len(table.cells), 'row')}{purpose}", *table.notes]))
    is_held, is_valued = (np.array([table.path in paths for table in listings.tables]) for paths in (held, valued))
    return listings, is_held[listings.table_of_row], is_valued[listings.table_of_row]


def _after(values: Values, day: float | None) -> np.ndarray:
    if day is None:
        return np.zeros(len(values.frame), dtype=bool)
    if not (date := sole(values.columns, "date")):
        raise InputError("--until needs sale dates. Name their column with --role COLUMN=date.")
    return values.frame[date].to_numpy() > day


def _commonest_first(values: Values, rows: np.ndarray) -> dict[str, np.ndarray]:
    names = named(values.columns, "number", "category")
    return {name: values.frame[name][rows].value_counts().index.to_numpy() for name in names}


def _sort_rows(
    listings: Listings,
    values: Values,
    conventions: Conventions,
    config: Config,
    held: np.ndarray,
    only_valued: np.ndarray,
    reused: np.ndarray,
    *,
    price: bool,
) -> _Rows:
    target = named(values.columns, "target")[0]
    y = values.frame[target].to_numpy(dtype=float)
    shifted = shifted_rows(listings, values, conventions.bounds, conventions.wordless)
    known = ~np.isnan(y) & ~shifted & ~only_valued
    unsold, statuses = unsold_rows(listings, values, known)
    ids = _told_apart(listings.ids(values.columns).to_numpy(dtype=object), listings, reused)
    replaced = replaced_rows(listings, values, ids, held, known & ~unsold)
    known &= ~replaced & ~unsold
    nominal = known & price & nominal_prices(y, known & ~held, config.cleaning.nominal_share)
    refuse_mixed_prices(listings, target, np.where(known & ~held, y, np.nan), nominal)
    undated = undated_rows(values, known & ~nominal & ~held)
    date = sole(values.columns, "date")
    left_out = {
        "being listed again in a later or held-out table": replaced,
        "cells shifted into the wrong columns": shifted & ~replaced,
        "a zero or nominal price": nominal,
        "a status, sheet or file name that says it has not sold": unsold & ~replaced,
        f'a missing or implausible sale date (--role "{date}=ignore" learns from them, and from no dates)': undated,
    }
    to_value = ~replaced & (held | only_valued | np.isnan(y) | unsold | undated)
    return _Rows(~shifted & ~replaced, known & ~nominal & ~undated, held, to_value, left_out, statuses)


def _told_apart(ids: np.ndarray, listings: Listings, reused: np.ndarray) -> np.ndarray:
    """The ids, made distinct where a table gave an earlier one's to another home."""
    return np.where(reused, ids + "\n" + listings.table_of_row.astype(str).astype(object), ids)


def _constants(values: Values, training: np.ndarray, config: Config) -> dict[str, float | str]:
    """What all training homes have in common. A date or a status is bound to be different for a new listing."""
    passing = [
        *status_columns(values),
        *sale_time_columns(named(values.columns, "number"), config.features.domain.columns),
    ]
    constants = {}
    for name in named(values.columns, "number", "category"):
        column, seen = values.columns[name], values.frame[name][training].unique().tolist()
        if (
            len(seen) == 1
            and pd.notna(seen[0])
            and seen[0] != ""
            and not (column.dates or column.given or name in passing)
        ):
            constants[name] = seen[0]
    return constants


def _without_unfair_columns(values: Values, y: np.ndarray, rows: _Rows, config: Config) -> Values:
    unfair = find_giveaways(values, y, rows.training, config.cleaning)
    unfair |= dict.fromkeys(rows.statuses, "says whether it has sold")
    ignored = {name: replace(values.columns[name], role="ignore", reason=why) for name, why in unfair.items()}
    return replace(values, columns=values.columns | ignored)


def _homes(listings: Listings, values: Values, conventions: Conventions, config: Config, reused: np.ndarray) -> Homes:
    homes = assemble(listings, values, conventions.meridian)
    unwanted = set(config.features.embeddings.leave_out)
    texts = {name: texts for name, texts in homes.texts.items() if not {"texts", name} & unwanted}
    ids = _told_apart(homes.ids, listings, reused)
    return replace(homes, ids=ids, homes=homes.homes if sole(values.columns, "home") else ids, texts=texts)


def _without_bulk_sales(rows: _Rows, homes: Homes, y: np.ndarray, config: Config) -> _Rows:
    bulk = np.zeros(len(y), dtype=bool)
    bulk[rows.training] = bulk_sales(homes.take(rows.training), y[rows.training], config.features.columns)
    if (rows.training & ~bulk).sum() < LEAST_SALES:
        return rows
    return replace(
        rows, sales=rows.sales & ~bulk, left_out=rows.left_out | {"the price of several homes sold together": bulk}
    )


def _superseded(
    listings: Listings, homes: Homes, columns: dict[str, Column], rows: _Rows, priced: np.ndarray
) -> np.ndarray:
    """The training sales that get no photos. Those show a home as it was last listed, and would leak into its past."""
    listed = np.flatnonzero(rows.sound & (rows.sales | rows.to_value) & priced)
    by_date = listed[np.argsort(homes.days[listed], kind="stable")]
    earlier = np.zeros(len(homes), dtype=bool)
    earlier[by_date] = listings.photo_keys(columns).iloc[by_date].duplicated(keep="last")
    return earlier & rows.training


def _grouped(homes: Homes, y: np.ndarray, training: np.ndarray, join: Join | None, config: Config) -> Homes:
    """Only training rows are linked, so that no other row has a say in the folds."""
    photos = None
    if join:
        photos = join.photos.assign(row=pd.Index(training).get_indexer(join.photos["row"]))
        photos = photos[photos["row"] >= 0]
    groups = len(homes) + np.arange(len(homes))
    groups[training] = linked_groups(homes.take(training), y[training], photos, config.validation.placeholder_homes)
    return replace(homes, groups=groups)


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
    return [*frames, *sorted(by_file.values(), key=lambda path: path in held)], held


def _check_enough(listings: Listings, values: Values, y: np.ndarray, until: float | None) -> None:
    target, date = named(values.columns, "target")[0], sole(values.columns, "date")
    if len(y) < LEAST_SALES:
        problem = (
            f'{listings.source} has {count(len(y), "usable row")} with a number in "{target}", and training needs '
            f"{LEAST_SALES}. Add rows, or choose another column with --target."
        )
        if until is not None:
            problem += f" Only those up to --until {iso_date(until)} count."
        elif date and values.frame[date].isna().any():
            problem += f' Rows without a sale date do not count, unless you pass --role "{date}=ignore".'
        raise InputError(problem)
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
