"""Photos join listings by id, so a run stops before one id would get the photos of two homes."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, some
from shared.store.reader import Cells, Store, among, beside_store, folder_prefix
from shared.tables.listings import Listings
from shared.tables.reused_ids import reused_ids
from shared.tables.roles import Column, sole
from shared.tables.same_homes import home_columns

_SAMPLE_ROWS = 100
_VIEW = re.compile(
    r"exterior|interior|inside|outside|indoor|outdoor|front|back(?!up)|rear|street|aerial|drone|satellite|plan|garden"
    r"|kitchen|bath|bed|living"
)
_REMEDY = (
    "Give the new homes and their photos ids of their own, or a store of their own with ",
    Option("store"),
    ", which `python -m train.predict` takes too.",
)


def check_tables(listings: Listings, columns: Mapping[str, Column], with_photos: pd.Series) -> None:
    """Stop if two tables have one of these ids for different homes."""
    ids = listings.ids(columns)
    mixed = reused_ids(listings, columns) & among(ids, with_photos)
    if mixed.any():
        table_of_row = listings.table_of_row
        first = mixed.argmax()
        earlier = listings.tables[table_of_row[(ids == ids[first]).argmax()]].path
        later = listings.tables[table_of_row[first]].path
        raise InputError(
            f"{later} has ids ({some(ids[mixed].unique())}) that {earlier} has for other homes, "
            "so each would get the other's photos.",
            *_REMEDY,
            column=sole(columns, "id"),
        )


def home_samples(listings: Listings, columns: Mapping[str, Column], with_photos: pd.Series) -> list[Cells]:
    """For each table, a few of its homes that have photos: the first, where numbering restarts, and a spread."""
    if not (id_ := sole(columns, "id")):
        return []
    pictured = among(listings.ids(columns), with_photos)
    table_of_row = listings.table_of_row
    samples = []
    for at, table in enumerate(listings.tables):
        rows = np.flatnonzero(pictured & (table_of_row == at))
        rows = np.union1d(rows[: _SAMPLE_ROWS // 2], rows[:: 1 + len(rows) // (_SAMPLE_ROWS // 2)])
        names = [id_, *(name for name in home_columns(columns) if name in table.cells)]
        if len(rows):
            samples.append({name: listings.cells[name].iloc[rows].tolist() for name in names})
    return samples


def check_against_store(listings: Listings, columns: Mapping[str, Column], kept: pd.DataFrame, store: Store) -> None:
    """Stop if a table was overwritten or replaced by one of other homes, and the store keeps the old ones' photos."""
    id_ = sole(columns, "id")
    ids = listings.ids(columns)
    for sample in store.sources.samples:
        if id_ not in sample:
            continue
        then = pd.DataFrame(sample)
        now = listings.cells[among(ids, Listings.read([then]).ids(columns))]
        if now.empty:
            continue
        both = Listings.read([then, now], listings.cells.columns)
        reused = both.ids(columns)[reused_ids(both, columns)]
        if len(stale := kept[among(kept.listing_id, reused)]):
            raise InputError(
                f"In {listings.source}, ids such as {some(stale.listing_id.unique())} are now of other homes than "
                f"when {store.path} got their photos, such as {stale.path.iloc[0]}.",
                *_REMEDY,
                " If the old homes' photos have left their folder, ",
                Option("prune"),
                " removes them.",
                column=id_,
            )


def check_new_folder(folder: str, photos: pd.DataFrame, vouched: pd.Series, store: Store) -> None:
    """Stop if a new folder has other photos under the very names that an earlier folder has for the same ids.

    That is how a batch that is numbered from 1 looks. So do exterior/ and interior/, but they are named for
    different views. `vouched` are the ids of the tables that the user named with the folder.
    """
    old = store.rows["photos"]
    photos = photos[~among(photos.listing_id, vouched)]
    for earlier in store.sources.folders:
        if _VIEW.findall(earlier.lower()) != _VIEW.findall(folder.lower()):
            continue
        namesakes = photos.assign(path=folder_prefix(earlier) + photos.path.str.removeprefix(folder_prefix(folder)))
        pairs = namesakes.merge(old, on=["path", "listing_id"])
        differ = pairs.listing_id[pairs.size_x != pairs.size_y]
        if len(differ) > len(pairs) / 2:  # else it is a copy of that folder, with some photos retouched
            raise InputError(
                f"{beside_store(folder, store.path)} has other photos than {beside_store(earlier, store.path)} under "
                f"the same names, for the ids {some(differ.unique())}.",
                *_REMEDY,
                " If these are the same homes, name their table with ",
                Option("listings"),
                ", or give the photos other names.",
            )
