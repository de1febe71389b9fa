"""Joins listings to the store: each row's photos, and its texts' vectors."""

import shlex
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shared.cli.output import Say
from shared.errors import InputError, Option, count, some
from shared.store.reader import (
    CHUNK_ROWS,
    DEFAULT_STORE,
    Fingerprint,
    Kind,
    Store,
    among,
    beside_store,
    open_store,
    stray_uploads,
    text_key,
)
from shared.store.texts import format_1_text, prepared_texts, text_digest
from shared.tables.listings import Listings
from shared.tables.roles import Column, named, sole
from train.data.media import Request
from train.data.pending_uploads import wait_for_uploads
from train.rows.blocks import PHOTOS, TEXTS, BlockKey
from train.rows.homes import Homes, any_of
from train.rows.photos import Photos, unit_vectors


def store_option(store: Store | None) -> list[str]:
    """The words that name this store to a command."""
    return ["--store", str(store.path)] if store and store.path != DEFAULT_STORE else []


def fingerprints(store: Store) -> dict[str, Fingerprint]:
    """Under "photos/<encoder>" or "texts/<encoder>"."""
    return {
        BlockKey.of(kind, encoder): block.fingerprint
        for kind, blocks in store.blocks.items()
        for encoder, block in blocks.items()
    }


def _kind(block: BlockKey) -> Kind:
    return "photos" if block.kind == PHOTOS else "texts"


@dataclass(frozen=True)
class _Links:
    """Pairs of a listings row and a store row, in order of listings row. The store row is -1 if there is none."""

    rows: np.ndarray
    stored: np.ndarray


@dataclass(frozen=True)
class _StoredPhotos:
    """Some of the store's photo vectors, which are read only when asked for."""

    store: Store
    encoder: str
    rows: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), self.store.blocks["photos"][self.encoder].dim

    def __getitem__(self, which: slice | np.ndarray) -> np.ndarray:
        return self.store.vectors("photos", self.encoder, self.rows[which])

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's machines do not have the store, so they get the vectors."""
        return np.asarray, (self[:],)


class Join:
    def __init__(
        self,
        store: Store,
        listings: Listings,
        columns: Mapping[str, Column],
        rows: np.ndarray,
        photoless: np.ndarray | None = None,
        only_valued: np.ndarray | None = None,
    ) -> None:
        """`rows` marks the rows that take part, and `photoless` those of them that get none of their id's photos.

        An older store may hold a text's vector from before its prices and protected traits were taken out. Only the
        rows marked `only_valued` get such a vector, as a model must not learn from it.
        """
        self.store = store
        self._listings = listings
        self._columns = columns
        self._rows = rows
        self._only_valued = np.zeros_like(rows) if only_valued is None else only_valued
        self._outdated: dict[str, np.ndarray] = {}
        """By text column, the rows that get no vector because theirs may hold a price or a protected trait."""
        self._keys = listings.photo_keys(columns)
        shown = rows & (self._keys != "")
        if photoless is not None:
            shown &= ~photoless
        owners = self._keys[shown].rename("listing_id").rename_axis("row").reset_index()
        photos = store.rows["photos"][["listing_id", "digest"]].drop_duplicates().rename_axis("stored").reset_index()
        self.photos = owners.merge(photos, on="listing_id").sort_values(["row", "digest"])
        """A row for each photo in use, with its `row` in the listings and its `digest`."""
        self._links = {name: self._text_links(name) for name in named(columns, "text")}
        """By text column, and under "" for the photos."""
        self._links[""] = _Links(self.photos["row"].to_numpy(), self.photos.stored.to_numpy())

    @property
    def photo_counts(self) -> np.ndarray:
        return np.bincount(self.photos["row"], minlength=len(self._keys))

    def stray_uploads(self) -> list[str]:
        return stray_uploads(self.store.rows["photos"], self._keys)

    def outdated_note(self) -> str | None:
        """For the summary, if some texts' vectors are passed over."""
        columns = [name for name, rows in self._outdated.items() if len(rows)]
        blocks = [BlockKey.of(TEXTS, encoder, name) for encoder in self.store.blocks["texts"] for name in columns]
        if not blocks:
            return None
        texts = count(sum(map(len, self._outdated.values())), "text")
        return (
            f"Not used, as they were made before prices or protected traits were taken out: the vectors of {texts}. "
            f"To refresh them, run:\n  {self._extract_command(blocks)}"
        )

    def blocks(self) -> list[BlockKey]:
        """All that the store could give these listings."""
        photos = [BlockKey.of(PHOTOS, encoder) for encoder in self.store.blocks["photos"] if len(self.photos)]
        columns = [name for name, links in self._links.items() if name and not self._only_valued[links.rows].all()]
        return photos + [
            BlockKey.of(TEXTS, encoder, name) for encoder in self.store.blocks["texts"] for name in columns
        ]

    def unseen(self, block: BlockKey) -> np.ndarray:
        """The rows for which this block would be wrong, because extract has not seen them as they now are."""
        links = self._links[block.column]
        embedded = np.append(self.store.embedded(_kind(block), block.encoder), False)
        unseen = np.zeros(len(self._keys), dtype=bool)
        unseen[links.rows[~embedded[links.stored]]] = True
        if block.kind == PHOTOS:
            unlisted = (self._keys != "") & ~among(self._keys, self.store.rows["listings"].id)
            unseen |= self._rows & unlisted & (self.photo_counts == 0)
        return unseen

    def refuse_unseen(self, blocks: Collection[BlockKey], rows: np.ndarray, *or_else: str | Option) -> None:
        lacking = {block: unseen for block in blocks if (unseen := self.unseen(block) & rows).any()}
        if lacking:
            ids = self._listings.ids(self._columns)[any_of(lacking.values(), len(rows))]
            problem = (
                f"{self.store.path} lacks the photos or current text of {count(len(ids), 'listing')} ({some(ids)})."
            )
            raise InputError(problem, *or_else, f"Run this first:\n  {self._extract_command(lacking)}")

    def refuse_reused_ids(self, reused: np.ndarray) -> None:
        if len(rows := np.flatnonzero(reused & (self.photo_counts > 0))):
            raise InputError(
                f"{self._listings.places(rows[:3])}: an earlier table has these ids for other homes, so the photos in "
                f"{self.store.path} cannot be told apart.",
                *("Give each home an id of its own, or pass ", Option("no_store"), "."),
                column=sole(self._columns, "id"),
            )

    def attach(self, homes: Homes, blocks: Collection[BlockKey]) -> Homes:
        """The homes with these blocks. Their photos can be read for as long as the store is open."""
        links = self._links[""]
        owners, starts = np.unique(links.rows, return_index=True)
        photo_sets = np.full(len(homes), -1)
        photo_sets[owners] = np.arange(len(owners))
        encoders = [block.encoder for block in blocks if block.kind == PHOTOS and len(owners)]
        photos = Photos(
            np.append(starts, len(links.rows)),
            {encoder: _StoredPhotos(self.store, encoder, links.stored) for encoder in encoders},
            {encoder: self._prompts(encoder) for encoder in encoders},
            names=self.store.rows["photos"].path.iloc[links.stored].to_numpy(dtype=object),
        )
        texts = {block: self._text_vectors(block) for block in blocks if block.kind == TEXTS}
        return replace(homes, photos=photos, photo_sets=photo_sets, vectors=texts)

    def _text_links(self, column: str) -> _Links:
        cells = self._listings.cells[column][self._rows]
        texts = prepared_texts(cells)
        texts = texts[texts != ""]
        rows = texts.index.to_numpy()
        stored, failed = self._find_texts(texts.tolist())
        lacking = np.flatnonzero((stored < 0) & ~failed)
        stored[lacking], failed[lacking] = self._find_texts(list(map(format_1_text, cells[rows[lacking]])))
        self._outdated[column] = rows[lacking[(stored[lacking] >= 0) & ~self._only_valued[rows[lacking]]]]
        linked = ~failed & ~np.isin(rows, self._outdated[column])
        return _Links(rows[linked], stored[linked])

    def _find_texts(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's row in the store or -1, and whether extract failed on it."""
        digests = pd.Series(map(text_digest, texts), dtype="str")
        failed = digests.map(text_key).isin(self.store.rows["skipped"].path).to_numpy(copy=True)
        known = self.store.rows["texts"].digest.drop_duplicates()
        return np.append(known.index, -1)[pd.Index(known).get_indexer(digests)], failed

    def _text_vectors(self, block: BlockKey) -> np.ndarray:
        """Rows x size, as unit vectors, reading a bounded number of them at a time."""
        links = self._links[block.column]
        vectors = np.full((len(self._keys), self.store.blocks["texts"][block.encoder].dim), np.nan, dtype=np.float16)
        for start in range(0, len(links.rows), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            vectors[links.rows[chunk]] = unit_vectors(self.store.vectors("texts", block.encoder, links.stored[chunk]))
        return vectors

    def _prompts(self, encoder: str) -> dict[str, np.ndarray]:
        rows = np.flatnonzero(self.store.embedded("prompts", encoder))
        if not len(rows):
            return {}
        return dict(
            zip(self.store.rows["prompts"].text[rows], self.store.vectors("prompts", encoder, rows), strict=True)
        )

    def _extract_command(self, blocks: Collection[BlockKey]) -> str:
        store = self.store
        words = ["python", "-m", "extract"]
        if len(store.sources.folders) == 1:
            words.append(str(beside_store(store.sources.folders[0], store.path)))
        words += ["--listings", *(str(table.path) for table in self._listings.tables), *store_option(store)]
        if (id_ := sole(self._columns, "id")) and id_ != sole(store.sources.columns, "id"):
            words += ["--id", id_]
        if any(block.encoder not in store.blocks[_kind(block)] for block in blocks):
            words += ["--encoders", ",".join(sorted({block.encoder for block in blocks}))]
        for column in dict.fromkeys(block.column for block in blocks if block.column):
            if column not in named(store.sources.columns, "text"):
                words += ["--role", f"{column}=text"]
        return shlex.join(words)


class StoreMedia(ExitStack):
    """A store as a model's media. It is opened only if the model asks, and stays open until this is closed."""

    def __init__(self, store: Path, say: Say) -> None:
        super().__init__()
        self.store = store
        self._say = say

    def attach(self, homes: Homes, request: Request) -> Homes:
        wait_for_uploads(self.store, self._say, request.listings.photo_keys(request.columns))
        opened = self.enter_context(open_store(self.store))
        if others := request.other_encoders(fingerprints(opened)):
            raise InputError(
                f'The "{others[0]}" vectors in {self.store} have another fingerprint than the model\'s: they were made '
                "with other weights or preprocessing.",
                *("Name the store that it was trained with by ", Option("store"), ", or train again."),
            )
        return OpenStoreMedia(opened).attach(homes, request)


class OpenStoreMedia:
    """A store that is open, and known to be the model's, as its media."""

    def __init__(self, opened: Store) -> None:
        self.store = opened.path
        self._opened = opened

    def attach(self, homes: Homes, request: Request) -> Homes:
        join = Join(self._opened, request.listings, request.columns, request.rows, only_valued=request.rows)
        join.refuse_unseen(request.blocks, request.rows)
        return join.attach(homes, request.blocks)
