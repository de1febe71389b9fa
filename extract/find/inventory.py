"""What there is to embed: the tables' listings and texts, and the folders' photos, joined by id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from extract.find.mixed_homes import check_against_store, check_new_folder, check_tables, home_samples
from extract.find.photos import PhotoFile, apparent_ids, match_by_cells, match_by_name, scan
from extract.find.tables import find_tables
from extract.process.stopwatch import timed
from shared.cli.output import Say
from shared.errors import InputError, Option, count, quoted
from shared.store.reader import (
    UPLOADED,
    Sources,
    Store,
    among,
    beside_store,
    folder_prefix,
    frame,
    relative_to_store,
    text_key,
)
from shared.store.texts import prepared_texts, text_digest
from shared.tables.listings import Listings
from shared.tables.own_outputs import refuse_own_output
from shared.tables.roles import Column, describe_roles, named, sole

_DEFAULT_FOLDER = Path("images")


@dataclass(slots=True)
class Photo:
    folder: Path
    file: PhotoFile
    path: str
    """As the store knows it."""
    listings: Sequence[str] = ()


@dataclass
class Inventory:
    sources: Sources
    photos: list[Photo]
    ids: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))
    text_rows: pd.DataFrame = field(default_factory=lambda: frame("texts"))
    texts: dict[str, str] = field(default_factory=dict)
    """By digest."""
    departed: set[str] = field(default_factory=set)
    """The store's paths that have left the folders scanned."""
    overwritten: set[str] = field(default_factory=set)
    """Remembered tables that now hold other listings altogether."""


@timed("find photos and read tables")
def take_inventory(
    images: Path | None,
    tables: Sequence[Path],
    roles: Mapping[str, str],
    store: Store,
    *,
    prune: bool,
    say: Say,
) -> Inventory:
    folders = _folders(images, store)
    inventory = Inventory(Sources(folders=[relative_to_store(folder.resolve(), store.path) for folder in folders]), [])
    for folder, relative in zip(folders, inventory.sources.folders, strict=True):
        files = scan(folder)
        if prune and not files:
            raise InputError(
                f"{folder} has no photos, so --prune would remove all that came from it.", "Check the path."
            )
        say(f"{folder}: {count(len(files), 'photo')}")
        inventory.photos += [Photo(folder, file, folder_prefix(relative) + file.name) for file in files]
    inventory.photos = list({photo.path: photo for photo in inventory.photos}.values())
    inventory.departed = _departed(inventory, store)

    paths = find_tables(tables, folders, store.sources, store.path, say)
    vouched = pd.Series(dtype="str")
    if paths:
        inventory.sources.tables = [relative_to_store(path, store.path) for path in paths]
        listings = Listings.read(paths, store.sources.columns)
        columns = _columns(inventory, listings, roles, store, say)
        _join(inventory, _read_tables(inventory, listings, columns), store)
        _check_homes(inventory, listings, columns, store, prune=prune)
        given = [path in tables for path in paths]
        vouched = listings.photo_keys(columns)[np.array(given)[listings.table_of_row]]
    elif roles:
        raise InputError(
            "--id and --role need a listings table, and none was found.", "Name it with ", Option("listings"), "."
        )
    elif not inventory.photos:
        where = f"{folders[0]} has no photos" if folders else f"There is no {_DEFAULT_FOLDER}/ here"
        raise InputError(
            f"{where}, and no listings table was found.",
            "Name a photo folder, or a table with ",
            Option("listings"),
            ".",
        )
    else:
        _join(inventory, [], store)
    for relative in inventory.sources.folders:
        if store.sources.folders and relative not in store.sources.folders:
            check_new_folder(relative, _photo_rows(inventory.photos), vouched, store)
    return inventory


def _departed(inventory: Inventory, store: Store) -> set[str]:
    prefixes = tuple(map(folder_prefix, inventory.sources.folders))
    stored = store.rows["photos"].path.tolist() + store.rows["skipped"].path.tolist()
    scanned = {path for path in stored if path.startswith(prefixes) and not path.startswith((text_key(""), UPLOADED))}
    if "" in prefixes:  # the store's own folder was scanned, which does not contain ../photos
        others = tuple(prefix for prefix in prefixes if prefix)
        scanned = {path for path in scanned if not path.startswith("../") or path.startswith(others)}
    return scanned - {photo.path for photo in inventory.photos}


def _photo_rows(photos: list[Photo]) -> pd.DataFrame:
    rows = [(id_, photo.path, "", photo.file.size, photo.file.mtime_ns) for photo in photos for id_ in photo.listings]
    return frame("photos", rows)


def _overwritten(inventory: Inventory, listings: Listings, columns: Mapping[str, Column], store: Store) -> set[str]:
    """The remembered tables of which the store has seen not one listing. Each is a new table under an old name."""
    if sole(columns, "id") != sole(store.sources.columns, "id"):
        return set()
    seen = among(listings.ids(columns), store.rows["listings"].id)
    any_seen = pd.Series(seen).groupby(listings.table_of_row).any()
    return {table for at, table in enumerate(inventory.sources.tables) if not any_seen[at]} & set(store.sources.tables)


def _check_homes(
    inventory: Inventory, listings: Listings, columns: Mapping[str, Column], store: Store, *, prune: bool
) -> None:
    """Stop if an id would have another home's photos after this run, and sample the homes for the next."""
    if not sole(columns, "id"):
        return
    inventory.overwritten = _overwritten(inventory, listings, columns, store)
    new = _photo_rows(inventory.photos)
    old = store.rows["photos"]
    if prune:
        old = old[~among(old.path, pd.Series(list(inventory.departed), dtype="str"))]
    unscanned = old[~among(old.path, new.path)]
    unchanged = old.merge(new[["path", "listing_id", "size"]])
    with_photos = pd.concat([unscanned.listing_id, new.listing_id])
    check_tables(listings, columns, with_photos)
    inventory.sources.samples = home_samples(listings, columns, with_photos)
    if inventory.sources.samples != store.sources.samples:
        check_against_store(listings, columns, pd.concat([unscanned, unchanged]), store)


def _folders(images: Path | None, store: Store) -> list[Path]:
    if images is None:
        remembered = [beside_store(relative, store.path) for relative in store.sources.folders]
        return [folder for folder in remembered or [_DEFAULT_FOLDER] if folder.is_dir()]
    if not images.is_dir():
        cause = "is a file; a table goes after --listings" if images.exists() else "does not exist"
        raise InputError(f"{images} {cause}.", "Name the folder that holds the photos.")
    return [images]


def _columns(
    inventory: Inventory, listings: Listings, roles: Mapping[str, str], store: Store, say: Say
) -> dict[str, Column]:
    """Each column's role, said aloud with what was read."""
    for table in listings.tables:
        refuse_own_output(table)
    columns = listings.roles(roles, store.sources.columns)
    if inventory.photos and not named(columns, "id", "photos"):
        columns |= _id_from_photo_names(listings, inventory.photos, say)
    for table in listings.tables:
        say("\n".join([f"{table.path}: {count(len(table.cells), 'row')}", *table.notes]))
    for line in describe_roles(columns, ["id", "text", "photos"]):
        say(line)
    return columns


def _read_tables(inventory: Inventory, listings: Listings, columns: Mapping[str, Column]) -> list[tuple[str, str]]:
    """Add roles, ids and texts to the inventory. Gives each listing with its cells of photo names."""
    inventory.sources.columns = {
        name: column for name, column in columns.items() if column.given or column.role in ("id", "text", "photos")
    }
    ids = listings.ids(columns)
    keys = listings.photo_keys(columns)
    inventory.ids = keys[keys != ""].drop_duplicates()
    rows = [inventory.text_rows]
    for name in named(columns, "text"):
        texts = prepared_texts(listings.cells[name])
        texts = texts[texts != ""]
        digests = [text_digest(text) for text in texts.tolist()]
        inventory.texts.update(zip(digests, texts.tolist(), strict=True))
        rows.append(frame("texts", {"listing_id": ids[texts.index], "column": name, "digest": digests}))
    inventory.text_rows = pd.concat(rows).drop_duplicates()
    return [pair for name in named(columns, "photos") for pair in zip(keys, listings.cells[name], strict=True)]


def _id_from_photo_names(listings: Listings, photos: list[Photo], say: Say) -> dict[str, Column]:
    """The column that tells rows apart and whose values the photos are named after."""
    names = [photo.file.name for photo in photos[:: max(1, len(photos) // 500)]]
    cells = listings.cells
    candidates = [
        name
        for name in cells.columns
        if cells[name].nunique() > 0.9 * len(cells) and len(match_by_name(names, cells[name].tolist())) > len(names) / 2
    ]
    if len(candidates) > 1:
        raise InputError(
            f"In {listings.source}, the id could be any of {quoted(candidates)}.", "Choose with ", Option("id"), "."
        )
    if not candidates:
        say(f"No column of {listings.source} matches the photos' names, so none can be joined. Choose one with --id.")
    return {name: Column("id") for name in candidates}


def _join(inventory: Inventory, cells: list[tuple[str, str]], store: Store) -> None:
    same_id = sole(inventory.sources.columns, "id") in (None, sole(store.sources.columns, "id"))
    earlier = set(store.rows["listings"].id.tolist()) if same_id else set()
    ids = earlier | set(inventory.ids.tolist())
    old = store.rows["photos"]
    before = dict(zip(old.path.tolist(), old.listing_id.tolist(), strict=True))
    for folder in {photo.folder for photo in inventory.photos}:
        photos = [photo for photo in inventory.photos if photo.folder == folder]
        names = [photo.file.name for photo in photos]
        by_name = match_by_name(names, ids)
        by_cell = match_by_cells(names, cells) if cells else {}
        # Where the table hands 1.jpg to listing 7, the photos are not named after ids at all.
        named_by_id = all(by_name.get(name) in owners for name, owners in by_cell.items())
        apparent = apparent_ids([name for name in names if not (named_by_id and name in by_name)])
        for photo in photos:
            name = photo.file.name
            if name in by_cell:
                photo.listings = by_cell[name]
            elif named_by_id and name in by_name:
                photo.listings = (by_name[name],)
            elif not cells and before.get(photo.path) in earlier:
                photo.listings = (before[photo.path],)
            else:
                photo.listings = ("" if apparent[name] in ids else apparent[name],)
