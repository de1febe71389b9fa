"""Several tables as one set of listings, with ids."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shared.errors import InputError, some
from shared.tables.arrow import mask, matches, texts_of
from shared.tables.cells import stated, whole_numbers
from shared.tables.kinds import infer_kinds
from shared.tables.layout import Table, name_key, read_table, spelled_as
from shared.tables.roles import ONE_COLUMN_ROLES, Column, given_roles, named, sole

ROW_NUMBER = "row"


@dataclass(frozen=True)
class Listings:
    tables: list[Table]
    cells: pd.DataFrame
    """Every table's rows in order, indexed from 0; "" where a cell is empty or its table lacks the column."""

    @classmethod
    def read(
        cls, paths: Sequence[Path | pd.DataFrame], spellings: Iterable[str] = (), labels: Sequence[str] = ()
    ) -> "Listings":
        """Read tables. A column is spelled as in `spellings`, or else as in the first table that has it.

        Those names, a model's `labels` and the first rows of earlier tables settle a short file's encoding.
        """
        tables: list[Table] = []
        names = list(spellings)
        for path in paths:
            earlier = (cell for table in tables for cell in table.cells[:500].to_numpy().flat)
            known = chain(names, labels, earlier)
            tables.append(spelled_as(read_table(path, known), names))
            names += tables[-1].cells.columns.tolist()
        if len(tables) == 1:
            return cls(tables, tables[0].cells.reset_index(drop=True))
        return cls(tables, pd.concat([table.cells for table in tables], ignore_index=True).fillna(""))

    @property
    def source(self) -> str:
        return some(table.path for table in self.tables)

    @property
    def table_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.tables)), [len(table.cells) for table in self.tables])

    @property
    def lines(self) -> np.ndarray:
        return np.concatenate([table.cells.index for table in self.tables])

    def places(self, rows: Sequence[int] | np.ndarray) -> str:
        """Where some rows stand, as in "sales.csv, line 4, 9"."""
        tables = self.table_of_row[rows]
        lines = self.lines[rows]
        return "; ".join(f"{self.tables[at].path}, line {some(lines[tables == at])}" for at in np.unique(tables))

    def roles(
        self,
        asked: Mapping[str, str],
        remembered: Mapping[str, Column],
        rows: np.ndarray | None = None,
    ) -> dict[str, Column]:
        """Roles as the user asks now, else as the store remembers them, else as inferred from `rows`."""
        given = given_roles(asked, self.cells.columns, self.source)
        taken = {column.role for column in given.values()} & set(ONE_COLUMN_ROLES)
        spelling = {name_key(name): name for name in self.cells.columns}
        kept = {
            spelling[name_key(name)]: column
            for name, column in remembered.items()
            if name_key(name) in spelling and column.role not in taken
        }
        cells = self.cells if rows is None else self.cells[rows]
        return infer_kinds(cells, kept | given, self.source)

    def ids(self, columns: Mapping[str, Column]) -> pd.Series:
        """Each row's id as text, or its number from 1 when there is no id column."""
        name = sole(columns, "id")
        if name is None:
            return pd.Series(np.arange(1, len(self.cells) + 1), name=ROW_NUMBER, dtype="str")
        for table in self.tables:
            if name not in table.cells:
                raise InputError(
                    f'{table.path} has no column "{name}", which is the id.', "Add it to that file.", column=name
                )
        rounded = matches(texts_of(self.cells[name]), r"\d[.,]\d+[eE]\+\d+")
        if rounded.any():
            row = int(rounded.argmax())
            raise InputError(
                f'{self.places([row])}: the id "{self.cells[name][row]}" was rounded by a spreadsheet.',
                "Export the file again with that column formatted as text.",
                column=name,
            )
        ids = whole_numbers(self.cells[name])
        if mask(pc.string_is_ascii(texts_of(ids))).all():
            return ids
        return ids.map(lambda text: unicodedata.normalize("NFC", text))

    def parcels(self, columns: Mapping[str, Column]) -> pd.Series | None:
        """What each row calls its home, where that is not its id."""
        name = sole(columns, "home")
        return stated(self.cells[name]) if name in self.cells else None

    def photo_keys(self, columns: Mapping[str, Column]) -> pd.Series:
        """What joins each row to its photos: its id or, without one, the cell that names them.

        Never its row number, which would hand a re-sorted or new table the photos of other homes.
        """
        if sole(columns, "id"):
            return self.ids(columns)
        keys = pd.Series("", index=self.cells.index, dtype="str")
        for name in named(columns, "photos"):
            keys = keys + self.cells[name]
        return keys
