"""The parts by which a value is explained, and what the typical home has in each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shared.tables.names import hints_at, says_only
from train.data.meanings import sale_time_columns
from train.features.feature_set import FeatureSet
from train.features.history import History
from train.features.id_neighbours import IdNeighbours
from train.features.sale_time import SaleTime
from train.rows.blocks import TEXTS, BlockKey
from train.rows.homes import Arrays, Homes, any_of, is_empty
from train.state import Saved

LOCATION = "location"
MARKET = "market"
PHOTOS = "photos"
TEXT = "text"
EARLIER_SALE = "earlier sale"
PHOTO_SETS = "photo_sets"


def is_place(column: str) -> bool:
    return hints_at(column, "postcode") or says_only(column, "area_name")


@dataclass
class Input(Saved, tag="input"):
    """One array of `Homes`."""

    field: str
    key: str
    """Within a field that holds several; otherwise ""."""
    typical: np.ndarray
    """The typical home's row of it."""

    @property
    def source(self) -> str:
        """The column that it comes from or, failing that, its field."""
        return BlockKey(self.key).column if self.field == "vectors" else self.key or self.field

    def of(self, homes: Homes) -> np.ndarray:
        return getattr(homes, self.field)[self.key] if self.key else getattr(homes, self.field)

    def differs(self, homes: Homes, others: Homes | None = None) -> np.ndarray:
        if self.field == "vectors":  # the typical home has none
            return ~self.is_empty(homes)
        mine = self.of(homes)
        theirs = self.typical if others is None else self.of(others)
        unequal = (mine != theirs) & ~(pd.isna(mine) & pd.isna(theirs))
        return unequal.reshape(len(homes), -1).any(axis=1)

    def is_empty(self, homes: Homes) -> np.ndarray:
        if self.field == PHOTO_SETS:
            return homes.photo_sets < 0
        return is_empty(self.of(homes).reshape(len(homes), -1)[:, 0])


@dataclass
class Part(Saved, tag="part"):
    inputs: list[Input]

    @property
    def describes_home(self) -> bool:
        """Whether a listing's columns, photos or text fill it, and not just its id."""
        return bool(self._described)

    @property
    def columns(self) -> list[str]:
        """Its numbers and categories."""
        return [each.key for each in self.inputs if each.field in ("numbers", "categories")]

    @property
    def is_media(self) -> bool:
        """Whether it is made of photos or texts."""
        return any(each.field in (PHOTO_SETS, "vectors", "texts") for each in self.inputs)

    def differs(self, homes: Homes, others: Homes | None = None) -> np.ndarray:
        """From the typical home, or else from the same rows of `others`."""
        return any_of((each.differs(homes, others) for each in self.inputs), len(homes))

    def is_empty(self, homes: Homes) -> np.ndarray:
        return np.all([each.is_empty(homes) for each in self._described], axis=0)

    @property
    def _described(self) -> list[Input]:
        return [each for each in self.inputs if each.key or each.field == PHOTO_SETS]


def find_parts(homes: Homes, features: FeatureSet) -> dict[str, Part]:
    """The typical home has median numbers, the commonest labels, the middle date, and no photo, text or last sale."""
    parts: dict[str, Part] = {}
    nothing = np.array([""], dtype=object)
    sale_time = sale_time_columns(homes.numbers, features.always(SaleTime).meanings)

    def cover(part: str, field: str, key: str, typical: np.ndarray) -> None:
        parts.setdefault(part, Part([])).inputs.append(Input(field, key, typical))

    def own_part(column: str) -> str:
        if column in sale_time:
            return MARKET
        return f"{column} (column)" if column in (LOCATION, MARKET, PHOTOS, TEXT, EARLIER_SALE) else column

    for name, values in homes.numbers.items():
        cover(LOCATION if name in homes.place_columns else own_part(name), "numbers", name, _median(values))
    for name, labels in homes.categories.items():
        commonest = pd.Series(labels).mode().to_numpy(dtype=object)[:1]
        cover(LOCATION if is_place(name) else own_part(name), "categories", name, commonest)
    if homes.place_columns:
        cover(LOCATION, "places", "", homes.places[:1])
    if features.step(IdNeighbours):
        cover(LOCATION, "ids", "", nothing)
    if homes.dated:
        cover(MARKET, "days", "", _median(homes.days))
        cover(MARKET, "horizons", "", np.array([np.inf]))
    if features.step(History):
        cover(EARLIER_SALE, "homes", "", nothing)
    elif LOCATION in parts:
        cover(LOCATION, "homes", "", nothing)
    if features.uses_photos:
        cover(PHOTOS, PHOTO_SETS, "", np.array([-1]))
    for block in features.stored_blocks():
        if block.kind == TEXTS:
            cover(TEXT, "vectors", block, np.full_like(homes.vectors[block][:1], np.nan))
    for name in features.text_columns():
        cover(TEXT, "texts", name, nothing)
    return parts


def mixed(homes: Homes, parts: Mapping[str, Part], own: Arrays, others: Homes | None = None) -> Homes:
    """Homes that keep a part on the rows that `own` marks under its name.

    In all other `parts` they are typical, or else like the same rows of `others`.
    """
    changed: dict[str, Any] = {
        field: dict(getattr(homes, field)) for field in ("numbers", "categories", "vectors", "texts")
    }
    for name, part in parts.items():
        keeps = own.get(name, np.zeros(len(homes), dtype=bool))
        for each in part.inputs:
            values = each.of(homes).copy()
            values[~keeps] = each.typical if others is None else each.of(others)[~keeps]
            if each.key:
                changed[each.field][each.key] = values
            else:
                changed[each.field] = values
    return replace(homes, **changed)


def _median(values: np.ndarray) -> np.ndarray:
    """Empty where most are."""
    return np.array([np.nan if np.isnan(values).mean() > 0.5 else np.nanquantile(values, 0.5, method="lower")])
