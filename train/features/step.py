"""What every feature step does. A new one is a file here, and a line in `feature_set.py`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from train.rows.homes import Homes
from train.state import Saved


@dataclass(frozen=True)
class Target:
    """What a step or a learner may learn from, besides the training rows themselves."""

    y: np.ndarray
    """On the learners' scale."""
    folds: np.ndarray
    """A split of the training rows by home, for anything that must be out of fold."""


class Step(Saved):
    """Its constructor only stores settings, and what it learns ends in `_`."""

    switch: ClassVar[str | None] = None
    """The key under `features` that turns it off, if it has one."""

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        """Learn from the training rows, and give their features. No row may be shown its own target."""
        raise NotImplementedError

    def transform(self, homes: Homes) -> Homes:
        raise NotImplementedError

    def adjusted(self, homes: Homes, target: Target) -> Target:
        """The target for the steps and learners that follow, given what `fit_transform` returned."""
        return target

    @property
    def active(self) -> bool:
        """Whether it found anything to do. One that did not is dropped from the pipeline."""
        return True

    def notes(self) -> list[str]:
        """What it decided, for the summary."""
        return []


class UnsupervisedStep(Step):
    """A step that never sees the target, and so treats training rows as it does any others."""

    def fit(self, homes: Homes) -> None:
        raise NotImplementedError

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        self.fit(homes)
        return self.transform(homes)
