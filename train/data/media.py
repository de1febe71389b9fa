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
    blocks: list[BlockKey]
    fingerprints: Mapping[str, Fingerprint]
    """Under "photos/<encoder>" or "texts/<encoder>"."""

    def other_encoders(self, found: Mapping[str, Fingerprint]) -> list[str]:
        """Those whose fingerprint is known, and is not the model's."""
        return [BlockKey(name).encoder for name, own in self.fingerprints.items() if found.get(name, own) != own]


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
        vectors = {block: self._text(homes, block) for block in request.blocks if block.kind == TEXTS}
        homes = replace(homes, vectors=vectors)
        encoders = [block.encoder for block in request.blocks if block.kind == PHOTOS]
        return self._with_photos(homes, encoders) if encoders else homes

    def _text(self, homes: Homes, block: BlockKey) -> np.ndarray:
        given = self.texts.get(block.encoder, {}).get(block.column)
        if given is None or len(given) != len(homes):
            problem = f'The model needs the "{block.encoder}" vectors of "{block.column}".'
            raise InputError(problem, "Give one for each row.", column=block.column)
        vectors = unit_vectors(np.asarray(given)).astype(np.float16)
        vectors[homes.texts[block.column] == ""] = np.nan
        return vectors

    def _with_photos(self, homes: Homes, encoders: list[str]) -> Homes:
        counts = [len(each) for each in self.photos.get(encoders[0], [])]
        vectors = {}
        for encoder in encoders:
            given = self.photos.get(encoder, [])
            if len(given) != len(homes) or [len(each) for each in given] != counts:
                problem = f'The model needs the "{encoder}" vectors of the photos.'
                raise InputError(problem, "Give an array for each row, with the same photos for every encoder.")
            if any(counts):
                vectors[encoder] = np.concatenate([each for each in given if len(each)])
        has_photos = np.array(counts) > 0
        starts = np.cumsum([0, *filter(None, counts)])
        photo_sets = np.where(has_photos, has_photos.cumsum() - 1, -1)
        return replace(homes, photos=Photos(starts, vectors, self.prompts), photo_sets=photo_sets)
