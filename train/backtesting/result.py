"""What a backtest found."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from train.backtesting.periods import months_since
from train.evaluation.score_tables import score_table, value_scores
from train.evaluation.scorecard import Scorecard


@dataclass(frozen=True)
class Backtest:
    values: pd.DataFrame
    """The rows of values.csv, with the id as `id`. The index is each sale's position among the tables' rows, from 0."""
    periods: pd.DataFrame
    """Those that were scored, by name: cutoff, start, end, trained_on and left_out."""
    skipped: dict[str, str]
    """Why each of the others was not."""
    target: str
    id_column: str
    tables: list[str]
    relative: bool
    """Whether errors are shares of the actual value. Otherwise they are in the target's units."""
    coverage: float
    """That which the ranges promise."""
    gap: int
    naive_method: str
    areas: pd.DataFrame
    groups: pd.DataFrame
    """Like `areas`, with a row for each of `values`."""
    review: pd.DataFrame
    """The rows of review.csv."""

    @cached_property
    def scorecard(self) -> Scorecard:
        return Scorecard(self.values, self.areas, self.groups, self.relative, self.coverage)

    @property
    def overall(self) -> dict[str, float]:
        return value_scores(self.values, relative=self.relative)

    @property
    def scores(self) -> pd.DataFrame:
        """The rows of scores.csv, indexed by period."""
        return self.periods.join(self.scores_by(self.values.period))

    @property
    def by_months(self) -> pd.DataFrame:
        return self.scores_by(months_since(self.values.cutoff, self.values.date))

    @property
    def by_grade(self) -> pd.DataFrame:
        return self.scores_by(self.values.grade).drop("", errors="ignore")

    def scores_by(self, labels: pd.Series) -> pd.DataFrame:
        """`labels` has one for each of `values`, in order."""
        return score_table(self.values, labels, relative=self.relative)
