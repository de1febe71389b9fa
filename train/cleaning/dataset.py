"""From the tables as they were read to the rows that a model learns from, is scored on and values."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from shared.cli.output import Say, silent
from shared.errors import InputError, Option, count, some
from shared.tables.listings import Listings
from shared.tables.roles import Column, describe_roles, named
from train.cleaning.cleaner import Cleaned, Cleaner
from train.cleaning.groups import linked_groups
from train.config.schema import Config
from train.data.assemble import needed_columns, require_columns
from train.data.conventions import Conventions
from train.data.parsing import Spelling, parse, unreadable_notes
from train.data.sales import Sales
from train.data.store_join import Join
from train.roles.inference import infer_roles, key_roles
from train.roles.protected import protected_notes
from train.rows.blocks import BlockKey
from train.rows.homes import Homes, Subjects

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
"""The settings that `prepare` may look at."""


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

    def tables_of(self, rows: np.ndarray) -> list[Path]:
        return [self.listings.tables[at].path for at in np.unique(self.listings.table_of_row[rows])]

    def left_out_table(self) -> pd.DataFrame:
        rows = np.concatenate(list(self.left_out.values()))
        reasons = np.repeat(list(self.left_out), [len(each) for each in self.left_out.values()])
        ids = self.subjects.ids.to_numpy()[rows]
        return pd.DataFrame({"id": ids, **source_columns(self.listings, rows), "reason": reasons})

    def digest(self) -> str:
        rows = pd.util.hash_pandas_object(self.listings.cells.iloc[self.training], index=False)
        return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def source_columns(listings: Listings, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Where some rows stand, as the outputs give it."""
    files = np.array([str(table.path) for table in listings.tables], dtype=object)
    return {"file": files[listings.table_of_row[rows]], "line": listings.lines[rows]}


def prepare(sales: Sales, config: Config, say: Say = silent) -> Dataset:
    listings = sales.listings
    columns = infer_roles(sales, config)
    cleaner = Cleaner(config)
    cleaned = cleaner.fit_transform(sales, parse(listings, columns, Spelling(config.decimal, config.date_order)))
    columns = cleaned.parsed.columns
    _check_tables(listings, cleaned, config, say)
    unread = unreadable_notes(listings, cleaned.parsed, cleaned.sound)
    for line in [*describe_roles(columns), *protected_notes(columns), *unread]:
        say(line)
    for reason, rows in cleaned.left_out.items():
        if rows.any():
            say(f"Left out {count(rows.sum(), 'row')} for {reason}: {listings.places(np.flatnonzero(rows))}.")

    homes = cleaned.homes
    for name in _masked(cleaned):
        say(f'Numbers in "{name}" follow the price, so only its words are used, and not its embeddings.')
    say("\n".join(key_roles(columns, homes.take(cleaned.training))))
    join = _join(sales, cleaned)
    if join:
        homes = join.attach(homes, _usable_blocks(join, cleaned, config, say) if sales.use_vectors else [])
    elif named(columns, "text"):
        say("With no store, only the words of the text are used. Run `python -m extract` first to embed it too.")
    if not (homes.columns or homes.texts or homes.vectors or homes.photos.vectors):
        problem = f"{listings.source} has nothing to learn {named(columns, 'target')[0]} from."
        raise InputError(problem, "Give a column a role with ", Option("role"), ".")
    homes = _grouped(homes, cleaned, join, config)
    unlike = cleaner.conventions_.unlike_constants(cleaned.parsed)
    return Dataset(
        listings=listings,
        columns=columns,
        conventions=cleaner.conventions_,
        subjects=Subjects(homes, listings.ids(columns), cleaned.sound, unlike),
        y=cleaned.y,
        price=cleaner.price_,
        training=np.flatnonzero(cleaned.training),
        held_out=np.flatnonzero(cleaned.sales & cleaned.held_out),
        to_value=np.flatnonzero(cleaned.to_value),
        left_out={reason: np.flatnonzero(rows) for reason, rows in cleaned.left_out.items()},
    )


def _masked(cleaned: Cleaned) -> list[str]:
    return [name for name, column in cleaned.parsed.columns.items() if column.masked]


def _check_tables(listings: Listings, cleaned: Cleaned, config: Config, say: Say) -> None:
    needed = needed_columns(cleaned.parsed.columns, config.features.domain.columns)
    for at, table in enumerate(listings.tables):
        rows = listings.table_of_row == at
        if cleaned.to_value[rows].any() and not cleaned.training[rows].any():
            require_columns(table, needed, ", or train without it by ", Option("role", "COLUMN=ignore"))
        elif missing := [name for name in needed if name not in table.cells]:
            say(f"{table.path} lacks {some(missing)}; read as empty there.")


def _join(sales: Sales, cleaned: Cleaned) -> Join | None:
    """Photos show a home as it was last listed with a price. Its earlier sales get none, as they would leak."""
    if not sales.store:
        return None
    columns = cleaned.parsed.columns
    used = cleaned.sound & (cleaned.sales | cleaned.to_value)
    listed = np.flatnonzero(used & ~np.isnan(cleaned.y) & ~sales.only_valued)
    by_date = listed[np.argsort(cleaned.homes.days[listed], kind="stable")]
    earlier = np.zeros(len(used), dtype=bool)
    earlier[by_date] = sales.listings.photo_keys(columns).iloc[by_date].duplicated(keep="last")
    return Join(
        sales.store,
        sales.listings,
        columns,
        used,
        photoless=earlier & cleaned.training,
        only_valued=cleaned.to_value & ~cleaned.training,
    )


def _usable_blocks(join: Join, cleaned: Cleaned, config: Config, say: Say) -> list[BlockKey]:
    """The blocks to train with. An encoder that is behind the others is left out; unseen listings stop the run."""
    store = join.store
    join.refuse_reused_ids(cleaned.reused_ids)
    # Naming the mean of an encoder's photos leaves their rooms and looks.
    unwanted = [name for name in config.features.embeddings.leave_out if not name.startswith("photos/")]
    blocks = [block for block in join.blocks() if not block.is_named_by(unwanted)]
    blocks = [block for block in blocks if block.column not in _masked(cleaned)]
    must_be_seen = np.ones_like(cleaned.to_value)
    if not store.sources.tables:  # it knows no listings, so a sale without photos is taken to have none
        must_be_seen = cleaned.to_value | (join.photo_counts > 0)
    complete = [block for block in blocks if not (join.unseen(block) & must_be_seen).any()]
    behind = [block for block in blocks if block not in complete]
    covered = {block.column for block in complete}
    uncovered = [block for block in behind if block.column not in covered]
    join.refuse_unseen(uncovered, must_be_seen, "(", Option("no_store"), " trains on columns alone.) ")
    if note := join.outdated_note():
        say(note)
    if behind:
        say(f"Not used, as they have not seen every listing: {some(behind)}. Run extract again to fill them in.")
    if len(store.rows["photos"]) and not len(join.photos):
        say(f"No photo in {store.path} belongs to these listings. Run extract with --listings to join them.")
    if stray := join.stray_uploads():
        say(
            f"Not used, as no table here has their ids: the uploads for {count(len(stray), 'listing')} ({some(stray)})."
        )
    with_photos = (join.photo_counts[cleaned.training] > 0).sum()
    photos = f"photos for {count(with_photos, 'training row')}; " if len(join.photos) else ""
    encoders = some(dict.fromkeys(block.encoder for block in complete), 10)
    say(f"{store.path}: {photos}{f'vectors from {encoders}' if encoders else 'no vectors to use'}")
    return complete


def _grouped(homes: Homes, cleaned: Cleaned, join: Join | None, config: Config) -> Homes:
    """Only training rows are linked, so that no other row has a say in the folds."""
    training = np.flatnonzero(cleaned.training)
    photos = None
    if join:
        photos = join.photos.assign(row=pd.Index(training).get_indexer(join.photos["row"]))
        photos = photos[photos["row"] >= 0]
    groups = len(homes) + np.arange(len(homes))
    groups[training] = linked_groups(
        homes.take(training), cleaned.y[training], photos, config.validation.placeholder_homes
    )
    return replace(homes, groups=groups)
