"""Each level as how far its homes' targets lie from the average, shrunk when they are few."""

from dataclasses import replace

import numpy as np

from train.config.schema import TargetEncodingSettings
from train.features.step import Step, Target
from train.rows.homes import Arrays, Homes


class TargetEncoding(Step, tag="target encoding"):
    switch = "target_encoding.enabled"
    settings: TargetEncodingSettings
    effects_: Arrays
    """For each category, an entry for each level."""

    def __init__(self, settings: TargetEncodingSettings) -> None:
        self.settings = settings

    @property
    def active(self) -> bool:
        return bool(self.effects_)

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        self.effects_ = {}
        encoded = {}
        for name, codes in homes.categories.items():
            levels = codes.max() + 1
            pairs = np.unique(homes.groups.astype(np.int64) * levels + codes)  # of a home and a level
            # In a level of two homes, each one's encoding would be just the other's price.
            enough = np.bincount(pairs % levels, minlength=levels) >= self.settings.least_homes
            self.effects_[name] = enough * self._effects(codes, target.y, levels)
            encoded[name] = np.zeros(len(homes))
            for fold in np.unique(target.folds):
                own = target.folds == fold
                if not own.all():
                    effects = enough * self._effects(codes[~own], target.y[~own], levels)
                    encoded[name][own] = effects[codes[own]]
        return _with_encodings(homes, encoded)

    def transform(self, homes: Homes) -> Homes:
        encoded = {name: np.append(effects, 0)[homes.categories[name]] for name, effects in self.effects_.items()}
        return _with_encodings(homes, encoded)

    def _effects(self, codes: np.ndarray, y: np.ndarray, levels: int) -> np.ndarray:
        weights = np.bincount(codes, minlength=levels) + self.settings.smoothing
        return np.bincount(codes, y - y.mean(), minlength=levels) / np.maximum(weights, 1)


def _with_encodings(homes: Homes, by_category: Arrays) -> Homes:
    encodings = {name: f"level of {name}" for name in by_category}
    signals = {encodings[name]: values for name, values in by_category.items()}
    return replace(homes.with_signals(signals), encodings=encodings)
