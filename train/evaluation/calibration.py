"""Ranges from the validation errors, and a test of them on rows that had no part in that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from train.appraisal.ranges import Estimates, Ranges
from train.config.schema import RangesSettings
from train.evaluation.out_of_sample import Validation
from train.features.target_scale import TargetScale
from train.model.promise import Promise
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

    def promise(self, scale: TargetScale, values: np.ndarray) -> Promise:
        """`values` are in the target's units. A row with no errors to calibrate on before it has no range."""
        validation = self.validation
        low, high = np.full((2, len(values)), np.nan)
        grade = np.full(len(values), "")
        for calibrating, tested in self._trials():
            if len(calibrating) >= _LEAST_ROWS and len(tested):
                interval = self.ranges(calibrating).interval(self.estimates.take(tested))
                low[tested] = scale.inverse(interval.low)
                high[tested] = scale.inverse(interval.high)
                grade[tested] = interval.grade
        by_date = np.argsort(np.argsort(validation.homes.days, kind="stable"))
        arrays = (by_date, validation.y, values, low, high, grade)
        return Promise(validation.folds.description, *(each[validation.scored] for each in arrays))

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
