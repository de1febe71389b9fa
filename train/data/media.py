"""Where listings' photos and texts get their vectors: from a store, or from arrays in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from shared.errors import InputError
from shared.store.reader import Fingerprint
from shared.tables.listings import Listings
from shared.tables.roles import Column
from train.rows.blocks import PHOTOS, TEXTS, BlockKey
from train.rows.homes import Homes
from train.rows.photos import Photos, unit_vectors


@dataclass(frozen=True)
class Request:
    """What a model asks of its media."""

    listings: Listings
    columns: Mapping[str, Column]
    rows: np.ndarray
    """Those that will be valued."""
    blocks: Mapping[BlockKey, int]
    """With the size of their vectors, or 0 if the model does not know it."""
    fingerprints: Mapping[str, Fingerprint]
    """Under "photos/<encoder>" or "texts/<encoder>"."""

    def other_encoders(self, found: Mapping[str, Fingerprint]) -> list[str]:
        """Those whose fingerprint is known, and does not serve the model."""
        learned = self.fingerprints.items()
        return [BlockKey(name).encoder for name, own in learned if not found.get(name, own).serves(own)]


class Media(Protocol):
    @property
    def store(self) -> Path | None:
        """Where it finds photos by a listing's id, if it does."""

    def attach(self, homes: Homes, request: Request) -> Homes:
        """The homes with their photos and their texts' vectors."""


@dataclass(frozen=True)
class MemoryMedia:
    """Vectors as an encoder gives them, in the order of the rows."""

    photos: Mapping[str, Sequence[np.ndarray]] = field(default_factory=dict)
    """By encoder, an array for each row: its photos x size."""
    texts: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)
    """By encoder and then by column: rows x size. The vector of an empty cell is not read."""
    fingerprints: Mapping[str, Fingerprint] = field(default_factory=dict)
    """As in `Request`. Those that are given are checked."""
    prompts: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)
    """By encoder and then by phrase. Only a model of format 1 needs them."""
    store = None

    def attach(self, homes: Homes, request: Request) -> Homes:
        if others := request.other_encoders(self.fingerprints):
            problem = f'The "{others[0]}" vectors have another fingerprint than the model\'s.'
            raise InputError(problem, "Make them with the weights that it was trained with.")
        vectors = {
            block: self._text(homes, block, size) for block, size in request.blocks.items() if block.kind == TEXTS
        }
        homes = replace(homes, vectors=vectors)
        sizes = {block.encoder: size for block, size in request.blocks.items() if block.kind == PHOTOS}
        return self._with_photos(homes, sizes) if sizes else homes

    def _text(self, homes: Homes, block: BlockKey, size: int) -> np.ndarray:
        given = self.texts.get(block.encoder, {}).get(block.column)
        if given is None or len(given) != len(homes):
            problem = f'The model needs the "{block.encoder}" vectors of "{block.column}".'
            raise InputError(problem, "Give one for each row.", column=block.column)
        filled = homes.texts[block.column] != ""
        vectors = np.full(np.shape(given), np.nan, dtype=np.float16)
        vectors[filled] = unit_vectors(_checked(np.asarray(given)[filled], block.encoder, size, block.column))
        return vectors

    def _with_photos(self, homes: Homes, sizes: dict[str, int]) -> Homes:
        counts = [len(each) for each in self.photos.get(next(iter(sizes)), [])]
        vectors = {}
        for encoder, size in sizes.items():
            given = self.photos.get(encoder, [])
            if len(given) != len(homes) or [len(each) for each in given] != counts:
                problem = f'The model needs the "{encoder}" vectors of the photos.'
                raise InputError(problem, "Give an array for each row, with the same photos for every encoder.")
            if any(counts):
                vectors[encoder] = np.concatenate(
                    [_checked(np.asarray(each), encoder, size) for each in given if len(each)]
                )
        has_photos = np.array(counts) > 0
        starts = np.cumsum([0, *filter(None, counts)])
        photo_sets = np.where(has_photos, has_photos.cumsum() - 1, -1)
        return replace(homes, photos=Photos(starts, vectors, self.prompts), photo_sets=photo_sets)


def _checked(vectors: np.ndarray, encoder: str, size: int, column: str | None = None) -> np.ndarray:
    if vectors.ndim != 2 or size not in (0, vectors.shape[1]) or not np.isfinite(vectors).all():
        problem = f'Some "{encoder}" vectors, of shape {vectors.shape}, are not what that encoder gives.'
        raise InputError(problem, f"Give rows of {size or 'its'} finite numbers.", column=column)
    return vectors
