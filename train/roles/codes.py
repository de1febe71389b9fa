"""Numbers that are really labels, as a neighbourhood's is."""

import numpy as np
import pandas as pd

from shared.tables.kinds import IDENTIFIERS
from shared.tables.names import hints_at
from shared.tables.roles import Column
from train.roles.home import is_long_code
from train.roles.sample import Sample

_LEAST_LEVELS = 5
_ROWS_A_LEVEL = 4
_LEAST_EXPLAINED = 0.1
_MOST_SMOOTH = 0.33  # of what the levels explain, a curve through them may explain so much
_LEAST_Z = 6
_YEARS = (1700, 2100)
_MEASURES = ("count", "average", "price", "amount", "rent", "assessment", "year", "other_event")


def find_codes(sample: Sample) -> None:
    whole = {}
    for name in sample.open_numbers():
        values = sample.numbers(name).dropna()
        if len(values) >= 50 and values.is_unique and is_long_code(sample, name):
            sample.columns[name] = Column("ignore", IDENTIFIERS)
        elif (values % 1 == 0).all() and _LEAST_LEVELS <= values.nunique() <= len(values) / _ROWS_A_LEVEL:
            whole[name] = values
    for name, values in whole.items():
        measure = hints_at(name, *_MEASURES) or values.min() < 0 or values[values > 0].between(*_YEARS).all()
        if not measure and _is_jagged(values, sample.price_ranks):
            sample.columns[name] = Column("category")


def _is_jagged(values: pd.Series, prices: pd.Series) -> bool:
    """Whether prices differ much from level to level, and do not rise or fall with the number."""
    prices = prices[values.index]
    levels = values.nunique()
    total = prices.var()
    if not total:
        return False
    within = ((prices - prices.groupby(values).transform("mean")) ** 2).sum() / (len(values) - levels)
    ranks = values.rank(pct=True)
    around_curve = (prices - np.polynomial.Polynomial.fit(ranks, prices, 2)(ranks)).var()
    explained = 1 - within / total
    chance = np.sqrt(2 * levels) / len(values)
    return bool(
        explained > max(_LEAST_EXPLAINED, _LEAST_Z * chance) and 1 - around_curve / total < _MOST_SMOOTH * explained
    )
