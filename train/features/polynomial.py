"""Products and powers of the numbers most related to the target."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from train.config import schema as config
from train.features.step import Lesson, Step
from train.homes import Homes


@dataclass
class Polynomial(Step):
    settings: config.Polynomial

    def fit(self, homes: Homes, lesson: Lesson) -> None:
        self.moments_ = {name: [values.mean(), values.std()] for name, values in homes.numbers.items() if values.std()}
        strength = {name: abs(self._standard(homes, name) @ (lesson.y - lesson.y.mean())) for name in self.moments_}
        strongest = sorted(strength, key=lambda name: -strength[name])[: self.settings.columns]
        degrees = range(2, self.settings.degree + 1)
        self.terms_ = [list(term) for degree in degrees for term in combinations_with_replacement(strongest, degree)]

    def transform(self, homes: Homes) -> Homes:
        products = {f"({' x '.join(term)})": [self._standard(homes, name) for name in term] for term in self.terms_}
        return homes.with_numbers({name: np.prod(factors, axis=0) for name, factors in products.items()})

    def _standard(self, homes: Homes, name: str) -> np.ndarray:
        mean, spread = self.moments_[name]
        return np.clip((homes.numbers[name] - mean) / spread, -10, 10)

    def switch(self) -> str | None:
        return "polynomial.enabled"
