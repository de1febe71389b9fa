"""The columns of a DataFrame or Parquet file, whose types already say what is a number."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_complex_dtype, is_numeric_dtype, is_string_dtype

from shared.tables.cells import cell_text

# Between these sizes Arrow spells a fraction as Python does. Outside them the two write exponents differently.
_SMALLEST_PLAIN = 1e-4
_LARGEST_PLAIN = 1e9


def holds_numbers(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column) and not is_complex_dtype(column)


def column_numbers(column: pd.Series) -> np.ndarray:
    """A numeric column as float64, shape (rows,); NaN where a value is missing or infinite."""
    if column.dtype.kind not in "iuf":  # decimals, which only their digits convert to the nearest float
        column = column.astype("str")
    values = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    values[~np.isfinite(values)] = np.nan
    return values


def column_text(column: pd.Series) -> pd.Series:
    """Any column as trimmed text, "" where missing, indexed from 0. Integers keep every digit."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    column = column.reset_index(drop=True)
    if column.dtype.kind in "iu":
        return _arrow_text(column)
    if column.dtype.kind == "f":
        return _float_text(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if column.dtype.kind in "bmM" or isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        return _text_by_cell(pd.Series(distinct)).take(codes).reset_index(drop=True)
    if _holds_strings(column):
        return column.astype("str").fillna("").str.strip()
    return _text_by_cell(column)


def _holds_strings(column: pd.Series) -> bool:
    if column.dtype == object:
        return infer_dtype(column) == "string"
    return is_string_dtype(column) and column.dtype.type is str


def _arrow_text(numbers: pd.Series | np.ndarray) -> pd.Series:
    import pyarrow

    return pd.Series(pyarrow.array(numbers).cast(pyarrow.large_string()), dtype="str").fillna("")


def _float_text(values: np.ndarray) -> pd.Series:
    """Floats of shape (rows,) in their shortest spelling, with 7.0 as 7."""
    size = np.abs(values)
    whole = (values == np.floor(values)) & (size < 2.0**63)
    text = _arrow_text(np.where(whole, values, 0).astype(np.int64))
    fraction = ~whole & (size >= _SMALLEST_PLAIN) & (size < _LARGEST_PLAIN)
    text[fraction] = _arrow_text(values[fraction]).array
    missing = np.isnan(values)
    text[missing] = ""
    extreme = ~(whole | fraction | missing)
    text[extreme] = [str(int(value) if value.is_integer() else value) for value in values[extreme].tolist()]
    return text


def _text_by_cell(column: pd.Series) -> pd.Series:
    """For lists, mixed types and the like."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = column.array.__arrow_array__().to_pylist()
    else:
        values = column.astype(object).where(column.notna(), None).tolist()
    return pd.Series([cell_text(value).strip() for value in values], dtype="str")
