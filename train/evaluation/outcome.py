"""What a training run found, as data and as the lines that the command prints."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from shared.cli.output import aligned
from shared.errors import count
from train.cleaning.dataset import Dataset
from train.config.schema import Config
from train.evaluation.ablation import Contribution
from train.model.model import Appraisal, Model

Scores = dict[str, dict[str, float]]
HEADINGS = {"rmsle": "RMSLE", "rmse": "RMSE", "mae": "MAE", "r2": "R2", "mdape": "MdAPE", "ppe10": "PPE10"}


@dataclass(frozen=True)
class Outcome:
    model: Model
    config: Config
    data: Dataset
    scheme: str
    scores: Scores
    """Out of sample, for each learner and for "final"."""
    holdout_scores: Scores | None
    combiner: str
    weights: dict[str, float]
    contributions: list[Contribution]
    oof: pd.DataFrame
    oof_rows: np.ndarray
    covered: np.ndarray
    """1 for those of them inside a range that other rows calibrated, 0 for those outside, NaN for those untested."""
    appraisal: Appraisal | None
    """Of the rows without a target and those held out."""

    @property
    def predictions(self) -> pd.DataFrame | None:
        return self.appraisal.table(self.model.target) if self.appraisal else None

    def notes(self) -> list[str]:
        notes = [note for step in self.model.pipeline.steps for note in step.notes()]
        if not self.model.pipeline.learned_:
            notes.append(f"Nothing explained {self.model.target}, so every home gets the average as its value.")
        return notes

    def metrics(self) -> dict[str, Any]:
        metrics = {
            "metric": self.config.target.metric,
            "validation": self.scheme,
            "scores": self.scores,
            "holdout": self.holdout_scores,
            "combiner": {"type": self.combiner, "weights": self.weights},
            "notes": self.notes(),
            "ablation": [asdict(contribution) for contribution in self.contributions],
        }
        return {key: value for key, value in metrics.items() if value}

    def lines(self, folder: object) -> list[str]:
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in self.weights.items())
        lines = [*self.notes(), "", f"Out of sample, on {count(len(self.oof), 'row')}:", _table(self.scores)]
        how = "correcting the learners' mean" if self.combiner == "mlp" else f"with weights {weights}"
        lines.append(f"Combiner: {self.combiner}, {how}.")
        if self.holdout_scores:
            lines += ["", "Held out:", _table(self.holdout_scores)]
        if self.contributions:
            rows = [[each.part, f"{each.adds:+,.4f}", f"{each.spread:,.4f}"] for each in self.contributions]
            title = f"What each part adds, as how much worse {HEADINGS[self.config.target.metric]} is without it:"
            lines += ["", title, aligned([["", "adds", "spread over folds"], *rows])]
        flags = self.appraisal.notes() if self.appraisal else []
        valued = f", with {count(len(self.appraisal.ids), 'listing')} in predictions.csv" if self.appraisal else ""
        return [*lines, "", *flags, f"The model is in {folder}{valued}. Open its report.html to see more."]


def shown_score(metric: str, value: float) -> str:
    decimals = 0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 4
    return f"{value:.1%}" if metric in ("mdape", "ppe10") else f"{value:,.{decimals}f}"


def _table(scores: Scores) -> str:
    rows = [[name, *(shown_score(*pair) for pair in row.items())] for name, row in scores.items()]
    return aligned([["", *(HEADINGS[metric] for metric in scores["final"])], *rows])
