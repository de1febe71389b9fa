"""Out-of-sample predictions: of each learner, and of the combiner on top of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from train.combiners.choice import fit_combiner, make_combiner
from train.combiners.combiner import Combiner
from train.compute.scheduler import Workers, side_by_side
from train.config.schema import Config
from train.evaluation.splits import Folds, Split
from train.homes import Homes
from train.model.pipeline import Pipeline


@dataclass(frozen=True)
class OutOfSample:
    """Each row from a pipeline that never saw it; NaN for rows in no fold."""

    learners: np.ndarray
    """Rows x learners."""
    drift: np.ndarray
    """How far that pipeline expected the market to have moved by the row's date."""


@dataclass(frozen=True)
class Validation:
    """The training rows and how they are split."""

    homes: Homes
    y: np.ndarray
    folds: Folds

    @property
    def splits(self) -> list[Split]:
        return list(self.folds.splits.values())

    @cached_property
    def fold_of_row(self) -> np.ndarray:
        """-1 for a row that is never scored."""
        folds = np.full(len(self.y), -1)
        for fold, split in enumerate(self.splits):
            folds[split.scored] = fold
        return folds

    @property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(self.fold_of_row >= 0)

    def scored_before(self, split: Split) -> np.ndarray:
        """The rows whose errors this fold may learn from."""
        return np.intersect1d(split.training, self.scored)

    def predict(self, config: Config, workers: Workers, fold_done: Callable[[], object] = lambda: None) -> OutOfSample:
        found = OutOfSample(np.full((len(self.y), len(config.learners)), np.nan), np.full(len(self.y), np.nan))

        def validate(split: Split) -> None:
            fold = workers.anywhere(partial(self._out_of_sample, config, split))
            found.learners[split.scored], found.drift[split.scored] = fold.learners, fold.drift
            fold_done()

        side_by_side(validate, self.splits)
        return found

    def _out_of_sample(self, config: Config, split: Split, workers: Workers) -> OutOfSample:
        training, scored = self.homes.take(split.training), self.homes.take(split.scored)
        assert split.cutoff is None or training.days.max() < split.cutoff <= scored.days.min()
        pipeline = Pipeline.of(config).fit(training, self.y[split.training], workers)
        return workers.run(lambda: OutOfSample(pipeline.predict(scored), pipeline.drift(scored)))

    def combiner(self, config: Config, predictions: np.ndarray, rows: np.ndarray) -> tuple[str, Combiner]:
        return fit_combiner(config, predictions[rows], self.y[rows], self.fold_of_row[rows], self.homes.groups[rows])

    def combined(self, config: Config, predictions: np.ndarray) -> np.ndarray:
        """Each fold's value by a combiner that was chosen and fitted without that fold."""
        combined = np.full(len(self.y), np.nan)
        for split in self.splits:
            own, others = split.scored, self.scored_before(split)
            if len(others):
                combiner = self.combiner(config, predictions, others)[1]
            else:  # the first fold in time has no earlier one to learn weights from
                combiner = make_combiner("mean", config).fit(predictions[own], self.y[split.training])
            combined[own] = combiner.predict(predictions[own])
        return combined
