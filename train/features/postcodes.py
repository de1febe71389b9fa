"""The wider areas that a postcode lies in, so that one with few sales borrows from them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from shared.tables.names import hints_at
from train.features.step import UnsupervisedStep
from train.rows.homes import Homes

_MOST_CUT = 4
_LEAST_MERGING = 0.8  # a cut must leave at most this share of the areas that the one before it left


class Postcodes(UnsupervisedStep, tag="postcodes"):
    switch = "postcode_areas"
    digits_: dict[str, int]
    cuts_: dict[str, list[int]]
    """For each postcode column, how many characters to drop for each wider area."""

    @property
    def active(self) -> bool:
        return any(self.cuts_.values())

    def fit(self, homes: Homes) -> None:
        self.digits_ = {}
        self.cuts_ = {}
        cuts = range(1, _MOST_CUT + 1)
        for name in filter(lambda name: hints_at(name, "postcode"), homes.categories):
            codes = [code for code in pd.unique(homes.categories[name]) if code]
            self.digits_[name] = max((len(code) for code in codes if code.isdigit()), default=0)
            sizes = [len(codes), *(len(set(self._wider(name, codes, cut))) for cut in cuts)]
            self.cuts_[name] = [cut for cut in cuts if 1 < sizes[cut] < _LEAST_MERGING * sizes[cut - 1]]

    def transform(self, homes: Homes) -> Homes:
        areas = {}
        for name, cuts in self.cuts_.items():
            rows, codes = pd.factorize(homes.categories[name])
            for cut in cuts:
                areas[f"({name} less {cut})"] = np.array(self._wider(name, list(codes), cut), dtype=object)[rows]
        return replace(homes, categories=homes.categories | areas)

    def _wider(self, name: str, codes: list[str], cut: int) -> list[str]:
        """Codes less their last characters, after restoring lost zeros and dropping a ZIP+4 ending."""
        tidy = [re.sub(r"(?<=^\d{5})-\d{4}$| ", "", code) for code in codes]
        padded = [code.zfill(self.digits_[name]) if code.isdigit() else code for code in tidy]
        return [code[:-cut] + "*" * cut if code else "" for code in padded]
