"""What a cell can say whatever its column is: nothing, yes or no, or a label."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shared.tables.arrow import EMPTY, Texts, cells_of, factorised, mask, texts_of

MISSING = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>"}
MISSING |= {"#n/a", "#value!", "#ref!", "#div/0!", "#num!", "#name?", "inf", "-inf", "infinity", "-infinity"}
_YES = ["1", "y", "yes", "t", "true", "ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "да", "是", "有"]
_NO = ["0", "n", "no", "f", "false", "nein", "nee", "non", "não", "falsch", "faux", "нет", "否", "无", "無"]
_MISSING_TEXTS = texts_of(list(MISSING))
_TRUTH = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)


def is_missing(cells: pd.Series) -> pd.Series:
    return pd.Series(says_nothing(texts_of(cells)), cells.index, name=cells.name)


def says_nothing(texts: Texts) -> np.ndarray:
    return mask(pc.is_in(pc.utf8_lower(texts), _MISSING_TEXTS))


def yes_or_no(cells: pd.Series) -> pd.Series:
    """1 for a yes, 0 for a no, and NaN for anything else."""
    codes, distinct = factorised(texts_of(cells))
    return pd.Series(np.array(list(map(truth, distinct.to_pylist())))[codes], cells.index, name=cells.name)


def truth(cell: str | None) -> float:
    return _TRUTH.get((cell or "").lower(), np.nan)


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
    return _like(cells, label_texts(texts_of(cells)))


def label_texts(texts: Texts) -> Texts:
    codes, distinct = factorised(texts)
    tidy = [" ".join(unicodedata.normalize("NFKC", cell).casefold().split()) for cell in distinct.to_pylist()]
    return _stated(texts_of(tidy)).take(codes)


def stated(cells: pd.Series) -> pd.Series:
    """Names of things as they were written, and "" where a cell says that there is none."""
    return _like(cells, _stated(texts_of(cells)))


def whole_numbers(cells: pd.Series) -> pd.Series:
    """7.0 as 7, which is how it stood before a program with only floats saved it."""
    return _like(cells, _whole_numbers(texts_of(cells)))


def _stated(texts: Texts) -> Texts:
    return pc.if_else(says_nothing(texts), EMPTY, _whole_numbers(texts))


def _whole_numbers(texts: Texts) -> Texts:
    if not mask(pc.ends_with(texts, ".0")).any():  # which spares compiling the pattern
        return texts
    return pc.replace_substring_regex(texts, r"^(\d+)\.0$", r"\1")


def _like(cells: pd.Series, texts: Texts) -> pd.Series:
    return pd.Series(cells_of(texts), cells.index, name=cells.name, copy=False)
