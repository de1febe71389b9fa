"""What every feature step does."""

from dataclasses import dataclass

import numpy as np

from train.homes import Homes
from train.state import Saved


@dataclass(frozen=True)
class Lesson:
    """What a step may learn from, besides the training rows themselves."""

    y: np.ndarray
    """The target on the learners' scale."""
    folds: np.ndarray
    """A split of the training rows by home, for anything that must be out of fold."""


class Step(Saved):
    def fit(self, homes: Homes, lesson: Lesson) -> None:
        """Learn the attributes that end in `_`."""

    def transform(self, homes: Homes) -> Homes:
        raise NotImplementedError

    def fit_transform(self, homes: Homes, lesson: Lesson) -> Homes:
        """A step that uses the target overrides this, so that no training row is shown its own."""
        self.fit(homes, lesson)
        return self.transform(homes)

    def revise(self, homes: Homes, lesson: Lesson) -> Lesson:
        """The lesson for the steps and learners that follow, given what `fit_transform` returned."""
        return lesson

    def notes(self) -> list[str]:
        """What it decided, for the summary."""
        return []

    def switch(self) -> str | None:
        """The key under `features` that turns it off, if it has one and made any feature."""
        return None
