"""Out-of-sample predictions: of each learner, and of the combiner on top of them."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from train.appraisal.calendar import Calendar
from train.appraisal.flags import Flags
from train.appraisal.novelty import Novelty
from train.combiners.choice import AnyCombiner, fit_combiner
from train.combiners.combiner import Mean
from train.config.schema import Config
from train.evaluation.splits import Folds, Split
from train.rows.homes import Homes
from train.stack.pipeline import Pipeline
from train.stack.training import Job


@dataclass(frozen=True)
class FoldResult:
    """What a fold's pipeline says of the rows that it scores."""

    learners: np.ndarray
    """Rows x learners."""
    drift: np.ndarray
    flags: Flags


@dataclass(frozen=True)
class Validation:
    """The training rows and how they are split."""

    homes: Homes
    y: np.ndarray
    folds: Folds

    def __post_init__(self) -> None:
        for split in self.splits:
            split.check(self.homes.days)

    @property
    def splits(self) -> list[Split]:
        return list(self.folds.splits.values())

    @cached_property
    def fold_of_row(self) -> np.ndarray:
        """-1 for a row that is never scored."""
        return self.by_row([np.full(len(split.scored), fold) for fold, split in enumerate(self.splits)], -1)

    @property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(self.fold_of_row >= 0)

    def scored_before(self, split: Split) -> np.ndarray:
        """The rows whose errors this fold may learn from."""
        return np.intersect1d(split.training, self.scored)

    def by_row(self, of_folds: list[np.ndarray], elsewhere: float = np.nan) -> np.ndarray:
        """Each fold's entries at the training rows that it scored."""
        joined = np.full((len(self.y), *of_folds[0].shape[1:]), elsewhere)
        for split, entries in zip(self.splits, of_folds, strict=True):
            joined[split.scored] = entries
        return joined

    def jobs(self, config: Config) -> list[Job]:
        """Each gives a `FoldResult`."""
        return [Job(self.homes, self.y, split.training, partial(self._score, config, split)) for split in self.splits]

    def combiner(self, config: Config, learners: np.ndarray, rows: np.ndarray) -> tuple[str, AnyCombiner]:
        arrays = (learners, self.y, self.fold_of_row, self.homes.groups)
        return fit_combiner(config, *(each[rows] for each in arrays), forward=self.splits[0].cutoff is not None)

    def combined(self, config: Config, learners: np.ndarray) -> np.ndarray:
        """Each fold's value by a combiner that was chosen and fitted without that fold."""
        values = []
        for split in self.splits:
            own = learners[split.scored]
            if len(others := self.scored_before(split)):
                combiner = self.combiner(config, learners, others)[1]
            else:  # the first fold in time has no earlier one to learn weights from
                combiner = Mean().fit(own, self.y[split.training], config)
            values.append(combiner.predict(own))
        return self.by_row(values)

    def _score(self, config: Config, split: Split, pipeline: Pipeline) -> FoldResult:
        scored = self.homes.take(split.scored)
        novelty = Novelty().fit(self.homes.take(split.training))
        flags = Flags.of(scored, pipeline, novelty, config.ranges)
        return FoldResult(pipeline.predict(scored), Calendar.of(pipeline.features).drift(scored), flags)
