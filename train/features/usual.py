"""What photos and texts were like in training, and so how far a new listing's are to be believed."""

from dataclasses import dataclass

import numpy as np

from train.features.claims import states_damage, thickest_praise
from train.rows.blocks import TEXTS, WORDS, BlockKey
from train.rows.homes import Arrays, Blocks, Homes
from train.state import Saved

_LOW = 0.01  # the quantiles between which the training rows are usual
_HIGH = 0.99
_FADING = 0.4  # so much further beyond the median than those, a text counts for nothing
_FAIR_PRAISE = 3  # words in a passage, however plain the training texts were
_PRAISE_FADING = 2


@dataclass
class Usual(Saved, tag="usual photos and texts"):
    bounds: dict[str, list[float]]
    """The least and the most that the photos, and the texts, add."""
    distances: dict[BlockKey, list[float]]
    """For each embedding of a text, the median and the most of how far it lies from their mean."""
    praise: dict[str, float]
    """For each text column, the most words of praise in one passage."""

    @classmethod
    def of(cls, homes: Homes, estimates: Blocks, distances: Blocks) -> "Usual":
        """Each block has an entry for every home. The estimates are out of fold."""
        columns = [name for name in homes.texts if any(block.column == name for block in estimates)]
        return cls(
            {medium: np.quantile(added, [_LOW, _HIGH]).tolist() for medium, added in _by_medium(estimates).items()},
            {block: np.nanquantile(each, [0.5, _HIGH]).tolist() for block, each in distances.items()},
            {name: float(np.quantile(thickest_praise(homes.texts[name]), _HIGH)) for name in columns},
        )

    def credence(self, homes: Homes, estimates: Blocks, distances: Blocks) -> Blocks:
        """For each block, from 0 to 1 for each home. Nothing is added to a home that is said to be damaged."""
        believed = self._believed(homes, list(estimates), distances)
        damaged = states_damage(homes)
        within = {}
        for medium, added in _by_medium({block: each * believed[block] for block, each in estimates.items()}).items():
            least, most = self.bounds[medium]
            allowed = np.clip(added, min(least, 0), np.where(damaged, 0, max(most, 0)))
            within[medium] = np.divide(allowed, added, out=np.ones(len(homes)), where=added != 0)
        return {block: believed[block] * within[block.medium] for block in estimates}

    def for_damage(self, homes: Homes, estimates: Blocks) -> Blocks:
        """What to add to each text block's estimate, so that telling of damage counts as the worst texts did."""
        damaged = states_damage(homes)
        blocks = [block for block in estimates if block.medium == TEXTS and damaged.any()]
        return {block: damaged * np.minimum(self.bounds[TEXTS][0] - estimates[block], 0) for block in blocks}

    def _believed(self, homes: Homes, blocks: list[BlockKey], distances: Blocks) -> Blocks:
        """A text that one encoder finds strange is doubted in all its blocks."""
        by_column = {block.column: np.ones(len(homes)) for block in blocks}
        for name, most in self.praise.items():
            by_column[name] *= _faded(thickest_praise(homes.texts[name]), max(most, _FAIR_PRAISE), _PRAISE_FADING)
        for block, (median, most) in self.distances.items():
            by_column[block.column] *= _faded(np.nan_to_num(distances[block]), most, _FADING * (most - median))
        believed = {}
        for block in blocks:
            by_its_words = homes.credence.get(BlockKey.of(WORDS if block.kind == WORDS else TEXTS, block.column), 1)
            believed[block] = by_column[block.column] * by_its_words
        return believed


def _faded(values: np.ndarray, end: float, span: float) -> np.ndarray:
    """1 up to the end, and falling to 0 over the span beyond it."""
    return np.clip(1 - (values - end) / max(span, 1e-9), 0, 1)


def _by_medium(estimates: Blocks) -> Arrays:
    """The mean estimate of the photos' blocks, and of the texts'."""
    return {
        medium: np.mean([each for block, each in estimates.items() if block.medium == medium], axis=0)
        for medium in dict.fromkeys(block.medium for block in estimates)
    }
