"""Keeps a few wild targets, such as a price with a digit too many, from bending what is learned."""

from dataclasses import replace

import numpy as np

from shared.errors import count
from train.config.schema import WildTargetsSettings
from train.features.step import Step, Target
from train.features.views import attribute_matrix
from train.numerics.geography import Map
from train.numerics.metrics import robust_spread
from train.numerics.ridge import out_of_fold
from train.rows.homes import Homes

_NEIGHBOURS = 8
_FIRST_CLIP_SPREADS = 3
_PASSES = 2  # the first ridge is itself bent a little


class WildTargets(Step, tag="wild targets"):
    """Pulls them in to the edge of the usual residuals. They stay as they are in every score."""

    switch = "wild_targets.enabled"
    settings: WildTargetsSettings
    wild_: int

    def __init__(self, settings: WildTargetsSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return self.wild_ > 0

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        x = attribute_matrix(homes)
        y = target.y
        middle = np.median(y)
        first_limit = _FIRST_CLIP_SPREADS * (robust_spread(y - middle) or np.inf)
        clipped = middle + np.clip(y - middle, -first_limit, first_limit)
        for _ in range(_PASSES):
            expected = out_of_fold(x, clipped, target.folds)
            spread = robust_spread(y - expected)
            limit = max(self.settings.spreads * spread, self.settings.least_error)
            expected += _local_residuals(homes, y - expected, limit)
            wild = np.abs(y - expected) > limit
            clipped = np.where(wild, expected + np.sign(y - expected) * spread, y)
        self.wild_ = int(wild.sum())
        self._clipped = clipped
        return homes

    def transform(self, homes: Homes) -> Homes:
        return homes

    def adjusted(self, homes: Homes, target: Target) -> Target:
        return replace(target, y=self._clipped)

    def notes(self) -> list[str]:
        return [f"{count(self.wild_, 'wild target')} counted for less in learning, and in full in the scores."]


def _local_residuals(homes: Homes, residuals: np.ndarray, limit: float) -> np.ndarray:
    """For the rows that look wild, their neighbours' median residual: a whole dear street is no mistake."""
    from scipy.spatial import KDTree

    local = np.zeros(len(residuals))
    suspects = np.abs(residuals) > limit
    if suspects.any() and len(residuals) > _NEIGHBOURS and (map_ := Map.of(homes.places)):
        places = map_.kilometres(homes.places)
        nearest = KDTree(places).query(places[suspects], _NEIGHBOURS + 1)[1]  # suspects x neighbours
        local[suspects] = np.median(residuals[nearest], axis=1)
    return local
