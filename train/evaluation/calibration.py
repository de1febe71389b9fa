"""Ranges from the validation errors, and a test of them on rows that had no part in that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.appraisal.ranges import Estimates, Ranges
from train.config.schema import RangesSettings
from train.evaluation.out_of_sample import Validation
from train.rows.homes import group_folds

_LEAST_FOLD_ROWS = 20  # the median error of fewer is their own, and not the market's
_LEAST_ROWS = 5


@dataclass(frozen=True)
class Calibration:
    """Each array has an entry for every training row, on the learners' scale."""

    validation: Validation
    settings: RangesSettings
    estimates: Estimates
    actual: np.ndarray
    drift: np.ndarray

    def ranges(self, rows: np.ndarray) -> Ranges:
        """A few folds are too few draws of the market's move, so where an index knows its drift, that stands in."""
        errors = self.actual[rows] - self.estimates.values[rows]
        by_fold = pd.DataFrame({"error": errors, "drift": self.drift[rows]}).groupby(self.validation.fold_of_row[rows])
        indexed = (by_fold.drift.transform("max") > 0) & (by_fold.error.transform("size") >= _LEAST_FOLD_ROWS)
        errors = errors - by_fold.error.transform("median").where(indexed, 0).to_numpy()
        return Ranges(self.settings).fit(self.estimates.take(rows), errors)

    def covered(self) -> np.ndarray:
        """1 for a row inside its range, 0 for one outside, and NaN for one with no errors to calibrate on before it."""
        covered = np.full(len(self.actual), np.nan)
        for calibrating, tested in self._trials():
            if len(calibrating) >= _LEAST_ROWS and len(tested):
                interval = self.ranges(calibrating).interval(self.estimates.take(tested))
                covered[tested] = (interval.low <= self.actual[tested]) & (self.actual[tested] <= interval.high)
        return covered

    def _trials(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows to calibrate on, and rows to test. A lone fold is cut in two."""
        validation = self.validation
        if len(validation.splits) > 1:
            return [(validation.scored_before(split), split.scored) for split in validation.splits]
        rows = validation.scored
        days = validation.homes.days[rows]
        later = days > np.median(days)
        if not later.any():
            later = group_folds(validation.homes.groups[rows], 2, 0) == 1
        return [(rows[~later], rows[later])]
