"""The one pipeline that validation, the final fit and prediction all use. It sees only the rows that it is given."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from shared.errors import InputError, first_line
from train.cleaning.target import Scale
from train.compute.scheduler import Workers, side_by_side
from train.config.schema import Config, Features
from train.features.agreement import Agreement, stored_blocks
from train.features.baseline import BASELINE, Baseline
from train.features.columns import Levels, Limits, Numbers
from train.features.dates import SaleDate
from train.features.domain import Domain, SaleYear, sale_time_columns
from train.features.embeddings import Embeddings
from train.features.formulas import Formulas
from train.features.history import History
from train.features.id_neighbours import IdNeighbours
from train.features.imputation import Unknowns
from train.features.market import Market
from train.features.neighbours import Neighbours
from train.features.polynomial import Polynomial
from train.features.postcodes import Postcodes
from train.features.step import Lesson, Step
from train.features.target_encoding import TargetEncoding
from train.features.wild_targets import WildTargets
from train.features.words import Words
from train.homes import Homes, any_of, group_folds
from train.learners.forests import GradientBoosting, RandomForest
from train.learners.gp.learner import GaussianProcess
from train.learners.learner import Learner, tree_inputs
from train.learners.linear import ElasticNet, Ridge
from train.learners.with_catboost import CatBoost
from train.learners.with_lightgbm import LightGbm
from train.learners.with_xgboost import XgBoost
from train.state import Saved

AnyStep = TypeVar("AnyStep", bound=Step)
LEARNERS: dict[str, type[Learner]] = {
    "lightgbm": LightGbm,
    "catboost": CatBoost,
    "xgboost": XgBoost,
    "gaussian_process": GaussianProcess,
    "ridge": Ridge,
    "elastic_net": ElasticNet,
    "random_forest": RandomForest,
    "gradient_boosting": GradientBoosting,
}


def feature_steps(settings: Features) -> list[Step]:
    steps = [
        Limits(settings.domain.columns),
        SaleDate(),
        SaleYear(settings.domain.columns),
        settings.domain.enabled and Domain(settings.domain),
        Formulas(settings.formulas),
        settings.postcode_areas and Postcodes(),
        Numbers(settings.columns),
        Levels(),
        settings.wild_targets.enabled and WildTargets(settings.wild_targets),
        settings.market.enabled and Market(settings.market),
        Baseline(),
        settings.neighbours.enabled and Neighbours(settings.neighbours),
        settings.history.enabled and History(settings.history),
        settings.polynomial.enabled and Polynomial(settings.polynomial),
        settings.target_encoding.enabled and TargetEncoding(settings.target_encoding),
        settings.id_neighbours.enabled and IdNeighbours(settings.id_neighbours),
        settings.words.enabled and Words(settings.words),
        settings.embeddings.agreement and Agreement(),
        Embeddings(settings.embeddings),
    ]
    return [step for step in steps if isinstance(step, Step)]


@dataclass
class Pipeline(Saved):
    scale: Scale
    steps: list[Step]
    learners: list[Learner]
    seeds: list[int]
    inner_folds: int
    domain_columns: dict[str, str]

    @classmethod
    def of(cls, config: Config) -> "Pipeline":
        learners = [LEARNERS[learner.type](learner) for learner in config.learners]
        seeds = [config.seed + at for at in range(config.seeds)]
        scale = Scale(config.target.scale == "log")
        return cls(
            scale,
            feature_steps(config.features),
            learners,
            seeds,
            config.validation.inner_folds,
            config.features.domain.columns,
        )

    def fit(self, homes: Homes, y: np.ndarray, workers: Workers) -> "Pipeline":
        folds = group_folds(homes.groups, self.inner_folds, self.seeds[0])
        lesson = Lesson(self.scale.fit(y).transform(y), folds)
        self.sale_time_ = sale_time_columns(homes.numbers, self.domain_columns)
        self.unknowns_ = Unknowns.of(homes, self.sale_time_, self.always(Numbers).settings.rarely_empty)
        for step in self.steps:
            homes = workers.run(partial(step.fit_transform, homes, lesson))
            lesson = workers.run(partial(step.revise, homes, lesson))
        # Some libraries refuse rows that differ in nothing; the mean is all that they could say.
        inputs = replace(homes, signals={name: each for name, each in homes.signals.items() if name != BASELINE})
        self.learned_ = bool(np.ptp(lesson.y) and np.ptp(tree_inputs(inputs), axis=0).any())

        def fit_learner(learner: Learner) -> None:
            try:
                learner.fit(homes, lesson, self.seeds, workers)
            except Exception as error:
                if isinstance(error, ValueError | TypeError) or type(error).__name__.endswith(
                    ("GBMError", "BoostError")
                ):
                    raise InputError(
                        f'Learner "{learner.settings.name}": {first_line(error)}. Check its params.'
                    ) from error
                raise

        if self.learned_:
            side_by_side(fit_learner, self.learners)
        return self

    def features(self, homes: Homes) -> Homes:
        for step in self.steps:
            homes = step.transform(homes)
        return homes

    def predict(self, homes: Homes) -> np.ndarray:
        """A column of values for each learner."""
        unknown = self.unknowns_.cells(homes)
        gappy = any_of(unknown.values(), len(homes))
        scaled = np.empty((len(homes), len(self.learners)))
        if not gappy.all():
            scaled[~gappy] = self.scaled(self.features(homes.take(~gappy)))
        if gappy.any():
            copies = self.unknowns_.filled(homes.take(gappy), {name: rows[gappy] for name, rows in unknown.items()})
            scaled[gappy] = np.mean([self.scaled(self.features(copy)) for copy in copies], axis=0)
        return self.scale.inverse(scaled)

    def scaled(self, features: Homes) -> np.ndarray:
        each = [learner.predict(features) if self.learned_ else np.zeros(len(features)) for learner in self.learners]
        return np.column_stack(each) + features.market[:, None]

    def days(self, homes: Homes) -> np.ndarray:
        """The date at which each home is valued; NaN if neither it nor the training sales have one."""
        return np.where(np.isnan(homes.days), self.always(SaleDate).days(homes), homes.days)

    def drift(self, homes: Homes) -> np.ndarray:
        """The standard deviation of the market's move from the last training sale to each home's date."""
        market = self.step(Market)
        return market.drift(self.days(homes)) if market else np.zeros(len(homes))

    def always(self, kind: type[AnyStep]) -> AnyStep:
        """A step that every pipeline has."""
        return next(step for step in self.steps if isinstance(step, kind))

    def step(self, kind: type[AnyStep]) -> AnyStep | None:
        """An optional step, if it is there and found something to do."""
        return next((step for step in self.steps if isinstance(step, kind) and step.switch()), None)

    def blocks(self) -> list[str]:
        """The blocks of the store that it needs."""
        return list(dict.fromkeys(block for name in self.always(Embeddings).blocks_ for block in stored_blocks(name)))

    def text_columns(self) -> list[str]:
        """Those that it reads, as words or through the store."""
        blocks = [name.removeprefix("agreement/") for name in self.always(Embeddings).blocks_]
        return list(dict.fromkeys(name.split("/", 2)[2] for name in blocks if name.startswith(("words/", "texts/"))))

    def inputs(self) -> list[str]:
        """What it reads besides numbers and categories: blocks, the text columns whose words count, and "ids"."""
        worded = [name.split("/", 2)[2] for name in self.always(Embeddings).blocks_ if name.startswith("words/")]
        return [*self.blocks(), *worded, *(["ids"] if self.step(IdNeighbours) else [])]
