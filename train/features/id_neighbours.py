"""The mean target of the training rows nearest by integer id: parcel numbers often run along a street."""

import numpy as np
import pandas as pd

from train.config.schema import IdNeighboursSettings
from train.features.step import Step, Target
from train.rows.homes import Homes

_SPARE = 3  # times as many are looked at, as some are of the same home or sold later


def _integers(ids: np.ndarray) -> np.ndarray:
    return np.array([float(id_) if id_.isdecimal() and len(id_) <= 15 else np.nan for id_ in ids.tolist()])


class IdNeighbours(Step, tag="id neighbours"):
    switch = "id_neighbours.enabled"
    settings: IdNeighboursSettings
    ids_: np.ndarray
    """Of the training rows that have an integer one, sorted. The next three have an entry for each."""
    targets_: np.ndarray
    homes_: np.ndarray
    days_: np.ndarray

    def __init__(self, settings: IdNeighboursSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return hasattr(self, "ids_")

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        ids = _integers(homes.ids)
        rows = np.argsort(ids, kind="stable")[: np.isfinite(ids).sum()]
        if len(np.unique(ids[rows])) <= self.settings.k + 1 or 2 * len(rows) <= len(ids):
            return homes
        paid = target.y + homes.market
        if self.settings.enabled == "auto" and not self._follow_streets(homes.groups[rows], paid[rows]):
            return homes
        self.ids_ = ids[rows]
        self.targets_ = (target.y - target.y.mean())[rows]
        self.homes_ = homes.home_keys()[rows]
        self.days_ = np.nan_to_num(homes.days[rows], nan=-np.inf)
        return self._features(homes, homes.groups + 1, homes.groups[rows] + 1)

    def transform(self, homes: Homes) -> Homes:
        return self._features(homes, homes.home_keys(), self.homes_)

    def _follow_streets(self, groups: np.ndarray, y: np.ndarray) -> bool:
        """Whether, in order of id, targets are like the next one's, and not merely for having been sorted."""
        apart = groups[:-1] != groups[1:]  # one home listed twice in a row says nothing of its neighbours
        if not np.ptp(y) or not apart.any():
            return False
        ranks = pd.Series(y).rank().to_numpy()
        standard = (ranks - ranks.mean()) / ranks.std()
        autocorrelation = (standard[:-1] * standard[1:])[apart].sum() / np.sqrt(apart.sum())
        # Along a street, a step up in price tends to be followed by one down. In a sorted stretch, by another up.
        steps = np.sign(np.diff(y))[apart]
        steps = steps[steps != 0]
        persistence = (steps[:-1] * steps[1:]).sum() / np.sqrt(max(len(steps), 1))
        return bool(autocorrelation > self.settings.least_z and persistence < 0)

    def _features(self, homes: Homes, own: np.ndarray, theirs: np.ndarray) -> Homes:
        """A row and a sale with the same key in `own` and `theirs` are of one home. 0 is no key."""
        ids = _integers(homes.ids)
        k = self.settings.k
        margin = self.settings.margin * np.ptp(self.ids_)
        inside = (ids >= self.ids_[0] - margin) & (ids <= self.ids_[-1] + margin)
        window = np.searchsorted(self.ids_, ids[inside])[:, None] + np.arange(-_SPARE * k, _SPARE * k + 1)
        candidates = np.clip(window, 0, len(self.ids_) - 1)  # rows inside x sales around each
        distances = np.abs(self.ids_[candidates] - ids[inside, None])
        same_home = (distances == 0) | ((theirs[candidates] == own[inside, None]) & (own[inside, None] != 0))
        later = self.days_[candidates] > homes.horizons[inside, None]
        distances[(candidates != window) | same_home | later] = np.inf
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
        distances = np.take_along_axis(distances, nearest, axis=1)
        weights = 1 / distances if self.settings.weights == "distance" else np.isfinite(distances)
        targets = self.targets_[np.take_along_axis(candidates, nearest, axis=1)]
        values = np.full(len(homes), np.nan)
        with np.errstate(invalid="ignore"):  # where none is left
            values[inside] = (weights * targets).sum(axis=1) / weights.sum(axis=1)
        return homes.with_signals({"id neighbours": values})

    def notes(self) -> list[str]:
        return ["Id neighbours are on: listings with close ids have like targets."]
