"""What a training run found."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from train.appraisal.result import Appraisal
from train.cleaning.dataset import Dataset
from train.config.schema import Config
from train.evaluation.ablation import Contribution
from train.evaluation.media_highlights import Highlights
from train.evaluation.model_tests import held_out_values, sales_to_review, scorecards, usual_effects
from train.evaluation.price_index import market_note
from train.evaluation.scorecard import Scorecard
from train.model.folder import provenance
from train.model.model import Model
from train.model.output_columns import values_table

Scores = dict[str, dict[str, float]]
"""For each learner and for "final", each metric."""


@dataclass(frozen=True)
class OutOfFold:
    """The final model's out-of-sample values. Each array has an entry for every row that was scored."""

    rows: np.ndarray
    """Among those of the tables."""
    actual: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray
    covered: np.ndarray
    """1 inside a range that other rows calibrated, 0 outside it, and NaN where there was none."""


@dataclass(frozen=True)
class Outcome:
    model: Model
    config: Config
    data: Dataset
    scheme: str
    scores: Scores
    holdout_scores: Scores | None
    combiner: str
    contributions: list[Contribution]
    columns_alone: dict[str, float] | None
    """The final scores without photos and text, if it uses any."""
    out_of_fold: OutOfFold
    appraisal: Appraisal | None
    """Of the rows without a target and those held out."""
    groups: pd.DataFrame | None = None
    """For each row of the tables, the groups between which fairness is tested."""

    @cached_property
    def scorecards(self) -> dict[str, Scorecard]:
        """Under "validation" and, if there is one, "holdout"."""
        groups = self.data.listings.cells[[]] if self.groups is None else self.groups
        return scorecards(self.model, self.data, self.out_of_fold.rows, self._held_out, groups)

    @cached_property
    def review(self) -> pd.DataFrame:
        """The rows of review.csv."""
        validated = pd.Series(self.out_of_fold.predicted, self.out_of_fold.rows)
        return sales_to_review(self.model, self.data, self.config, pd.concat([validated, self._held_out["value"]]))

    @cached_property
    def usual_effects(self) -> list[tuple[str, float, float]]:
        return usual_effects(self.model, self.data)

    @cached_property
    def highlights(self) -> Highlights:
        return Highlights.of(self.model, self.data)

    def read_photos_now(self) -> None:
        """What values homes again must be found while their store is open."""
        _ = self.review, self.usual_effects, self.highlights

    @cached_property
    def _held_out(self) -> pd.DataFrame:
        return held_out_values(self.model, self.data, self.config, self.appraisal)

    @property
    def weights(self) -> dict[str, float]:
        names = [bag.name for bag in self.model.pipeline.learners]
        return dict(zip(names, self.model.combiner.weights_.tolist(), strict=True))

    @property
    def oof(self) -> pd.DataFrame:
        """The rows of oof.csv."""
        found = self.out_of_fold
        ids = self.data.subjects.ids
        table = pd.DataFrame({"actual": found.actual, "predicted": found.predicted, "fold": found.fold})
        table.insert(0, ids.name, ids.to_numpy(dtype=object)[found.rows], allow_duplicates=True)
        return table

    @property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of predictions.csv."""
        return values_table(self.appraisal, self.model.target) if self.appraisal else None

    def notes(self) -> list[str]:
        pipeline = self.model.pipeline
        notes = [note for step in pipeline.features.steps for note in step.notes()]
        notes += filter(None, [market_note(self.model)])
        if not pipeline.learners[0].fits:
            notes.append(f"Nothing explained {self.model.target}, so every home gets the average as its value.")
        return notes

    def metrics(self) -> dict[str, Any]:
        metrics = {
            "model": provenance(self.model),
            "metric": self.config.target.metric,
            "validation": self.scheme,
            "scores": self.scores,
            "columns_alone": self.columns_alone,
            "holdout": self.holdout_scores,
            "tests": {name: card.summary() for name, card in self.scorecards.items()},
            "combiner": {"type": self.combiner, "weights": self.weights},
            "notes": self.notes(),
            "ablation": [asdict(contribution) for contribution in self.contributions],
        }
        return {key: value for key, value in metrics.items() if value}
