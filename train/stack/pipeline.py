"""The one pipeline that validation, the final fit and prediction all use: features, and then each learner."""

from dataclasses import dataclass

import numpy as np

from train.features.feature_set import Design, FeatureSet
from train.features.imputation import Imputation
from train.features.target_scale import TargetScale
from train.features.views import PLAIN
from train.learners.learner import Learner
from train.rows.homes import Homes, any_of
from train.state import Saved


@dataclass
class Bag(Saved, tag="bag"):
    """One learner of the config, as the mean of a fit for each seed."""

    name: str
    view: str
    fits: list[Learner]
    """Empty where the rows had nothing to teach. Some libraries refuse those, and could only say their mean."""

    def predict(self, design: Design) -> np.ndarray:
        if not self.fits:
            return np.zeros(len(design.market))
        values = np.mean([fit.predict(design.views[self.view]) for fit in self.fits], axis=0, dtype=float)
        return values - design.seen_market if self.view == PLAIN else values

    @property
    def devices(self) -> str:
        return "+".join(sorted({fit.device_used() for fit in self.fits})) or "cpu"


@dataclass
class Pipeline(Saved, tag="pipeline"):
    scale: TargetScale
    imputation: Imputation
    features: FeatureSet
    learners: list[Bag]

    def predict(self, homes: Homes) -> np.ndarray:
        """Homes x learners, in the target's units."""
        gappy = any_of(self.imputation.unknown_cells(homes).values(), len(homes))
        if len(homes) and not gappy.any():
            return self.scale.inverse(self._scaled(homes))
        scaled = np.empty((len(homes), len(self.learners)))
        if not gappy.all():
            scaled[~gappy] = self._scaled(homes.take(~gappy))
        for chunk, copies in self.imputation.imputed(homes.take(gappy)):
            rows = np.flatnonzero(gappy)[chunk]
            scaled[rows] = self._scaled(copies).reshape(len(rows), -1, len(self.learners)).mean(axis=1)
        return self.scale.inverse(scaled)

    def _scaled(self, homes: Homes) -> np.ndarray:
        design = self.features.transform(homes)
        return np.column_stack([bag.predict(design) for bag in self.learners]) + design.market[:, None]
