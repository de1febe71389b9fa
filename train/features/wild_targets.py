"""Keeps a few wild targets, such as a price with a digit too many, from bending what is learned."""

from dataclasses import dataclass, replace

import numpy as np

from shared.errors import count
from train.config import schema as config
from train.features.step import Lesson, Step
from train.homes import Homes
from train.numerics.geography import Map
from train.numerics.ridge import LinearInputs, out_of_fold

_NEIGHBOURS = 8


def robust_spread(errors: np.ndarray) -> float:
    """A standard deviation that the worst tenth of the errors cannot move."""
    return float(np.quantile(np.abs(errors), 0.9) / 1.645)


@dataclass
class WildTargets(Step):
    """Pulls them in to the edge of the usual errors. They stay as they are in every score."""

    settings: config.WildTargets

    def transform(self, homes: Homes) -> Homes:
        return homes

    def revise(self, homes: Homes, lesson: Lesson) -> Lesson:
        x, y = LinearInputs(signals=False).fit(homes).transform(homes), lesson.y
        middle = np.median(y)
        tamed = middle + np.clip(y - middle, *np.multiply([-3, 3], robust_spread(y - middle) or np.inf))
        for _ in range(2):  # the first ridge is itself bent a little
            expected = out_of_fold(x, tamed, lesson.folds)
            spread = robust_spread(y - expected)
            limit = max(self.settings.spreads * spread, self.settings.least_error)
            expected += _local_error(homes, y - expected, limit)
            wild = np.abs(y - expected) > limit
            tamed = np.where(wild, expected + np.sign(y - expected) * spread, y)
        self.wild_ = int(wild.sum())
        return replace(lesson, y=tamed)

    def notes(self) -> list[str]:
        return (
            [f"{count(self.wild_, 'wild target')} counted for less in learning, and in full in the scores."]
            if self.wild_
            else []
        )

    def switch(self) -> str | None:
        return "wild_targets.enabled" if self.wild_ else None


def _local_error(homes: Homes, errors: np.ndarray, limit: float) -> np.ndarray:
    """For the rows that look wild, their neighbours' median error: a whole dear street is no mistake."""
    from scipy.spatial import KDTree

    local, suspects = np.zeros(len(errors)), np.abs(errors) > limit
    if suspects.any() and len(errors) > _NEIGHBOURS and (map_ := Map.of(homes.places)):
        places = map_.kilometres(homes.places)
        local[suspects] = np.median(errors[KDTree(places).query(places[suspects], _NEIGHBOURS + 1)[1]], axis=1)
    return local
