"""An appraisal as the tables that users get. Only here do the id and the target take the user's own names."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from train.appraisal.result import Appraisal

VALUE_COLUMNS = ["low", "high", "photos_used", "as_of", "fsd", "grade", "flags"]
"""The fields of `Appraisal` that follow the id and the value in predictions.csv."""


def values_table(appraisal: Appraisal, target: str) -> pd.DataFrame:
    ours = [(name, getattr(appraisal, name)) for name in VALUE_COLUMNS]
    return _table(
        appraisal.ids,
        (target, appraisal.value),
        *ours,
        *_parcels(appraisal),
        ("model", [appraisal.model] * len(appraisal.ids)),
    )


def submission_table(appraisal: Appraisal, target: str) -> pd.DataFrame:
    return _table(appraisal.ids, (target, appraisal.guess))


def comps_table(appraisal: Appraisal) -> pd.DataFrame | None:
    """Each line of the grid has the home's cells, the comparable's, and the adjustment."""
    comps, grid = appraisal.comps, appraisal.grid
    if comps is None or grid is None:
        return None
    columns = [*comps.items(), *((name, parcels.iloc[comps.index]) for name, parcels in _parcels(appraisal))]
    if grid.parcels is not None:
        columns.append(("comp_parcel", grid.parcels))
    for line, names in grid.lines.items():
        for name in names:
            columns += [(f"home {name}", grid.home_facts[name]), (f"comp {name}", grid.comp_facts[name])]
        columns.append((f"{line} adjustment", grid.adjustments[line]))
    return _table(appraisal.ids.iloc[comps.index], *columns)


def reasons_table(appraisal: Appraisal) -> pd.DataFrame | None:
    if appraisal.reasons is None:
        return None
    typical = np.where(np.isnan(appraisal.value), np.nan, appraisal.typical)
    return _table(appraisal.ids, ("typical home", typical), *appraisal.reasons.items())


def media_tables(appraisal: Appraisal) -> list[pd.DataFrame | None]:
    """Of the photos, and of the phrases."""
    tables = (appraisal.photos, appraisal.phrases)
    return [None if each is None else _table(appraisal.ids.iloc[each.index], *each.items()) for each in tables]


def _parcels(appraisal: Appraisal) -> list[tuple[Hashable, pd.Series]]:
    return [] if appraisal.parcels is None else [(appraisal.parcels.name, appraisal.parcels)]


def _table(ids: pd.Series, *columns: tuple[object, Iterable[Any]]) -> pd.DataFrame:
    """Columns side by side. A user's id or target may share its name with one of ours."""
    named = [(ids.name, ids), *columns]
    return pd.concat([pd.Series(np.asarray(cells), name=name) for name, cells in named], axis=1)
