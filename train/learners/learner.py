"""What every learner does."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shared.errors import InputError, closest
from train.compute.scheduler import Workers
from train.config import schema as config
from train.features.step import Lesson
from train.homes import Homes
from train.state import Saved


@dataclass
class Learner(Saved):
    settings: config.Learner

    reserved: ClassVar[set[str]] = {"random_state", "n_jobs", "verbose", "warm_start"}
    """Parameters that the run sets itself."""

    def parameter_names(self) -> Collection[str]:
        raise NotImplementedError

    def fit(self, homes: Homes, lesson: Lesson, seeds: list[int], workers: Workers) -> None:
        """Learn the attributes that end in `_`, doing the work on `workers`."""
        raise NotImplementedError

    def predict(self, homes: Homes) -> np.ndarray:
        raise NotImplementedError

    def devices(self) -> list[str]:
        return ["cpu"]

    def check_settings(self) -> None:
        where, known = f'Learner "{self.settings.name}"', self.parameter_names()
        for key in self.settings.params:
            if key in self.reserved:
                raise InputError(f'{where}: "{key}" is set by the run. Use seed, device or early_stopping instead.')
            if key not in known:
                raise InputError(f'{where}: {self.settings.type} has no parameter "{key}".{closest(key, known)}')


def tree_inputs(homes: Homes) -> np.ndarray:
    """Numbers and signals. A category that has no target encoding goes in as its level number."""
    levels = {name: codes for name, codes in homes.categories.items() if f"level of {name}" not in homes.signals}
    arrays = homes.numbers | {f"signal {name}": values for name, values in homes.signals.items()} | levels
    return np.nan_to_num(homes.matrix(arrays or {"": np.zeros(len(homes))}, np.float32), copy=False)
