"""The feature steps in their order, and the design that they give the learners."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from train.config.schema import FeaturesSettings
from train.features.agreement import Agreement
from train.features.baseline import BASELINE, Baseline, baseline_residuals
from train.features.cohorts import Cohorts
from train.features.columns import Levels, Limits, Numbers
from train.features.domain import Domain
from train.features.embeddings import Embeddings
from train.features.formulas import Formulas
from train.features.history import History
from train.features.id_neighbours import IdNeighbours
from train.features.market import Market
from train.features.neighbours import Neighbours
from train.features.photo_pooling import EXTREMES, LOOK_SCORES, PhotoPooling
from train.features.polynomial import Polynomial
from train.features.postcodes import Postcodes
from train.features.sale_time import SaleTime
from train.features.step import Step, Target
from train.features.target_encoding import TargetEncoding
from train.features.views import VIEWS, View
from train.features.vocabulary import Vocabulary
from train.features.wild_targets import WildTargets
from train.features.words import Words
from train.rows.blocks import PHOTOS, BlockKey
from train.rows.homes import Arrays, Homes
from train.state import Saved

AnyStep = TypeVar("AnyStep", bound=Step)


def feature_steps(settings: FeaturesSettings) -> list[Step]:
    meanings = settings.domain.columns
    steps = [
        Limits(meanings),
        SaleTime(meanings),
        settings.domain.enabled and Domain(meanings),
        Formulas(settings.formulas),
        settings.postcode_areas and Postcodes(),
        Numbers(settings.columns.skew),
        Levels(),
        settings.wild_targets.enabled and WildTargets(settings.wild_targets),
        settings.market.enabled and Market(settings.market),
        Baseline(),
        settings.neighbours.enabled and Neighbours(settings.neighbours),
        settings.history.enabled and History(settings.history),
        settings.cohorts.enabled and Cohorts(settings.cohorts),
        settings.polynomial.enabled and Polynomial(settings.polynomial),
        settings.target_encoding.enabled and TargetEncoding(settings.target_encoding),
        settings.id_neighbours.enabled and IdNeighbours(settings.id_neighbours),
        PhotoPooling(settings.embeddings.leave_out),
        settings.words.enabled and Words(settings.words),
        settings.embeddings.agreement and Agreement(),
        Embeddings(settings.embeddings),
    ]
    return [step for step in steps if isinstance(step, Step)]


@dataclass(frozen=True)
class Design:
    """The features of some rows. It is shared by the learners, which must not change it."""

    views: dict[str, Any]
    market: np.ndarray
    seen_market: np.ndarray
    """The same, but no later than the last training sale: what trees that learn raw prices already hold."""


@dataclass(frozen=True)
class TrainingDesign(Design):
    target: Target
    """With the market taken out, and wild values pulled in."""
    residuals: np.ndarray
    """Of the baseline, out of fold."""
    informative: bool
    """Whether the rows differ in their target, and in anything else."""


@dataclass
class FeatureSet(Saved, tag="feature set"):
    steps: list[Step]
    views: dict[str, View]

    @classmethod
    def fit(
        cls, settings: FeaturesSettings, homes: Homes, target: Target, views: Iterable[str]
    ) -> tuple["FeatureSet", TrainingDesign]:
        """Also gives the training rows' own design, in which no row has seen its target."""
        steps = []
        for step in feature_steps(settings):
            homes = step.fit_transform(homes, target)
            if step.active:
                target = step.adjusted(homes, target)
                steps.append(step)
        features = cls(steps, {name: VIEWS[name]().fit(homes) for name in dict.fromkeys(views)})
        kept = features.always(Embeddings).kept
        features.always(PhotoPooling).keep([block for each in kept for block in each.pooled_from])
        informative = bool(np.ptp(target.y)) and _differ(homes)
        residuals = baseline_residuals(homes, target)
        return features, TrainingDesign(
            features._viewed(homes), homes.market, homes.market, target, residuals, informative
        )

    def transform(self, homes: Homes) -> Design:
        for step in self.steps:
            homes = step.transform(homes)
        index = self.step(Market)
        seen_market = index.level(np.minimum(homes.days, index.latest_)) if index else homes.market
        return Design(self._viewed(homes), homes.market, seen_market)

    def credence(self, homes: Homes) -> Arrays:
        """How far the photos, under "", and each text column count: from 0 to 1 for each home."""
        embeddings = self.always(Embeddings)
        if not embeddings.kept:
            return {}
        for step in self.steps[: self.steps.index(embeddings)]:
            homes = step.transform(homes)
        return embeddings.credence(homes)

    def vocabularies(self) -> dict[str, Vocabulary]:
        """Of the text columns that it reads."""
        words = self.step(Words)
        return {
            name: words.vocabularies_[name] for name in self.text_columns() if words and name in words.vocabularies_
        }

    def always(self, kind: type[AnyStep]) -> AnyStep:
        """A step that every feature set has."""
        return next(step for step in self.steps if isinstance(step, kind))

    def step(self, kind: type[AnyStep]) -> AnyStep | None:
        """An optional step, if it is on and found something to do."""
        return next((step for step in self.steps if isinstance(step, kind)), None)

    def stored_blocks(self) -> list[BlockKey]:
        """The vectors that it needs from the store."""
        return list(dict.fromkeys(source for block in self.always(Embeddings).kept for source in block.sources))

    def vector_size(self, stored: BlockKey) -> int:
        """Of one of its stored blocks; 0 if nothing that it kept shows it."""
        pooling = self.always(PhotoPooling)
        sizes = [
            width
            for block, width in pooling.widths_.items()
            if block.encoder == stored.encoder and block.part not in (LOOK_SCORES, EXTREMES)
        ]
        if components := self.always(Embeddings).components_.get(stored):
            return len(components.mean)
        return max(sizes, default=0)

    @property
    def uses_photos(self) -> bool:
        return any(block.kind == PHOTOS for block in self.stored_blocks())

    def text_columns(self) -> list[str]:
        """Those that it reads, as words or through the store."""
        return list(dict.fromkeys(block.column for block in self.always(Embeddings).kept if block.column))

    def _viewed(self, homes: Homes) -> dict[str, Any]:
        return {name: view.transform(homes) for name, view in self.views.items()}


def _differ(homes: Homes) -> bool:
    """Whether any feature varies. The baseline does not count, as it varies by fold even when made from nothing."""
    arrays = [*homes.columns.values(), *(values for name, values in homes.signals.items() if name != BASELINE)]
    return any(np.ptp(np.nan_to_num(values)) for values in arrays)
