"""What an appraiser would work out from the columns: total area, age, baths, and quality words as ranks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shared.errors import InputError, closest
from shared.tables.layout import name_key
from shared.tables.roles import find_column
from train.config import schema as config
from train.features.dates import years
from train.features.step import Lesson, Step
from train.homes import Arrays, Homes

# Each meaning's usual names, as in Ames (Kaggle's and De Cock's), RESO, Redfin and county rolls.
MEANINGS = {
    "basement_area": "TotalBsmtSF BelowGradeFinishedArea sqft_basement basement_area",
    "first_floor_area": "1stFlrSF FirstFlrSF first_floor_area",
    "second_floor_area": "2ndFlrSF SecondFlrSF second_floor_area",
    "above_ground_area": "GrLivArea AboveGradeFinishedArea sqft_above",
    "living_area": "LivingArea SquareFeet sqft_living sqft total_sqft tot_sf floor_area floor_area_sqm",
    "quality": "OverallQual overall_quality quality grade bldg_grade building_grade",
    "year_built": "YearBuilt yr_built built_year year_of_construction",
    "year_remodelled": "YearRemodAdd YearRemod/Add yr_renovated year_renovated year_remodeled YearBuiltEffective",
    "year_sold": "YrSold year_sold sale_year",
    "month_sold": "MoSold month_sold sale_month",
    "full_baths": "FullBath BathroomsFull full_baths",
    "three_quarter_baths": "BathroomsThreeQuarter",
    "half_baths": "HalfBath BathroomsHalf half_baths",
    "basement_full_baths": "BsmtFullBath",
    "basement_half_baths": "BsmtHalfBath",
}
_BATHS = {
    "full_baths": 1,
    "three_quarter_baths": 0.75,
    "half_baths": 0.5,
    "basement_full_baths": 1,
    "basement_half_baths": 0.5,
}
_RANKS = {"": 0, "very poor": 0.5, "po": 1, "poor": 1, "fa": 2, "fair": 2, "below average": 2.5, "ta": 3, "typical": 3}
_RANKS |= {"average": 3, "above average": 3.5, "gd": 4, "good": 4, "very good": 4.5, "ex": 5, "excellent": 5}


def recognise(columns: Iterable[str], mapped: Mapping[str, str]) -> dict[str, str]:
    """The numeric column that has each meaning."""
    by_key = {name_key(name): name for name in columns}
    found = {}
    for meaning, names in MEANINGS.items():
        if column := next(filter(None, (by_key.get(name_key(name)) for name in [meaning, *names.split()])), None):
            found[meaning] = column
    for meaning, name in mapped.items():
        if meaning not in MEANINGS:
            raise InputError(f'features.domain.columns has no key "{meaning}".{closest(meaning, MEANINGS)}')
        found[meaning] = find_column(name, by_key.values(), "The model's input", f"features.domain.columns.{meaning}")
    return found


def sale_time_columns(columns: Iterable[str], mapped: Mapping[str, str]) -> list[str]:
    """The year and month of sale, which a home that has not sold may lack."""
    return [name for meaning, name in recognise(columns, mapped).items() if meaning in ("year_sold", "month_sold")]


@dataclass
class SaleYear(Step):
    """Where the year of sale is a column, a home without one is valued in the latest training year and month."""

    mapped: dict[str, str]

    def fit(self, homes: Homes, lesson: Lesson) -> None:
        found = recognise(homes.numbers, self.mapped)
        names = [found[meaning] for meaning in ("year_sold", "month_sold") if meaning in found and "year_sold" in found]
        sold = pd.DataFrame({name: homes.numbers[name] for name in names}).dropna()
        self.latest_ = sold.sort_values(names).iloc[-1].to_dict() if len(sold) else {}

    def transform(self, homes: Homes) -> Homes:
        return homes.with_numbers(
            {name: np.nan_to_num(homes.numbers[name], nan=last) for name, last in self.latest_.items()}
        )


@dataclass
class Domain(Step):
    settings: config.Domain

    def fit(self, homes: Homes, lesson: Lesson) -> None:
        self.found_ = recognise(homes.numbers, self.settings.columns)
        levels = {name: set(labels.tolist()) for name, labels in homes.categories.items()}
        self.ranked_ = [name for name, seen in levels.items() if seen <= _RANKS.keys() and len(seen - {""}) > 1]
        self.none_is_lowest_ = [name for name in self.ranked_ if "" in levels[name]]
        self.dated_ = not np.isnan(homes.days).all()

    def transform(self, homes: Homes) -> Homes:
        ranks = {name: self._ranks(name, homes.categories[name]) for name in self.ranked_}
        known = {meaning: homes.numbers[name] for meaning, name in self.found_.items()}
        if "quality" not in known and (worded := recognise(ranks, {}).get("quality")):
            known["quality"] = ranks[worded]
        if self.dated_:
            known["year_sold"] = np.floor(years(homes.days + 0.75))
        made = {f"rank of {name}": values for name, values in ranks.items()} | _derived(known)
        return homes.with_numbers({f"({name})": values for name, values in made.items()})

    def _ranks(self, name: str, labels: np.ndarray) -> np.ndarray:
        ranks = _RANKS if name in self.none_is_lowest_ else _RANKS | {"": np.nan}
        return np.array([ranks.get(label, np.nan) for label in labels.tolist()], dtype=float)

    def switch(self) -> str | None:
        return "domain.enabled" if self.found_ or self.ranked_ else None


def _derived(known: Arrays) -> Arrays:
    def or_none(meaning: str) -> np.ndarray:
        return np.nan_to_num(known.get(meaning, np.zeros(1)))

    made = {}
    if "first_floor_area" in known:
        made["total area"] = or_none("basement_area") + known["first_floor_area"] + or_none("second_floor_area")
    elif "above_ground_area" in known and "living_area" not in known:
        made["total area"] = or_none("basement_area") + known["above_ground_area"]
    area = made.get("total area", known.get("living_area"))
    if area is not None and "quality" in known:
        made["quality x total area"] = known["quality"] * area
    built, remodelled = (np.where(or_none(m) > 1000, or_none(m), np.nan) for m in ("year_built", "year_remodelled"))
    if "year_sold" in known and "year_built" in known:
        made["age at sale"] = np.maximum(known["year_sold"] - built, 0)
    if "year_sold" in known and "year_remodelled" in known:
        # Never remodelled, or only after this sale, counts from when it was built.
        made["years since remodel"] = np.maximum(
            known["year_sold"] - np.where(remodelled <= known["year_sold"], remodelled, built), 0
        )
    if "full_baths" in known and len(known.keys() & _BATHS.keys()) > 1:
        made["total baths"] = known["full_baths"] + sum(w * or_none(m) for m, w in _BATHS.items() if m != "full_baths")
    return made
