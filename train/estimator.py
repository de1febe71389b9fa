"""Homeworth as a scikit-learn estimator, on DataFrames. It calls the same functions as the commands."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from shared.errors import some
from shared.tables.layout import name_key
from train import job
from train.model.folder import read_model
from train.valuation import Valuation, predict


class HomeworthRegressor(RegressorMixin, BaseEstimator):
    """`config` is a preset, a YAML file or a dict; `roles` maps columns to roles; `store` adds photos and text."""

    def __init__(
        self,
        config: str | Path | Mapping[str, Any] | None = None,
        roles: Mapping[str, str] | None = None,
        store: str | Path | None = None,
    ) -> None:
        self.config = config
        self.roles = roles
        self.store = store

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        check_consistent_length(X, y)
        table = _frame(X)
        target = str(getattr(y, "name", None) or "target")
        while name_key(target) in map(name_key, table.columns):  # that column then shows up as a giveaway
            target += " (target)"
        self.outcome_ = job.train(
            listings=table.assign(**{target: np.asarray(y).ravel()}),
            roles={**(self.roles or {}), target: "target"},
            config=self.config,
            store=self.store,
            use_store=self.store is not None,
            out=None,
        )
        self.model_ = self.outcome_.model
        return self

    def appraise(self, X: pd.DataFrame, **options: Any) -> Valuation:
        """Values with ranges and flags. Takes the options of `train.valuation.predict`, such as `comps`."""
        check_is_fitted(self)
        return predict(self.model_, _frame(X), store=self.store or self.model_.store, **options)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """A figure for every row, as scikit-learn's scorers need. It warns of those that `appraise` would not give."""
        appraisal = self.appraise(X).appraisal
        refused = np.flatnonzero(np.isnan(appraisal.value))
        if len(refused):
            why = some(dict.fromkeys(appraisal.flags[refused]))
            warnings.warn(f"The figures for rows {some(refused)} are guesses, not values: {why}.", stacklevel=2)
        return appraisal.guess

    def predict_interval(self, X: pd.DataFrame, coverage: float | None = None) -> np.ndarray:
        """A low and a high value for each row."""
        appraisal = self.appraise(X, coverage=coverage).appraisal
        return np.column_stack([appraisal.low, appraisal.high])

    def save(self, folder: str | Path) -> None:
        """Write the model folder that `python -m train` would."""
        check_is_fitted(
            self, "outcome_", msg="Only a fitted %(name)s can be saved; to keep a loaded one, copy its folder."
        )
        job.save(self.outcome_, Path(folder))

    @classmethod
    def load(cls, folder: str | Path, store: str | Path | None = None) -> Self:
        model = read_model(folder)
        estimator = cls(config=Path(folder) / "config.yaml", store=store or (model.store if model.encoders else None))
        estimator.model_ = model
        return estimator


def _frame(table: Any) -> pd.DataFrame:
    return pd.DataFrame(table).rename(columns=str)
