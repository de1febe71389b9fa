"""Joins listings to the store: each row's pooled photo vectors and its texts' vectors."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from shared.errors import InputError, count, some
from shared.store.prompts import LOOKS, PROMPTS, ROOMS
from shared.store.reader import CHUNK_ROWS, DEFAULT_STORE, Kind, Store, among, beside_store, stray_uploads, text_key
from shared.store.texts import prepared_texts, text_digest
from shared.tables.listings import Listings
from shared.tables.roles import Column, named, sole
from train.homes import Arrays

LOOK_SCORES = "looks"


def block_parts(block: str) -> tuple[Kind, str, str]:
    """A block's kind, its encoder, and its text column or, for photos, its room or `LOOK_SCORES`."""
    kind, encoder, column = [*block.split("/", 2), ""][:3]
    return ("photos" if kind == "photos" else "texts"), encoder, column


def block_source(block: str) -> tuple[Kind, str, str]:
    """The stored vectors that a block is made from: their kind, encoder and text column."""
    kind, encoder, part = block_parts(block)
    return kind, encoder, part if kind == "texts" else ""


def store_option(store: Store | None) -> list[str]:
    """The words that name this store to a command."""
    return ["--store", str(store.path)] if store and store.path != DEFAULT_STORE else []


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


@dataclass(frozen=True)
class _Links:
    """Pairs of a listings row and a store row, in order of listings row. The store row is -1 if there is none."""

    rows: np.ndarray
    stored: np.ndarray


class Join:
    def __init__(
        self,
        store: Store,
        listings: Listings,
        columns: Mapping[str, Column],
        rows: np.ndarray,
        photoless: np.ndarray | None = None,
    ) -> None:
        """`rows` marks the rows that take part, and `photoless` those of them that get none of their id's photos."""
        self._store, self._listings, self._columns, self._rows = store, listings, columns, rows
        self._keys = listings.photo_keys(columns)
        shown = rows & (self._keys != "") & (True if photoless is None else ~photoless)
        owners = self._keys[shown].rename("listing_id").rename_axis("row").reset_index()
        photos = store.rows["photos"][["listing_id", "digest"]].drop_duplicates().rename_axis("stored").reset_index()
        self.photos = owners.merge(photos, on="listing_id").sort_values(["row", "digest"])
        """A row for each photo in use, with its `row` in the listings and its `digest`."""
        self._links = {"": _Links(self.photos["row"].to_numpy(), self.photos.stored.to_numpy())}
        for name in named(columns, "text"):
            self._links[name] = self._text_links(listings.cells[name])

    @property
    def photo_counts(self) -> np.ndarray:
        return np.bincount(self.photos["row"], minlength=len(self._keys))

    def stray_uploads(self) -> list[str]:
        return stray_uploads(self._store.rows["photos"], self._keys)

    def blocks(self) -> list[str]:
        """Every block that the store could give these listings."""
        photos = [f"photos/{encoder}" for encoder in self._store.blocks["photos"]] if len(self.photos) else []
        prompted = [block for block in photos if self._prompts(block_parts(block)[1]) is not None]
        photos += [f"{block}/{part}" for block in prompted for part in [LOOK_SCORES, *ROOMS]]
        columns = [name for name in self._links if name and len(self._links[name].rows)]
        return photos + [f"texts/{encoder}/{name}" for encoder in self._store.blocks["texts"] for name in columns]

    def unseen(self, block: str) -> np.ndarray:
        """The rows for which this block would be wrong, because extract has not seen them as they now are."""
        kind, encoder, column = block_parts(block)
        if kind == "photos" and column and self._prompts(encoder) is None:
            return self._rows
        links = self._links[column if kind == "texts" else ""]
        embedded = np.append(self._store.embedded(kind, encoder), False)
        unseen = np.zeros(len(self._keys), dtype=bool)
        unseen[links.rows[~embedded[links.stored]]] = True
        if kind == "photos":
            unseen |= (
                self._rows
                & (self._keys != "")
                & ~among(self._keys, self._store.rows["listings"].id)
                & (self.photo_counts == 0)
            )
        return unseen

    def refuse_unseen(self, blocks: Collection[str], rows: np.ndarray, way_out: str = "") -> None:
        lacking = {block: unseen for block in blocks if (unseen := self.unseen(block) & rows).any()}
        if lacking:
            ids = self._listings.ids(self._columns)[np.any(list(lacking.values()), axis=0)]
            raise InputError(
                f"{self._store.path} lacks the photos or current text of {count(len(ids), 'listing')} ({some(ids)}). "
                f"{way_out}Run this first:\n  {self._extract_command(lacking)}"
            )

    def refuse_reused_ids(self, reused: np.ndarray) -> None:
        if len(rows := np.flatnonzero(reused & (self.photo_counts > 0))):
            raise InputError(
                f"{self._listings.places(rows[:3])}: an earlier table has these ids for other homes, so the photos in "
                f"{self._store.path} cannot be told apart. Give each home an id of its own, or pass --no-store."
            )

    def vectors(self, blocks: Collection[str]) -> Arrays:
        """Blocks that come from the same stored vectors are pooled in one pass."""
        passes = defaultdict(list)
        for block in blocks:
            passes[block_source(block)].append(block)
        vectors: Arrays = {}
        for (kind, encoder, _), alike in passes.items():
            vectors.update(
                zip(alike, self._pooled(kind, encoder, [block_parts(block)[2] for block in alike]), strict=True)
            )
        return vectors

    def _text_links(self, cells: pd.Series) -> _Links:
        texts = prepared_texts(cells[self._rows])
        digests = pd.Series([text_digest(text) if text else "" for text in texts.tolist()], texts.index, dtype="str")
        failed = digests.map(text_key).isin(self._store.rows["skipped"].path)
        digests = digests[(digests != "") & ~failed]
        known = self._store.rows["texts"].digest.drop_duplicates()
        stored = np.append(known.index, -1)[pd.Index(known).get_indexer(digests)]
        return _Links(digests.index.to_numpy(), stored)

    def _prompts(self, encoder: str) -> np.ndarray | None:
        """Unit vectors of `PROMPTS`, if the store has them all."""
        rows = pd.Index(self._store.rows["prompts"].text).get_indexer(PROMPTS)
        if not np.append(self._store.embedded("prompts", encoder), False)[rows].all():
            return None
        return _unit(self._store.vectors("prompts", encoder, rows))

    def _pooled(self, kind: Kind, encoder: str, parts: list[str]) -> list[np.ndarray]:
        """For each part, the mean of each row's unit vectors, reading a bounded number of them at a time."""
        links, dim = self._links[parts[0] if kind == "texts" else ""], self._store.blocks[kind][encoder].dim
        prompts = self._prompts(encoder) if kind == "photos" and any(parts) else None
        widths = [len(LOOKS) if prompts is not None and part == LOOK_SCORES else dim for part in parts]
        pooled = [np.full((len(self._keys), width), np.nan, dtype=np.float16) for width in widths]
        starts = np.append(np.flatnonzero(np.diff(links.rows, prepend=-1)), len(links.rows))
        for first in range(0, len(starts) - 1, CHUNK_ROWS):
            edges = starts[first : first + CHUNK_ROWS + 1]
            vectors = _unit(self._store.vectors(kind, encoder, links.stored[edges[0] : edges[-1]]))
            likeness = None if prompts is None else vectors.astype(float) @ prompts.T
            for part, means in zip(parts, pooled, strict=True):
                values, weights = vectors, np.ones(len(vectors), dtype=np.float32)
                if likeness is not None and part == LOOK_SCORES:
                    values = likeness[:, len(ROOMS) :: 2] - likeness[:, len(ROOMS) + 1 :: 2]
                elif likeness is not None and part:
                    weights *= likeness[:, : len(ROOMS)].argmax(axis=1) == list(ROOMS).index(part)
                pooling = csr_array((weights, np.arange(len(vectors)), edges - edges[0]))
                with np.errstate(invalid="ignore"):  # a listing with no photo of this room
                    means[links.rows[edges[:-1]]] = pooling @ values / pooling.sum(axis=1)[:, None]
        return pooled

    def _extract_command(self, blocks: Collection[str]) -> str:
        store, parts = self._store, [block_source(block) for block in blocks]
        words = ["python", "-m", "extract"]
        if len(store.sources.folders) == 1:
            words.append(str(beside_store(store.sources.folders[0], store.path)))
        words += ["--listings", *(str(table.path) for table in self._listings.tables)]
        words += store_option(store)
        if (id_ := sole(self._columns, "id")) and id_ != sole(store.sources.columns, "id"):
            words += ["--id", id_]
        if absent := {name for kind, name, _ in parts if name not in store.blocks[kind]}:
            words += ["--encoders", ",".join(sorted(absent | {name for _, name, _ in parts}))]
        for column in dict.fromkeys(column for _, _, column in parts if column):
            if column not in named(store.sources.columns, "text"):
                words += ["--role", f"{column}=text"]
        return shlex.join(words)
