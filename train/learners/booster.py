"""What LightGBM, CatBoost and XGBoost have in common: early stopping, bagging over seeds, and a GPU."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from train.compute.scheduler import Workers
from train.features.baseline import baseline_errors
from train.features.step import Lesson
from train.features.wild_targets import robust_spread
from train.homes import Homes
from train.learners.learner import Learner, tree_inputs
from train.state import SavedByLibrary

_DEFAULT_ROUNDS = 1_000
_LEAST_ROWS_TO_STOP_ON = 30


@dataclass(frozen=True)
class Fit:
    """One call to a library."""

    x: Any
    y: np.ndarray
    params: dict[str, Any]
    rounds: int
    seed: int
    threads: int
    gpu: bool = False
    watched: tuple[Any, np.ndarray] | None = None
    """Rows to stop early on."""
    patience: int | None = None


class Boosted(SavedByLibrary):
    """One library's fitted model."""

    def __init__(self, model: Any, rounds: int = 0) -> None:
        self.model = model
        self.rounds = rounds
        """The best number, when it stopped early."""

    @classmethod
    def fit(cls, fit: Fit) -> "Boosted":
        raise NotImplementedError

    def predict(self, x: Any) -> np.ndarray:
        raise NotImplementedError


class Booster(Learner):
    library: ClassVar[type[Boosted]]
    rounds_names: ClassVar[set[str]]

    def inputs(self, homes: Homes) -> Any:
        return tree_inputs(homes)

    def huber_params(self, bend: float) -> dict[str, Any]:
        """The library's words for a loss that is squared up to `bend` and linear beyond."""
        raise NotImplementedError

    def fit(self, homes: Homes, lesson: Lesson, seeds: list[int], workers: Workers) -> None:
        given = self.settings.params
        rounds = int(next((given[key] for key in given if key in self.rounds_names), _DEFAULT_ROUNDS))
        params = {key: value for key, value in given.items() if key not in self.rounds_names}
        if self.settings.huber:
            params = (
                self.huber_params(self.settings.huber * max(robust_spread(baseline_errors(homes, lesson)), 1e-3))
                | params
            )
        whole = Fit(self.inputs(homes), lesson.y, params, rounds, seeds[0], workers.threads)

        def run(fit: Fit) -> tuple[Boosted, str]:
            return workers.on_best_device(self.settings.type, lambda gpu: self.library.fit(replace(fit, gpu=gpu)))

        watched = lesson.folds == 0
        if self.settings.early_stopping and min(watched.sum(), (~watched).sum()) >= _LEAST_ROWS_TO_STOP_ON:
            # The rows stopped on are training rows, and rejoin the others for the real fits.
            part, rest = ((self.inputs(homes.take(rows)), lesson.y[rows]) for rows in (~watched, watched))
            trial = replace(whole, x=part[0], y=part[1], watched=rest, patience=self.settings.early_stopping)
            best = workers.run(lambda: run(trial))[0].rounds
            whole = replace(
                whole, rounds=min(rounds, max(round(best / (~watched).mean()), self.settings.early_stopping))
            )
        fitted = workers.map(run, [replace(whole, seed=seed) for seed in seeds])
        self.rounds_ = whole.rounds
        self.models_ = [model for model, _ in fitted]
        self.devices_ = sorted({device for _, device in fitted})

    def predict(self, homes: Homes) -> np.ndarray:
        x = self.inputs(homes)
        return np.mean([model.predict(x) for model in self.models_], axis=0, dtype=float)

    def devices(self) -> list[str]:
        return self.devices_
