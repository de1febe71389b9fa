"""From each photo's vector to blocks with one for each listing: of all its photos, of each room, and of its looks."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from shared.errors import InputError
from shared.store.prompts import LOOKS, ROOMS
from train.features.step import UnsupervisedStep
from train.rows.blocks import PHOTOS, BlockKey
from train.rows.homes import Blocks, Homes
from train.rows.photos import Photos, unit_vectors
from train.state import Saved

LOOK_SCORES = "looks"
EXTREMES = "extremes"
"""The least and the greatest of each score, as of the worst room and the best view, and the number of photos."""
_COUNT_SCALE = 0.02  # so that it varies about as much as a score does
_pooling_turn = threading.Lock()


@dataclass
class Prompts(Saved, tag="prompts"):
    """The phrases by which one encoder names a photo's room and scores its looks, as they were in training."""

    rooms: dict[str, str]
    looks: dict[str, list[str]]
    """A score is how much more a photo is like the first phrase than the second."""
    vectors: np.ndarray | None
    """`phrases` x size. A model of format 1 has none, and takes them from the store."""

    @property
    def phrases(self) -> list[str]:
        return [*self.rooms.values(), *(phrase for pair in self.looks.values() for phrase in pair)]

    def found_in(self, embedded: Mapping[str, np.ndarray]) -> "Prompts | None":
        """These prompts with their vectors, unless those are nowhere to be had."""
        if self.vectors is not None:
            return self
        if not embedded.keys() >= set(self.phrases):
            return None
        return replace(self, vectors=unit_vectors(np.array([embedded[phrase] for phrase in self.phrases])))


class PhotoPooling(UnsupervisedStep, tag="photo pooling"):
    leave_out: list[str]
    widths_: dict[BlockKey, int]
    """The blocks that it makes."""
    prompts_: dict[str, Prompts]
    """By encoder."""

    def __init__(self, leave_out: list[str]) -> None:
        self.leave_out = leave_out

    def fit(self, homes: Homes) -> None:
        wanted = Prompts(dict(ROOMS), {name: list(pair) for name, pair in LOOKS.items()}, None)
        widths = {}
        self.prompts_ = {}
        for encoder, vectors in homes.photos.vectors.items():
            size = vectors.shape[1]
            widths[BlockKey.of(PHOTOS, encoder)] = size
            if prompts := wanted.found_in(homes.photos.prompts.get(encoder, {})):
                self.prompts_[encoder] = prompts
                widths[BlockKey.of(PHOTOS, encoder, LOOK_SCORES)] = len(prompts.looks)
                widths[BlockKey.of(PHOTOS, encoder, EXTREMES)] = 2 * len(prompts.looks) + 1
                widths |= {BlockKey.of(PHOTOS, encoder, room): size for room in prompts.rooms}
        self.widths_ = {block: width for block, width in widths.items() if not block.is_named_by(self.leave_out)}

    def keep(self, needed: list[BlockKey]) -> None:
        """Make only these from now on."""
        self.widths_ = {block: width for block, width in self.widths_.items() if block in needed}
        prompted = {block.encoder for block in self.widths_ if block.part}
        self.prompts_ = {encoder: prompts for encoder, prompts in self.prompts_.items() if encoder in prompted}

    def transform(self, homes: Homes) -> Homes:
        made: Blocks = {}
        for encoder in dict.fromkeys(block.encoder for block in self.widths_):
            blocks = [block for block in self.widths_ if block.encoder == encoder]
            made |= dict(zip(blocks, self._pooled(homes.photos, encoder, blocks), strict=True))
        vectors = {block: made[block][homes.photo_sets] for block in self.widths_}
        return replace(homes, vectors=vectors | homes.vectors)

    def _pooled(self, photos: Photos, encoder: str, blocks: list[BlockKey]) -> list[np.ndarray]:
        """For each block, sets x size, and then a row of NaN for the listings that have no photos."""
        if not photos.sets:
            return [np.full((1, self.widths_[block]), np.nan, dtype=np.float16) for block in blocks]
        prompts = None
        if encoder in self.prompts_:
            prompts = self.prompts_[encoder].found_in(photos.prompts.get(encoder, {}))
            if not prompts:
                problem = f'This model is of format 1, and its prompts are not among the "{encoder}" vectors given.'
                raise InputError(problem, "Give those of the store that it was trained with, or train it again.")
        with _pooling_turn:
            if lacking := {block: self.widths_[block] for block in blocks if block not in photos.pooled}:
                photos.pooled.update(_pool(photos, encoder, lacking, prompts))
        return [photos.pooled[block] for block in blocks]


def _pool(photos: Photos, encoder: str, widths: dict[BlockKey, int], prompts: Prompts | None) -> Blocks:
    """For each block, the mean over each set's photos, all in one pass over the vectors."""
    pooled = {block: np.full((photos.sets + 1, width), np.nan, dtype=np.float16) for block, width in widths.items()}
    rooms = list(prompts.rooms) if prompts else []
    for sets, starts, vectors in photos.chunks(encoder):
        similarity = np.zeros((len(vectors), 0))
        if prompts and prompts.vectors is not None:
            similarity = vectors.astype(float) @ prompts.vectors.T  # photos x phrases
        to_rooms, to_looks = np.split(similarity, [len(rooms)], axis=1)
        looks = to_looks[:, 0::2] - to_looks[:, 1::2]
        for block, means in pooled.items():
            part = block.part
            if part == EXTREMES:
                extremes = [each.reduceat(looks, starts[:-1]) for each in (np.minimum, np.maximum)]
                means[sets] = np.column_stack([*extremes, _COUNT_SCALE * np.log(np.diff(starts))])
                continue
            values = looks if part == LOOK_SCORES else vectors
            weights = np.ones(len(vectors), dtype=np.float32)
            if part in rooms:
                weights *= to_rooms.argmax(axis=1) == rooms.index(part)
            pooling = csr_array((weights, np.arange(len(vectors)), starts))  # sets x photos
            with np.errstate(invalid="ignore"):  # a listing with no photo of this room
                means[sets] = pooling @ values / pooling.sum(axis=1)[:, None]
    return pooled
