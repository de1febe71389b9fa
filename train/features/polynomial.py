"""Products and powers of the numbers most related to the target."""

from itertools import combinations_with_replacement

import numpy as np

from train.config.schema import PolynomialSettings
from train.features.step import Step, Target
from train.rows.homes import Homes


class Polynomial(Step, tag="polynomial"):
    switch = "polynomial.enabled"
    settings: PolynomialSettings
    moments_: dict[str, list[float]]
    """Each number's mean and standard deviation."""
    terms_: list[list[str]]

    def __init__(self, settings: PolynomialSettings) -> None:
        self.settings = settings

    def fit_transform(self, homes: Homes, target: Target) -> Homes:
        self.moments_ = {name: [values.mean(), values.std()] for name, values in homes.numbers.items() if values.std()}
        strength = {name: abs(self._standard(homes, name) @ (target.y - target.y.mean())) for name in self.moments_}
        strongest = sorted(strength, key=lambda name: -strength[name])[: self.settings.columns]
        degrees = range(2, self.settings.degree + 1)
        self.terms_ = [list(term) for degree in degrees for term in combinations_with_replacement(strongest, degree)]
        return self.transform(homes)

    def transform(self, homes: Homes) -> Homes:
        products = {f"({' x '.join(term)})": [self._standard(homes, name) for name in term] for term in self.terms_}
        return homes.with_numbers({name: np.prod(factors, axis=0) for name, factors in products.items()})

    def _standard(self, homes: Homes, name: str) -> np.ndarray:
        mean, spread = self.moments_[name]
        return np.clip((homes.numbers[name] - mean) / spread, -10, 10)
