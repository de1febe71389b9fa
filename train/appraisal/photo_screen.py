"""What each photo shows, and whether it may count. A floor plan does not, nor does a photo of another property."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shared.store.prompts import LOOKS, NOT_HOMES, OTHER_ROOMS, ROOMS
from train.appraisal.known_homes import cell_keys
from train.numerics.near_copies import NearCopies
from train.rows.blocks import PHOTOS, BlockKey
from train.rows.homes import Homes
from train.rows.photos import Photos, unit_vectors
from train.state import Saved

NO_HOME = "shows no home"
COPY = "is a copy of another property's"
UNLIKE = "is unlike those in training"
_LEAD = 0.012  # in cosine: of any part of a home over a map or a plan, and of a main room over the other parts
_MOST = 0.5
_SAMPLED = 6_000
_AT_ONCE = 16_384
_STRANGEST = 0.002
_MARGIN = 0.25  # beyond the strangest training photos, as a share of how far those lie from the usual ones
_PERCENTILES = np.arange(101)


@dataclass
class Scenes(Saved, tag="scenes"):
    """What a photo may show, by an encoder that puts words and photos in one space."""

    names: list[str]
    vectors: np.ndarray
    """Names x size."""
    homely: np.ndarray
    """Which of them are part of a home."""
    condition: np.ndarray
    """The direction from a run-down home to a renovated one."""
    percentiles: np.ndarray
    """Of the training photos along it."""

    @classmethod
    def of(cls, prompts: dict[str, np.ndarray], sample: np.ndarray) -> "Scenes | None":
        """An older store has only some of the `prompts`."""
        if not prompts.keys() >= {*ROOMS.values(), *LOOKS["condition"]}:
            return None
        phrases = {name: phrase for name, phrase in (ROOMS | OTHER_ROOMS | NOT_HOMES).items() if phrase in prompts}
        vectors = unit_vectors(np.array([prompts[phrase] for phrase in phrases.values()]))
        good, bad = unit_vectors(np.array([prompts[phrase] for phrase in LOOKS["condition"]]))
        homely = np.array([name not in NOT_HOMES for name in phrases])
        scenes = cls(list(phrases), vectors, homely, good - bad, np.percentile(sample @ (good - bad), _PERCENTILES))
        if homely[scenes.shown(sample)].mean() < _MOST:  # plans or maps are what this user values by
            scenes.homely = np.ones_like(homely)
        return scenes

    def shown(self, vectors: np.ndarray) -> np.ndarray:
        """For each unit vector, its place in `names`."""
        likeness = vectors.astype(float) @ self.vectors.T  # photos x names
        likeliest = (likeness + _LEAD * self.homely).argmax(axis=1)
        main = np.isin(self.names, list(ROOMS))
        room = np.where(self.homely, likeness + _LEAD * main, -np.inf).argmax(axis=1)
        return np.where(self.homely[likeliest], room, likeliest)

    def conditions(self, vectors: np.ndarray) -> np.ndarray:
        """The percentage of the training photos that look worse."""
        return np.interp(vectors.astype(float) @ self.condition, self.percentiles, _PERCENTILES).round()


@dataclass
class PhotoScreen(Saved, tag="photo screen"):
    encoder: str
    scenes: Scenes | None
    centre: np.ndarray
    """The mean of the training photos."""
    least_usual: float
    """A photo whose product with that is less is unlike them."""
    copies: NearCopies | None
    columns: list[str]
    """Those that describe a home, and not its sale."""
    owners: np.ndarray
    """The training photos x the identities of each one's home. A placeholder is no home's, and has 0s."""

    @classmethod
    def fit(
        cls, homes: Homes, keys: np.ndarray, columns: list[str], placeholder_homes: int
    ) -> tuple["PhotoScreen", pd.DataFrame]:
        """`keys` has a number for each home, and 0 where unknown.

        Also gives its `look` at their photos, with a `family` number that each shares with its copies.
        """
        rows, photos = homes.each_photo()
        encoder = _encoder_for(homes.photos)
        sample = unit_vectors(homes.photos.vectors[encoder][photos[:: 1 + len(photos) // _SAMPLED]])
        scenes = Scenes.of(dict(homes.photos.prompts.get(encoder, {})), sample)
        if scenes:
            sample = sample[scenes.homely[scenes.shown(sample)]]
        centre = sample.mean(axis=0)
        strangest, usual = np.quantile(sample @ centre, [_STRANGEST, 0.5])
        least_usual = float(strangest - _MARGIN * (usual - strangest))
        copies = NearCopies.of(sample, _chunks(homes.photos, encoder, photos))
        families = copies.families() if copies else np.arange(len(rows))
        owner = pd.Series(np.where(keys[rows] != 0, keys[rows], rows.astype(keys.dtype)))
        placeholders = owner.groupby(families).transform("nunique").to_numpy() >= placeholder_homes
        if placeholders.mean() > _MOST:  # as with a builder's drawings, being alike is then no sign of anything
            copies = None
            families = np.arange(len(rows))
            placeholders = np.zeros(len(rows), dtype=bool)
        owners = _identities(homes, keys, columns)[rows] * ~placeholders[:, None]
        screen = cls(encoder, scenes, centre, least_usual, copies, columns, owners)
        return screen, screen._looks(homes, lambda _, chunk: placeholders[chunk]).assign(family=families)

    @property
    def block(self) -> BlockKey:
        return BlockKey.of(PHOTOS, self.encoder)

    def look(self, homes: Homes, keys: np.ndarray) -> pd.DataFrame:
        """For each photo, as by `Homes.each_photo`: its room, its condition, and any objection to its counting."""
        identities = _identities(homes, keys, self.columns)[homes.each_photo()[0]]
        return self._looks(homes, lambda vectors, chunk: self._copied(vectors, identities[chunk]))

    def _looks(self, homes: Homes, copied: Callable[[np.ndarray, slice], np.ndarray]) -> pd.DataFrame:
        parts = [pd.DataFrame({"room": [], "condition": [], "objection": []})]
        for at, vectors in enumerate(_chunks(homes.photos, self.encoder, homes.each_photo()[1])):
            parts.append(self._look(vectors, copied(vectors, slice(at * _AT_ONCE, (at + 1) * _AT_ONCE))))
        return pd.concat(parts, ignore_index=True).astype({"room": "str", "condition": float, "objection": "str"})

    def _look(self, vectors: np.ndarray, copied: np.ndarray) -> pd.DataFrame:
        rooms = np.full(len(vectors), "", dtype=object)
        conditions = np.full(len(vectors), np.nan)
        homely = np.ones(len(vectors), dtype=bool)
        if self.scenes:
            shown = self.scenes.shown(vectors)
            rooms = np.array(self.scenes.names, dtype=object)[shown]
            homely = self.scenes.homely[shown]
            conditions[homely] = self.scenes.conditions(vectors[homely])
        unlike = vectors.astype(float) @ self.centre < self.least_usual
        objections = np.select([~homely, copied, unlike], [NO_HOME, COPY, UNLIKE], "")
        return pd.DataFrame({"room": rooms, "condition": conditions, "objection": objections})

    def _copied(self, vectors: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The photos that copy some training photo, and none of their own home's."""
        if not self.copies:
            return np.zeros(len(vectors), dtype=bool)
        originals = self.copies.originals(vectors)  # photos x several, and -1 where there are no more
        own = ((self.owners[originals] == keys[:, None]) & (keys[:, None] != 0)).any(axis=2)
        return (originals >= 0).any(axis=1) & ~(own & (originals >= 0)).any(axis=1)


def _identities(homes: Homes, keys: np.ndarray, columns: list[str]) -> np.ndarray:
    """Homes x 2: by its key, and by its cells, which stay when it is listed again."""
    return np.column_stack([keys, cell_keys(homes, columns)])


def without_objections(homes: Homes, looks: pd.DataFrame) -> Homes:
    counted = (looks.objection == "").to_numpy()
    if counted.all():
        return homes
    rows, photos = homes.each_photo()
    return homes.with_photos(rows[counted], photos[counted])


def _encoder_for(photos: Photos) -> str:
    """One that reads prompts, if any does, and then the smallest."""
    return min(photos.vectors, key=lambda name: (not photos.prompts.get(name), photos.vectors[name].shape[1], name))


def _chunks(photos: Photos, encoder: str, which: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(which), _AT_ONCE):
        yield unit_vectors(photos.vectors[encoder][which[start : start + _AT_ONCE]])
