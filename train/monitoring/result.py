"""What monitoring found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from train.evaluation.scorecard import Scorecard
from train.model.folder import provenance
from train.model.model import Model
from train.monitoring.drift import Drift
from train.monitoring.rival import Contest


@dataclass(frozen=True)
class Monitoring:
    model: Model
    tables: list[str]
    values: pd.DataFrame
    """The rows of values.csv, one for each row of the tables, with the id as `id`."""
    id_column: str
    alerts: list[str]
    notes: list[str]
    scorecard: Scorecard | None
    """Of the sales that the model did not train on; None if there are none."""
    trained_on: Scorecard | None
    promised: Scorecard | None
    """Of validation, in the same tables."""
    drifts: list[Drift]
    drifted: list[str]
    """The inputs among them that raised an alert."""
    contest: Contest | None
    review: pd.DataFrame
    """The rows of review.csv."""

    @property
    def drift(self) -> pd.DataFrame:
        """The rows of drift.csv."""
        return pd.DataFrame([each.figures() | {"alert": each.name in self.drifted} for each in self.drifts])

    def metrics(self) -> dict[str, Any]:
        """What metrics.json holds."""
        return {
            "alerts": self.alerts,
            "notes": self.notes,
            "model": provenance(self.model),
            "tables": self.tables,
            "listings": len(self.values),
            "hit_rate": self.values["value"].notna().mean(),
            "sales": self.scorecard.summary() if self.scorecard else None,
            "promised": self.promised.overall if self.promised else None,
            "trained_on": self.trained_on.overall if self.trained_on else None,
            "drift": self.drift.to_dict("records"),
            "against": self.contest.summary() if self.contest else None,
        }
