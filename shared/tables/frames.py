"""The columns of a DataFrame or Parquet file, whose types already say what is a number."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from shared.tables.cells import cell_text

Numbers = dict[int, np.ndarray]


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame as trimmed text, "" where missing, with rows numbered from 1 and columns from 0."""
    columns = {at: _text(column).array for at, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(columns, index=np.arange(1, len(frame) + 1))


def frame_numbers(frame: pd.DataFrame) -> Numbers:
    """The numeric columns by position, as float64 of shape (rows,); NaN where a value is missing or infinite."""
    numbers = {}
    for at, (_, column) in enumerate(frame.items()):
        if is_numeric_dtype(column) and column.dtype.kind not in "bc":
            # Only their digits convert decimals to the nearest float.
            values = (column if column.dtype.kind in "iuf" else column.astype("str")).to_numpy(float, na_value=np.nan)
            numbers[at] = np.where(np.isfinite(values), values, np.nan)
    return numbers


def _text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iu":
        return _arrow_text(column)
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan) + 0.0  # adding zero turns -0 into 0
        text = _arrow_text(values)
        exponent = text.str.contains(r"e|0\.0000").to_numpy()  # where Arrow and Python use exponents differently
        text[exponent] = [str(int(value) if value.is_integer() else value) for value in values[exponent].tolist()]
        return text
    if column.dtype.kind in "bmM" or isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column)
        return _text(pd.Series([*distinct, None], dtype=object)).take(codes)  # a missing value's code is -1
    if infer_dtype(column) == "string":
        return column.astype("str").fillna("").str.strip()
    cells = ["" if missing else cell_text(value) for value, missing in zip(column, column.isna(), strict=True)]
    return pd.Series(cells, dtype="str").str.strip()


def _arrow_text(numbers: pd.Series | np.ndarray) -> pd.Series:
    import pyarrow

    return pd.Series(pyarrow.array(numbers, from_pandas=True).cast(pyarrow.large_string()), dtype="str").fillna("")
