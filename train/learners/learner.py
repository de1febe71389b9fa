"""What every learner does. A new one is a file here, and a line in `registry.py`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from shared.errors import InputError, closest, first_line
from train.compute.scheduler import Scheduler
from train.config.schema import LearnerSettings
from train.features.step import Target
from train.features.views import PLAIN
from train.state import Saved

Result = TypeVar("Result")


@dataclass(frozen=True)
class Task:
    """All that one fit is given."""

    settings: LearnerSettings
    x: Any
    """The view that the learner asked for. Other learners share it, so it must not be changed."""
    target: Target
    residuals: np.ndarray
    """Of a ridge, out of fold."""
    seed: int
    scheduler: Scheduler


class Learner(Saved):
    """An instance is one fit."""

    seeded: ClassVar[bool] = False
    """Whether it has randomness, and so is fitted once for each seed."""
    cost: ClassVar[float] = 1
    """Its time for a row, beside the other learners'. The longest fits start first."""
    reserved: ClassVar[set[str]] = {"random_state", "n_jobs", "verbose", "warm_start"}
    """Parameters that the run sets itself."""

    @classmethod
    def view(cls, settings: LearnerSettings) -> str:
        """The name, in `features.views.VIEWS`, of the form in which it takes the features."""
        return "trees"

    @classmethod
    def parameter_names(cls) -> Collection[str]:
        raise NotImplementedError

    @classmethod
    def check(cls, settings: LearnerSettings) -> None:
        """Refuse, before any fit, params that cannot be right."""
        if settings.plain and cls.view(settings) != PLAIN:
            raise bad_params(settings, f"{settings.type} cannot be plain", "Only lightgbm can.")
        known = cls.parameter_names()
        for key in settings.params:
            if key in cls.reserved:
                raise bad_params(settings, f'"{key}" is set by the run', "Use seed, device or early_stopping instead.")
            if key not in known:
                raise bad_params(settings, f'{settings.type} has no parameter "{key}"', closest(key, known).strip())

    @classmethod
    def tuned(cls, task: Task) -> LearnerSettings:
        """The settings for the fits of every seed, after any trial on the training rows."""
        return task.settings

    @classmethod
    def fit(cls, task: Task) -> Self:
        raise NotImplementedError

    def predict(self, x: Any) -> np.ndarray:
        raise NotImplementedError

    def device_used(self) -> str:
        return "cpu"


def bad_params(settings: LearnerSettings, cause: str, remedy: str = "Check its params.") -> InputError:
    return InputError(f'Learner "{settings.name}": {cause}.', remedy)


def with_users_params(settings: LearnerSettings, fit: Callable[[], Result], control: Callable[[], object]) -> Result:
    """Call a library with params that only it can judge.

    A failure is theirs only if the `control`, a short fit to the same rows without them, succeeds.
    """
    try:
        return fit()
    except MemoryError:
        raise
    except Exception as error:
        control()
        raise bad_params(settings, first_line(error)) from error
