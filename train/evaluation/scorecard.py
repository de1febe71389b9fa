"""The one set of tables by which validation, a holdout, a backtest and later sales are all judged."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from train.evaluation.bands import band_limits, banded
from train.evaluation.fairness import Gap, findings, group_gaps
from train.evaluation.ratio_study import STANDARDS, Chasing, RatioStudy
from train.evaluation.score_tables import by_label, sale_measures, value_scores
from train.rows.homes import Arrays

ALL = "all"
MONTH = "month"
GRADE = "grade"
PRICE_LEVEL = "price level"
_MOST_LEVELS = 10
_SALES_A_LEVEL = 50


@dataclass(frozen=True)
class Scorecard:
    """The three frames have a row for each sale, in one order."""

    values: pd.DataFrame
    """`actual`, `value`, `low`, `high`, `grade` and `date`, and perhaps `naive`."""
    areas: pd.DataFrame
    groups: pd.DataFrame
    relative: bool
    """Whether errors are shares of the actual value. Otherwise they are in the target's units."""
    coverage: float
    """That which the ranges promise."""
    like: "Scorecard | None" = None
    """Another, whose price levels it takes so that the two can be read side by side."""

    @cached_property
    def measures(self) -> pd.DataFrame:
        return pd.DataFrame(sale_measures(self.values, relative=self.relative), self.values.index)

    @cached_property
    def has_ratios(self) -> bool:
        valued = self.values[["actual", "value"]].dropna()
        return bool(len(valued) and (valued > 0).all(axis=None))

    @cached_property
    def overall(self) -> dict[str, float]:
        return self.tables[ALL].to_dict("records")[0]

    @cached_property
    def labels(self) -> dict[str, pd.Categorical]:
        """Each way to divide the sales. Price levels go by the value: by the price, luck would pass for bias."""
        values = self.values
        levelled = (self.like or self).values["value"].to_numpy()
        limits = band_limits(levelled, int(np.clip(len(levelled) // _SALES_A_LEVEL, 1, _MOST_LEVELS)))
        months = values["date"].to_numpy().astype("datetime64[M]")
        ours = {
            ALL: pd.Categorical(["All"] * len(values)),
            MONTH: pd.Categorical(np.where(np.isnat(months), None, months.astype(str).astype(object))),
            GRADE: pd.Categorical(values["grade"].replace("", None)),
            PRICE_LEVEL: banded(values["value"].to_numpy(), limits),
        }
        theirs = {
            f"{name} (column)" if name in ours else str(name): column.array
            for name, column in [*self.areas.items(), *self.groups.items()]
        }
        return {name: labels for name, labels in (ours | theirs).items() if not labels.isna().all()}

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """For each of `labels`, a row of scores and of the ratio study for each label."""
        return {name: by_label(self.values, labels, self._figures) for name, labels in self.labels.items()}

    @cached_property
    def gaps(self) -> list[Gap]:
        return group_gaps(self.values, self.groups, relative=self.relative)

    @property
    def findings(self) -> list[str]:
        """A sentence for each group that is not valued like the others."""
        return findings(self.gaps, self.relative)

    @cached_property
    def chasing(self) -> Chasing | None:
        return Chasing.of(*self.values[["value", "actual"]].dropna().to_numpy().T) if self.has_ratios else None

    def long_table(self) -> pd.DataFrame:
        """The rows of tables.csv."""
        return pd.concat(self.tables, names=["by", "label"]).reset_index()

    def gaps_table(self) -> pd.DataFrame:
        """The rows of groups.csv."""
        rows = [vars(each) | {"gap": each.gap.value, "low": each.gap.low, "high": each.gap.high} for each in self.gaps]
        columns = ["column", "group", "sales", "measure", "own", "others", "gap", "low", "high", "marked"]
        return pd.DataFrame(rows, columns=columns)

    def summary(self) -> dict[str, Any]:
        """For metrics.json."""
        return {
            "overall": self.overall,
            "sales_chasing": asdict(self.chasing) if self.chasing else None,
            "groups": self.gaps_table().to_dict("records"),
            "findings": self.findings,
        }

    def _figures(self, values: Arrays) -> dict[str, float]:
        figures = value_scores(values, relative=self.relative)
        valued = ~np.isnan(values["value"])
        if self.has_ratios:
            figures |= {column: np.nan for name in STANDARDS for column in ratio_columns(name)}
        if self.has_ratios and valued.any():
            for name, estimate in vars(RatioStudy.of(values["value"][valued], values["actual"][valued])).items():
                figures |= dict(zip(ratio_columns(name), estimate, strict=True))
        return figures


def ratio_columns(name: str) -> list[str]:
    """Those that hold one figure of the ratio study, and its interval."""
    name = "median_ratio" if name == "median" else name
    return [name, f"{name}_low", f"{name}_high"]


def as_dates(days: np.ndarray) -> np.ndarray:
    return pd.to_datetime(np.floor(days), unit="D").to_numpy()
