"""Some training rows, read as well as they can be before their columns have roles."""

from functools import cached_property

import numpy as np
import pandas as pd

from shared.tables.cells import is_missing
from shared.tables.numbers import NumberColumn
from shared.tables.roles import ONE_COLUMN_ROLES, Column

_ROWS = 5_000


class Sample:
    def __init__(self, cells: pd.DataFrame, columns: dict[str, Column], target: str, source: str) -> None:
        self._source = source
        self.columns = columns
        """Each finder adds what it finds."""
        self.target = target
        priced = np.flatnonzero(~is_missing(cells[target]))
        self.cells = cells.iloc[np.sort(np.random.default_rng(0).permutation(priced)[:_ROWS])].reset_index(drop=True)
        self._numbers: dict[str, pd.Series] = {}

    def open_columns(self, *roles: str) -> list[str]:
        """Those of these roles, or of any, that could still be given another."""
        roles = roles or ("number", "category", "text", "ignore")
        assert not set(roles) & set(ONE_COLUMN_ROLES)
        return [name for name, column in self.columns.items() if column.role in roles and not column.given]

    def open_numbers(self) -> list[str]:
        return [name for name in self.open_columns("number") if not self.columns[name].dates]

    def numbers(self, name: str) -> pd.Series:
        if name not in self._numbers:
            column = NumberColumn(self.cells[name], self._source)
            votes = column.decimal_votes()
            self._numbers[name] = pd.Series(
                column.values("comma" if votes["comma"] > votes["point"] else "point", None)
            )
        return self._numbers[name]

    @cached_property
    def price_ranks(self) -> pd.Series:
        """With a mean of 0 and a variance of about 1."""
        return (self.numbers(self.target).rank(pct=True).fillna(0.5) - 0.5) * np.sqrt(12)

    def follows_price(self, name: str) -> float:
        """The size of their rank correlation."""
        ranks = self.numbers(name).rank()
        varies = ranks.nunique() > 1 and self.price_ranks[ranks.notna()].nunique() > 1
        return abs(ranks.corr(self.price_ranks)) if varies else 0.0
