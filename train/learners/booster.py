"""What LightGBM, CatBoost and XGBoost have in common: early stopping, a robust loss, and a GPU."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from train.config.schema import LearnerSettings
from train.learners.learner import Learner, Task, bad_params, with_users_params
from train.numerics.metrics import robust_spread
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


@dataclass
class Booster(Learner):
    model: Boosted
    device: str

    seeded = True
    cost = 2
    library: ClassVar[type[Boosted]]
    rounds_names: ClassVar[set[str]]

    @classmethod
    def huber_params(cls, bend: float) -> dict[str, Any]:
        """The library's words for a loss that is squared up to `bend` and linear beyond."""
        raise NotImplementedError

    @classmethod
    def check(cls, settings: LearnerSettings) -> None:
        super().check(settings)
        for key in cls.rounds_names & settings.params.keys():
            if not isinstance(settings.params[key], int | float):
                raise bad_params(settings, f"{key} must be a number")

    @classmethod
    def tuned(cls, task: Task) -> LearnerSettings:
        """Sets the rounds by early stopping. The rows stopped on rejoin the others for the real fits."""
        settings = task.settings
        watched = task.target.folds == 0
        if not settings.early_stopping or min(watched.sum(), (~watched).sum()) < _LEAST_ROWS_TO_STOP_ON:
            return settings
        whole = cls._call(task)
        trial = replace(
            whole,
            x=whole.x[~watched],
            y=whole.y[~watched],
            watched=(whole.x[watched], whole.y[watched]),
            patience=settings.early_stopping,
        )
        best = cls._run(task, trial).model.rounds
        rounds = min(whole.rounds, max(round(best / (~watched).mean()), settings.early_stopping))
        params = {key: value for key, value in settings.params.items() if key not in cls.rounds_names}
        return settings.model_copy(update={"params": params | {"n_estimators": rounds}})

    @classmethod
    def fit(cls, task: Task) -> Self:
        return cls._run(task, cls._call(task))

    def predict(self, x: Any) -> np.ndarray:
        return self.model.predict(x)

    def device_used(self) -> str:
        return self.device

    @classmethod
    def _call(cls, task: Task) -> Fit:
        given = task.settings.params
        rounds = int(next((given[key] for key in given if key in cls.rounds_names), _DEFAULT_ROUNDS))
        params = {key: value for key, value in given.items() if key not in cls.rounds_names}
        if task.settings.huber:
            typical_error = max(robust_spread(task.residuals), 1e-3)
            params = cls.huber_params(task.settings.huber * typical_error) | params
        return Fit(task.x, task.target.y, params, rounds, task.seed, task.scheduler.threads)

    @classmethod
    def _run(cls, task: Task, fit: Fit) -> Self:
        def on_best_device() -> tuple[Boosted, str]:
            return task.scheduler.on_best_device(task.settings.type, lambda gpu: cls.library.fit(replace(fit, gpu=gpu)))

        def control() -> Boosted:
            return cls.library.fit(replace(fit, params={}, rounds=1))

        return cls(*with_users_params(task.settings, on_best_device, control))
