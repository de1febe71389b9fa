"""What a cell can say whatever its column is: nothing, yes or no, or a label."""

import unicodedata

import numpy as np
import pandas as pd

MISSING = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>"}
MISSING |= {"#n/a", "#value!", "#ref!", "#div/0!", "#num!", "#name?", "inf", "-inf", "infinity", "-infinity"}
_YES = ["1", "y", "yes", "t", "true", "ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "да", "是", "有"]
_NO = ["0", "n", "no", "f", "false", "nein", "nee", "non", "não", "falsch", "faux", "нет", "否", "无", "無"]
_TRUTH = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING)


def yes_or_no(cells: pd.Series) -> pd.Series:
    """1 for a yes, 0 for a no, and NaN for anything else."""
    return cells.str.lower().map(_TRUTH).astype(float)


def cell_text(value: object) -> str:
    """A value from a workbook, a JSON record or a column of mixed types, as text that parses back to it."""
    if isinstance(value, list | tuple | np.ndarray):
        return "; ".join(map(cell_text, value))
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        text = str(int(value) if value.is_integer() else value)
        return f"{text}0" if text[-4:-3] == "." else text  # 1.2340 cannot be taken for a thousand
    return str(value)


def labels(cells: pd.Series) -> pd.Series:
    """Cells as category levels, alike in any letter case or spacing; "" where missing."""
    codes, distinct = pd.factorize(cells)
    tidy = pd.Series(
        [" ".join(unicodedata.normalize("NFKC", cell).casefold().split()) for cell in distinct], dtype="str"
    )
    return pd.Series(stated(tidy).array.take(codes), index=cells.index)


def stated(cells: pd.Series) -> pd.Series:
    """Names of things as they were written, and "" where a cell says that there is none."""
    return whole_numbers(cells).where(~is_missing(cells), "")


def whole_numbers(cells: pd.Series) -> pd.Series:
    """7.0 as 7, which is how it stood before a program with only floats saved it."""
    return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
