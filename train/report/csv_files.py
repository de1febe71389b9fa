"""The CSV files that we write."""

from pathlib import Path
from typing import TextIO

import pandas as pd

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
