"""What an appraiser would work out from the columns: total area, age, baths, and quality words as ranks."""

import numpy as np

from train.data.meanings import recognise
from train.features.sale_time import years
from train.features.step import UnsupervisedStep
from train.rows.homes import Arrays, Homes

_BATHS = {
    "full_baths": 1,
    "three_quarter_baths": 0.75,
    "half_baths": 0.5,
    "basement_full_baths": 1,
    "basement_half_baths": 0.5,
}
_RANKS = {"": 0, "very poor": 0.5, "po": 1, "poor": 1, "fa": 2, "fair": 2, "below average": 2.5, "ta": 3, "typical": 3}
_RANKS |= {"average": 3, "above average": 3.5, "gd": 4, "good": 4, "very good": 4.5, "ex": 5, "excellent": 5}
AGES = ("(age at sale)", "(years since remodel)")
_EARLIEST_YEAR = 1000  # below it, a cell says "never"


class Domain(UnsupervisedStep, tag="domain"):
    switch = "domain.enabled"
    meanings: dict[str, str]
    found_: dict[str, str]
    """The column that has each meaning."""
    ranked_: list[str]
    """The categories that are made of quality words."""
    none_is_lowest_: list[str]
    dated_: bool
    last_year_: float | None
    """Ages stop there, as the sale date does. A linear model may have set the two against each other."""

    def __init__(self, meanings: dict[str, str]) -> None:
        self.meanings = meanings

    @property
    def active(self) -> bool:
        return bool(self.found_ or self.ranked_)

    def fit(self, homes: Homes) -> None:
        self.found_ = recognise(homes.numbers, self.meanings)
        levels = {name: set(labels.tolist()) for name, labels in homes.categories.items()}
        self.ranked_ = [name for name, seen in levels.items() if seen <= _RANKS.keys() and len(seen - {""}) > 1]
        self.none_is_lowest_ = [name for name in self.ranked_ if "" in levels[name]]
        self.dated_ = homes.dated
        self.last_year_ = float(_year_sold(homes).max()) if homes.dated else None

    def transform(self, homes: Homes) -> Homes:
        ranks = {name: self._ranks(name, homes.categories[name]) for name in self.ranked_}
        known = {meaning: homes.numbers[name] for meaning, name in self.found_.items()}
        if "quality" not in known and (worded := recognise(ranks, {}).get("quality")):
            known["quality"] = ranks[worded]
        if self.dated_:
            known["year_sold"] = np.minimum(_year_sold(homes), self.last_year_ or np.inf)
        made = {f"rank of {name}": values for name, values in ranks.items()} | _derived(known)
        return homes.with_numbers({f"({name})": values for name, values in made.items()})

    def _ranks(self, name: str, labels: np.ndarray) -> np.ndarray:
        ranks = _RANKS if name in self.none_is_lowest_ else _RANKS | {"": np.nan}
        return np.array([ranks.get(label, np.nan) for label in labels.tolist()], dtype=float)


def _year_sold(homes: Homes) -> np.ndarray:
    return np.floor(years(homes.days + 0.75))


def _derived(known: Arrays) -> Arrays:
    """From the columns, by their meanings."""

    def or_zero(meaning: str) -> np.ndarray:
        return np.nan_to_num(known.get(meaning, np.zeros(1)))

    def year(meaning: str) -> np.ndarray:
        return np.where(or_zero(meaning) > _EARLIEST_YEAR, or_zero(meaning), np.nan)

    made = {}
    if "first_floor_area" in known:
        made["total area"] = or_zero("basement_area") + known["first_floor_area"] + or_zero("second_floor_area")
    elif "above_ground_area" in known and "living_area" not in known:
        made["total area"] = or_zero("basement_area") + known["above_ground_area"]
    area = made.get("total area", known.get("living_area"))
    if area is not None and "quality" in known:
        made["quality x total area"] = known["quality"] * area
    if "year_sold" in known and "year_built" in known:
        made["age at sale"] = np.maximum(known["year_sold"] - year("year_built"), 0)
    if "year_sold" in known and "year_remodelled" in known:
        # Never remodelled, or only after this sale, counts from when it was built.
        remodelled = year("year_remodelled")
        last_work = np.where(remodelled <= known["year_sold"], remodelled, year("year_built"))
        made["years since remodel"] = np.maximum(known["year_sold"] - last_work, 0)
    if "full_baths" in known and len(known.keys() & _BATHS.keys()) > 1:
        others = sum(weight * or_zero(meaning) for meaning, weight in _BATHS.items() if meaning != "full_baths")
        made["total baths"] = known["full_baths"] + others
    return made
