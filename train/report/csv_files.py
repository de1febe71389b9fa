"""The CSV files that we write."""

from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import pandas as pd

from train.evaluation.scorecard import Scorecard

_FORMULA = r"[=+\-@\t\r].*"
_SIGNED_NUMBER = r"[-+]\d+(?:\.\d+)?"


def _as_text(cells: pd.Series) -> pd.Series:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    risky = cells.str.match(_FORMULA) & ~cells.str.fullmatch(_SIGNED_NUMBER)
    return cells.where(~risky, "'" + cells)


def write_csv(table: pd.DataFrame, path: Path | TextIO) -> None:
    columns = [
        cells if pd.api.types.is_numeric_dtype(cells) else _as_text(cells.astype("str")) for _, cells in table.items()
    ]
    header = _as_text(pd.Series(table.columns, dtype="str")).tolist()
    # Lines end in CRLF, as the CSV standard has it, which also gets a cell with a lone CR quoted.
    pd.concat(columns, axis=1).to_csv(path, header=header, index=False, float_format="%.12g", lineterminator="\r\n")


def write_tables(tables: Mapping[str, pd.DataFrame | None], folder: Path) -> None:
    """Those that have any rows, each under its name."""
    for name, table in tables.items():
        if table is not None and len(table):
            write_csv(table, folder / f"{name}.csv")


def scorecard_tables(cards: Mapping[str, Scorecard]) -> dict[str, pd.DataFrame]:
    """tables.csv and groups.csv. Their first column says which of the `cards` a row is from."""
    if not cards:
        return {}
    return {
        name: pd.concat({sample: rows(card) for sample, card in cards.items()}, names=["sample"]).reset_index(0)
        for name, rows in (("tables", Scorecard.long_table), ("groups", Scorecard.gaps_table))
    }
