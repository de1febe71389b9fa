"""The columns of a DataFrame or Parquet file, whose types already say what is a number."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_numeric_dtype

from shared.tables.arrow import EMPTY, Texts, cells_of, in_arrow, texts_of
from shared.tables.cells import cell_text

Numbers = dict[int, np.ndarray]
_WITHOUT_EXPONENT = (1e-4, 1e9)  # between these, Arrow and Python write a number alike


def read_frame(frame: pd.DataFrame) -> tuple[pd.DataFrame, Numbers]:
    """Its trimmed text, "" where missing, with rows numbered from 1 and columns from 0.

    Also its numeric columns by position, as float64 of shape (rows,); NaN where a value is missing or infinite.
    """
    cells = {}
    numbers = {}
    for at, (_, column) in enumerate(frame.items()):
        cells[at] = cells_of(_text(column))
        if is_numeric_dtype(column.dtype) and column.dtype.kind not in "bc":
            # Only their digits convert decimals to the nearest float.
            values = _floats(column if column.dtype.kind in "iuf" else column.astype("str"))
            numbers[at] = np.where(np.isfinite(values), values, np.nan)
    return pd.DataFrame(cells, index=np.arange(1, len(frame) + 1), copy=False), numbers


def _floats(column: pd.Series) -> np.ndarray:
    return column.array.to_numpy(float, na_value=np.nan)


def _text(column: pd.Series) -> Texts:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iu":
        return _number_text(column.values)
    if column.dtype.kind == "f":
        values = _floats(column) + 0.0  # adding zero turns -0 into 0
        sizes = np.abs(values)
        extreme = ((sizes > 0) & (sizes < _WITHOUT_EXPONENT[0])) | (sizes >= _WITHOUT_EXPONENT[1])
        if not extreme.any():
            return _number_text(values)
        spelled = [str(int(value) if value.is_integer() else value) for value in values[extreme].tolist()]
        return pc.replace_with_mask(_number_text(values), extreme, texts_of(spelled))
    if column.dtype.kind in "bmM" or isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column)
        return _text(pd.Series([*distinct, None], dtype=object)).take(np.where(codes < 0, len(distinct), codes))
    if infer_dtype(column) == "string":
        return pc.utf8_trim_whitespace(_filled(texts_of(column)))
    values = column.tolist()
    cells = ["" if gap else cell_text(value) for value, gap in zip(values, pd.isna(column.array), strict=True)]
    return pc.utf8_trim_whitespace(texts_of(cells))


def _number_text(numbers: object) -> Texts:
    return _filled(in_arrow(numbers).cast(pa.large_string()))


def _filled(texts: Texts) -> Texts:
    return texts.fill_null(EMPTY) if texts.null_count else texts
