"""The wider areas that a postcode lies in, so that one with few sales borrows from them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from shared.tables.layout import name_key
from shared.tables.roles import POSTCODE
from train.features.step import Lesson, Step
from train.homes import Homes


class Postcodes(Step):
    def fit(self, homes: Homes, lesson: Lesson) -> None:
        self.digits_, self.cuts_ = {}, {}
        for name in filter(lambda name: POSTCODE.search(name_key(name)), homes.categories):
            codes = [code for code in pd.unique(homes.categories[name]) if code]
            self.digits_[name] = max((len(code) for code in codes if code.isdigit()), default=0)
            sizes = [len(codes), *(len(set(self._wider(name, codes, cut))) for cut in range(1, 5))]
            self.cuts_[name] = [cut for cut in range(1, 5) if 1 < sizes[cut] < 0.8 * sizes[cut - 1]]

    def transform(self, homes: Homes) -> Homes:
        areas = {}
        for name, cuts in self.cuts_.items():
            rows, codes = pd.factorize(homes.categories[name])
            for cut in cuts:
                areas[f"({name} less {cut})"] = np.array(self._wider(name, list(codes), cut), dtype=object)[rows]
        return replace(homes, categories=homes.categories | areas)

    def switch(self) -> str | None:
        return "postcode_areas" if any(self.cuts_.values()) else None

    def _wider(self, name: str, codes: list[str], cut: int) -> list[str]:
        """Codes less their last characters, after restoring lost zeros and dropping a ZIP+4 ending."""
        tidy = (re.sub(r"(?<=^\d{5})-\d{4}$| ", "", code) for code in codes)
        return [
            (code.zfill(self.digits_[name]) if code.isdigit() else code)[:-cut] + "*" * cut if code else ""
            for code in tidy
        ]
