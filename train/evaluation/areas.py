"""The areas by which results are shown: the user's own, and the parts of the map."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.tables.names import ends_with
from train.appraisal.novelty import Areas
from train.appraisal.parts import is_place
from train.appraisal.training_sales import Labels
from train.model.model import Model
from train.numerics.geography import Map
from train.rows.homes import Homes

MAP_PART = "part of the map"
_MOST_COLUMNS = 3
_SALES_AN_AREA = (15, 3)  # on average. The second will do where no column has the first
_COMPASS = np.array(
    [["south-west", "south", "south-east"], ["west", "centre", "east"], ["north-west", "north", "north-east"]],
    dtype=object,
)


@dataclass(frozen=True)
class AreaNames:
    columns: dict[str, Labels]
    map_: Map | None
    cuts: np.ndarray
    """2 x (north, east): the kilometres that part the sales into thirds."""

    @classmethod
    def of(cls, sales: Homes, labels: Mapping[str, Labels]) -> "AreaNames":
        """A column names areas if it is called so, or if the sales with each of its labels lie together."""
        map_ = Map.of(sales.places)
        names = [name for name in labels if is_place(name) or ends_with(name, "area_name", "area_label")]
        cuts = np.zeros((2, 2))
        if map_:
            placed = sales.take(sales.placed)
            places = map_.kilometres(placed.places)
            cuts = np.quantile(places, [1 / 3, 2 / 3], axis=0)
            # With an endless margin, a few stray sales do not count against a column.
            names += [name for name in labels if Areas.of(placed.categories[name], places, street=np.inf)]
        sizes = {name: int((labels[name].levels != "").sum()) for name in names}
        by_size = {size: name for name, size in reversed(sizes.items()) if size > 1}  # a code and its name count once
        fitting = ([size for size in by_size if size * least <= len(sales)] for least in _SALES_AN_AREA)
        chosen = sorted(next(filter(None, fitting), []))[-_MOST_COLUMNS:]
        return cls({by_size[size]: labels[by_size[size]] for size in chosen}, map_, cuts)

    @classmethod
    def of_model(cls, model: Model) -> "AreaNames":
        sales = sales_with_all_columns(model)
        spelled = {
            name: Labels.of(each, pd.Series(each)) for name, each in sales.categories.items() if not model.trained
        }
        return cls.of(sales, spelled or model.sales.labels)

    def of_homes(self, homes: Homes) -> pd.DataFrame:
        """A column of labels for each kind of area."""
        held = {name: labels for name, labels in self.columns.items() if name in homes.categories}
        areas = {name: in_order(labels.spelled(homes.categories[name])) for name, labels in held.items()}
        if self.map_:
            north, east = (self.map_.kilometres(homes.places)[:, None] > self.cuts).sum(axis=1).T
            parts = np.where(homes.placed, _COMPASS[north, east], None)
            areas[MAP_PART] = pd.Categorical(parts, _COMPASS[::-1].ravel())
        return pd.DataFrame(areas, index=range(len(homes)))


def sales_with_all_columns(model: Model) -> Homes:
    """Its training sales, by date. Format 1, which has no training time, holds only a random few thousand so."""
    if model.trained:
        return model.sales.homes()
    imputation = model.pipeline.imputation
    return replace(
        Homes.blank(len(imputation.donor_places)),
        places=imputation.donor_places,
        numbers={name: cells for name, cells in imputation.donors.items() if cells.dtype != object},
        categories={name: cells for name, cells in imputation.donors.items() if cells.dtype == object},
    )


def in_order(labels: np.ndarray) -> pd.Categorical:
    """So that area 9 comes before area 10. An empty label is none."""
    distinct = sorted(set(labels) - {""}, key=lambda label: (len(label) * label.isdigit(), label.casefold(), label))
    return pd.Categorical.from_codes(pd.Index(distinct, dtype=object).get_indexer(labels), distinct)
