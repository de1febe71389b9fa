"""Out-of-sample predictions: of each learner, and of the combiner on top of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from train.combiners.choice import fit_combiner, make_combiner
from train.combiners.combiner import Combiner
from train.config import Config
from train.folds import Folds
from train.homes import Homes, group_folds
from train.pipeline import Pipeline
from train.workers import Workers, side_by_side


@dataclass(frozen=True)
class Validation:
    """The training rows and how they are split."""

    homes: Homes
    y: np.ndarray
    folds: Folds

    @property
    def scored(self) -> np.ndarray:
        return self.folds.of_row >= 0

    def market_errors(self, errors: np.ndarray) -> np.ndarray:
        """For each scored row, the part of its error that all of its forward fold shares."""
        return (
            pd.Series(errors).groupby(self.folds.of_row[self.scored]).transform("median").to_numpy()
            * self.folds.forward
        )

    def learners(self, config: Config, workers: Workers, fold_done: Callable[[], object] = lambda: None) -> np.ndarray:
        """A column for each learner, each row from a pipeline that never saw it; NaN for rows in no fold."""
        predictions = np.full((len(self.y), len(config.learners)), np.nan)

        def validate(split: tuple[np.ndarray, np.ndarray]) -> None:
            predictions[split[1]] = workers.anywhere(partial(self._out_of_sample, config, *split))
            fold_done()

        side_by_side(validate, self.folds.splits())
        return predictions

    def _out_of_sample(self, config: Config, learned: np.ndarray, scored: np.ndarray, workers: Workers) -> np.ndarray:
        pipeline = Pipeline.of(config).fit(self.homes.take(learned), self.y[learned], workers)
        return workers.run(lambda: pipeline.predict(self.homes.take(scored)))

    def combiner(self, config: Config, predictions: np.ndarray, rows: np.ndarray) -> tuple[str, Combiner]:
        folds = self.folds.of_row[rows]
        if len(np.unique(folds)) < 2:
            folds = group_folds(self.homes.groups[rows], config.validation.inner_folds, config.seed)
        return fit_combiner(config, predictions[rows], self.y[rows], folds)

    def combined(self, config: Config, predictions: np.ndarray) -> np.ndarray:
        """Each fold's value by a combiner that was chosen and fitted without that fold."""
        combined = np.full(len(self.y), np.nan)
        for fold in range(len(self.folds.names)):
            own, others = self.folds.of_row == fold, self.folds.before(fold) & self.scored
            if others.any():
                combiner = self.combiner(config, predictions, others)[1]
            else:  # the first fold in time has no earlier one to learn weights from
                combiner = make_combiner("mean", config).fit(predictions[own], self.y[self.folds.before(fold)])
            combined[own] = combiner.predict(predictions[own])
        return combined
