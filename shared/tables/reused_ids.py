"""Ids that two tables give to different homes, as when each numbers its rows from 1."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from shared.tables.listings import Listings
from shared.tables.roles import Column, sole
from shared.tables.same_homes import agreement, home_columns, spread

_LEAST_KAPPA = 0.25  # Cohen's: 0 is chance, and the same homes reach about the share of columns that did not change
_LEAST_EVIDENCE = 2.5  # cells that chance would have made differ; one home's area and bedrooms alone are too few


def reused_ids(listings: Listings, columns: Mapping[str, Column]) -> np.ndarray:
    """For each row, whether an earlier table has its id for a different home.

    Each pair of tables is judged as a whole: on the ids that they share, do their cells agree only as by chance?
    """
    reused = np.zeros(len(listings.cells), dtype=bool)
    if len(listings.tables) < 2 or not sole(columns, "id"):
        return reused
    ids = listings.ids(columns)
    codes = pd.factorize(ids)[0]
    has_id = (ids != "").to_numpy()
    table_of_row = listings.table_of_row
    tables = [np.flatnonzero(has_id & (table_of_row == at)) for at in range(len(listings.tables))]
    lasting = home_columns(columns)
    for earlier, later in combinations(tables, 2):
        row_of_code = np.full(len(codes), -1)
        row_of_code[codes[earlier]] = earlier
        repeats = later[row_of_code[codes[later]] >= 0]
        if not len(repeats):
            continue
        paired = spread(repeats)
        first = listings.cells.iloc[np.r_[row_of_code[codes[paired]], spread(earlier)]]
        second = listings.cells.iloc[np.r_[paired, spread(later)]]
        beyond_chance, possible = agreement(first, second, len(paired), lasting).sum(axis=0)
        reused[repeats] |= possible >= _LEAST_EVIDENCE and beyond_chance < _LEAST_KAPPA * possible
    return reused
