"""A column's cells as Arrow holds them.

pandas' string methods wrap these same functions, at a tenth of a millisecond or more a call. On a table of one row,
that would be most of the time that it takes to value it.
"""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Texts: TypeAlias = pa.Array
EMPTY = pa.scalar("", pa.large_string())
_PANDAS_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def texts_of(cells: pd.Series | list[str]) -> Texts:
    return in_arrow(cells.values if isinstance(cells, pd.Series) else cells, pa.large_string())


def in_arrow(values: object, kind: pa.DataType | None = None) -> pa.Array:
    array = pa.array(values, kind, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def cells_of(texts: Texts) -> pd.arrays.ArrowStringArray:
    return pd.arrays.ArrowStringArray(texts, dtype=_PANDAS_TEXT)


def factorised(texts: Texts) -> tuple[np.ndarray, Texts]:
    """Each one's place among the distinct texts, and those in order of appearance."""
    encoded = texts.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy(), encoded.dictionary


def taken(texts: Texts, rows: np.ndarray) -> list[str]:
    return texts.take(rows).to_pylist() if len(rows) else []


def matches(texts: Texts, pattern: str, *, anywhere: bool = False) -> np.ndarray:
    return mask(pc.match_substring_regex(texts, pattern if anywhere else f"^(?:{pattern})$"))


def mask(truths: pa.Array) -> np.ndarray:
    return truths.to_numpy(zero_copy_only=False, writable=True).astype(bool, copy=False)
