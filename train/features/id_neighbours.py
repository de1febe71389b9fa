"""The mean target of the training rows nearest by integer id: parcel numbers often run along a street."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train import config
from train.features.step import Lesson, Step
from train.homes import Homes

_SORTED_BY_TARGET = 0.98


def _integers(ids: np.ndarray) -> np.ndarray:
    return np.array([float(id_) if id_.isdecimal() and len(id_) <= 15 else np.nan for id_ in ids.tolist()])


@dataclass
class IdNeighbours(Step):
    settings: config.IdNeighbours

    def fit(self, homes: Homes, lesson: Lesson) -> None:
        ids = _integers(homes.ids)
        means = pd.Series(lesson.y - lesson.y.mean()).groupby(ids).mean()
        self.on_ = len(means) > self.settings.k + 1 and np.isnan(ids).mean() < 0.5 and means.nunique() > 1
        if self.on_ and self.settings.enabled == "auto":
            ranks = means.rank().to_numpy()
            groups = pd.Series(homes.groups).groupby(ids).first().to_numpy()
            apart = groups[:-1] != groups[1:]  # one home listed twice in a row says nothing of its neighbours
            standard = (ranks - ranks.mean()) / ranks.std()
            z = (standard[:-1] * standard[1:])[apart].sum() / np.sqrt(max(apart.sum(), 1))
            # Ids handed out after sorting by price predict it perfectly, and say nothing of a new home.
            trend = abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])
            self.on_ = bool(z > self.settings.least_z and trend < _SORTED_BY_TARGET)
        self.ids_, self.means_ = (
            array if self.on_ else array[:0] for array in (means.index.to_numpy(), means.to_numpy())
        )

    def transform(self, homes: Homes) -> Homes:
        if not self.on_:
            return homes
        ids, k = _integers(homes.ids), self.settings.k
        margin = self.settings.margin * np.ptp(self.ids_)
        inside = (ids >= self.ids_[0] - margin) & (ids <= self.ids_[-1] + margin)
        window = np.searchsorted(self.ids_, ids[inside])[:, None] + np.arange(-k, k + 1)
        candidates = np.clip(window, 0, len(self.ids_) - 1)
        distances = np.abs(self.ids_[candidates] - ids[inside, None])
        distances[(candidates != window) | (distances == 0)] = np.inf  # a row is never its own neighbour
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
        distances = np.take_along_axis(distances, nearest, axis=1)
        weights = 1 / distances if self.settings.weights == "distance" else np.isfinite(distances)
        values = np.full(len(homes), np.nan)
        values[inside] = np.average(
            self.means_[np.take_along_axis(candidates, nearest, axis=1)], axis=1, weights=weights
        )
        return homes.with_signals({"id neighbours": values})

    def notes(self) -> list[str]:
        return ["Id neighbours are on: listings with close ids have like targets."] if self.on_ else []

    def switch(self) -> str | None:
        return "id_neighbours.enabled" if self.on_ else None
