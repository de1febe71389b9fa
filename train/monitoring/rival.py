"""A model against an earlier one: which errs less on the same sales, and where their values part most."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from train.appraisal.result import Appraisal
from train.evaluation.intervals import Estimate, smooth_estimate
from train.evaluation.score_tables import shown_error, value_scores
from train.model.model import Model, scaled_values
from train.rows.homes import Homes

CONFIDENCE = 0.95
EXPLAINED = 20
_LEAST_SALES = 10
_USUAL_HOMES = 30
_MOST_REASONS = 3
_LEAST_REASON = 0.1  # of the change
_EVERY_HOME = "every home"
_THE_REST = "the rest"


@dataclass(frozen=True)
class Said:
    """One model's reading of the listings, and its values."""

    model: Model
    homes: Homes
    appraisal: Appraisal
    trained_on: np.ndarray
    """The sales whose prices it learned."""

    def beside(self, prices: np.ndarray) -> pd.DataFrame:
        """As the score tables take them."""
        said = {name: getattr(self.appraisal, name) for name in ("value", "low", "high", "fsd", "grade", "flags")}
        return pd.DataFrame({"actual": prices} | said)


@dataclass(frozen=True)
class Contest:
    old: Model
    relative: bool
    scores: pd.DataFrame
    """For "new" and "old", on the sales that both value and neither trained on."""
    gaps: np.ndarray
    """For each of those, the size of the new model's error less the old one's: in logs, if errors are relative."""
    old_error: float
    changes: pd.DataFrame
    """The rows of changes.csv, the largest first."""

    @classmethod
    def of(cls, new: Said, old: Said, prices: np.ndarray) -> "Contest":
        """`prices` are NaN but for real sales."""
        relative = new.model.pipeline.scale.log and not (old.appraisal.value <= 0).any()
        both = ~np.isnan(new.appraisal.value - old.appraisal.value)
        fair = both & ~np.isnan(prices) & ~new.trained_on & ~old.trained_on
        tables = {"new": new.beside(prices)[fair], "old": old.beside(prices)[fair]}
        scores = pd.DataFrame({name: value_scores(each, relative=relative) for name, each in tables.items()}).T
        errors = [
            np.log(each.value / each.actual) if relative else each.value - each.actual for each in tables.values()
        ]
        new_sizes, old_sizes = (each.abs() for each in errors)
        changes = _changes(new, old, np.flatnonzero(both), relative)
        return cls(old.model, relative, scores, (new_sizes - old_sizes).to_numpy(), float(old_sizes.mean()), changes)

    def gap(self, confidence: float = CONFIDENCE) -> Estimate:
        """How much larger the new model's mean error is, as a share of the old one's, with a paired interval."""
        if len(self.gaps) < _LEAST_SALES or not self.old_error:
            return Estimate(np.nan)
        return smooth_estimate(self.gaps.mean() / self.old_error, self.gaps / self.old_error, confidence)

    @property
    def better(self) -> Literal["new", "old"] | None:
        if not self.gap().outside(0, 0):
            return None
        return "new" if self.gap().value < 0 else "old"

    @property
    def grades_changed(self) -> float:
        return float((self.changes.grade != self.changes.old_grade).mean())

    def summary(self) -> dict[str, Any]:
        return {
            "model": self.old.id,
            "sales": len(self.gaps),
            "better": self.better,
            "error_gap": self.gap()._asdict(),
            "scores": self.scores.to_dict("index"),
            "median_change": self.changes.change.abs().median(),
            "grades_changed": self.grades_changed,
        }


def _changes(new: Said, old: Said, rows: np.ndarray, relative: bool) -> pd.DataFrame:
    values, old_values = (each.appraisal.value[rows] for each in (new, old))
    table = pd.DataFrame(
        {
            "id": new.appraisal.ids.to_numpy()[rows],
            "old_value": old_values,
            "value": values,
            "change": values / old_values - 1 if relative else values - old_values,
            "old_grade": old.appraisal.grade[rows],
            "grade": new.appraisal.grade[rows],
            "reasons": "",
        },
        index=rows,
    )
    sizes = np.abs(np.log1p(table.change) if relative else table.change)
    table = table.loc[sizes.sort_values(ascending=False, kind="stable").index]
    largest = table.index[table.change != 0][:EXPLAINED].to_numpy()
    if len(largest) and new.model.pipeline.scale.log == old.model.pipeline.scale.log:
        usual = np.random.default_rng(0).permutation(rows)[:_USUAL_HOMES]
        table.loc[largest, "reasons"] = _reasons(new, old, largest, usual)
    return table.assign(old_model=old.model.id, model=new.model.id)


def _reasons(new: Said, old: Said, rows: np.ndarray, usual: np.ndarray) -> list[str]:
    """Each model measures its reasons from a typical home of its own. So both are measured from some usual homes."""
    asked = np.concatenate([rows, usual])
    groups = new.model.reasons.groups
    moves = _effects(new, asked, groups).sub(_effects(old, asked, groups), fill_value=0)  # homes x reasons
    scale = new.model.pipeline.scale
    totals = scale.spread * (scale.transform(new.appraisal.value[rows]) - scale.transform(old.appraisal.value[rows]))
    moves = moves[: len(rows)] - moves[len(rows) :].mean()
    moves[_EVERY_HOME] = totals - moves.sum(axis=1)

    def in_words(parts: pd.Series) -> str:
        largest = parts[parts.abs().nlargest(_MOST_REASONS).index]
        parts = pd.concat([largest, pd.Series({_THE_REST: parts.sum() - largest.sum()})])
        parts = parts[parts.abs() >= _LEAST_REASON * abs(parts.sum())]
        shown = np.expm1(parts) if scale.log else parts
        return "; ".join(f"{name} {'+' * (size > 0)}{shown_error(size, scale.log)}" for name, size in shown.items())

    return [in_words(parts) for _, parts in moves.iterrows()]


def _effects(said: Said, rows: np.ndarray, groups: dict[str, list[str]]) -> pd.DataFrame:
    """Homes x reasons, in logs or in the target's units, with its parts grouped so as far as it has them."""
    model = said.model
    scale = model.pipeline.scale
    reason_of = {part: reason for reason, parts in groups.items() for part in parts}
    own: dict[str, list[str]] = {}
    for part in model.reasons.parts:
        own.setdefault(reason_of.get(part, part), []).append(part)
    value = partial(scaled_values, model.pipeline, model.combiner)
    values = scale.transform(said.appraisal.value[rows])
    return replace(model.reasons, groups=own).effects(said.homes.take(rows), values, value) * scale.spread
