"""Each level as how far its homes' targets lie from the average, shrunk when they are few."""

from dataclasses import dataclass

import numpy as np

from train.config import schema as config
from train.features.step import Lesson, Step
from train.homes import Homes


@dataclass
class TargetEncoding(Step):
    settings: config.TargetEncoding

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        self.effects_, encoded = {}, {}
        for name, codes in homes.categories.items():
            levels = codes.max() + 1
            pairs = np.unique(homes.groups.astype(np.int64) * levels + codes)
            # In a level of two homes, each one's encoding would be just the other's price.
            enough = np.bincount(pairs % levels, minlength=levels) >= self.settings.least_homes
            self.effects_[name] = enough * self._effects(codes, lesson.y, levels)
            values = np.zeros(len(homes))
            for fold in np.unique(lesson.folds):
                own = lesson.folds == fold
                if not own.all():
                    values[own] = (enough * self._effects(codes[~own], lesson.y[~own], levels))[codes[own]]
            encoded[f"level of {name}"] = values
        return homes.with_signals(encoded)

    def transform(self, homes: Homes) -> Homes:
        return homes.with_signals(
            {
                f"level of {name}": np.append(effects, 0)[homes.categories[name]]
                for name, effects in self.effects_.items()
            }
        )

    def _effects(self, codes: np.ndarray, y: np.ndarray, levels: int) -> np.ndarray:
        weights = np.bincount(codes, minlength=levels) + self.settings.smoothing
        return np.bincount(codes, y - y.mean(), minlength=levels) / np.maximum(weights, 1)

    def switch(self) -> str | None:
        return "target_encoding.enabled" if self.effects_ else None
