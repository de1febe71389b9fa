from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.errors import InputError
from shared.tables.layout import read_table, spelled_as

COLUMNS = {
    "id": (pd.array([2**63 - 1, None, 9007199254740993], dtype="Int64"), [str(2**63 - 1), "", "9007199254740993"]),
    "Lot Size": ([1.234, np.nan, np.inf], ["1.234", "", "inf"]),
    "price": ([450000.0, 1e20, 1e-7], ["450000", "100000000000000000000", "1e-07"]),
    "pool": ([True, False, True], ["True", "False", "True"]),
    "street": ([" Elm ", None, "1.234"], ["Elm", "", "1.234"]),
    "kind": (pd.Categorical(["flat", None, "flat"]), ["flat", "", "flat"]),
    "sold": (pd.to_datetime(["2024-01-31", None, "2024-02-01"]), ["2024-01-31 00:00:00", "", "2024-02-01 00:00:00"]),
    "listed": ([date(2024, 1, 2), None, date(2024, 1, 3)], ["2024-01-02", "", "2024-01-03"]),
    "photos": ([["a.jpg", "b.jpg"], None, []], ["a.jpg; b.jpg", "", ""]),
}
FRAME = pd.DataFrame({name: values for name, (values, _) in COLUMNS.items()})


def from_parquet(frame):
    frame.to_parquet("sales.parquet")
    return read_table(Path("sales.parquet"))


@pytest.mark.parametrize("read", [read_table, from_parquet])
def test_numbers_pass_through_and_every_column_has_text(read):
    table = spelled_as(read(FRAME), ["lot_size"])
    assert table.cells.to_numpy().T.tolist() == [text for _, text in COLUMNS.values()]
    assert table.cells.index.tolist() == [1, 2, 3]
    assert list(table.typed) == ["id", "lot_size", "price"]
    np.testing.assert_array_equal(table.typed["lot_size"], [1.234, np.nan, np.nan])
    assert FRAME["Lot Size"][2] == np.inf


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_floats_are_spelled_as_python_spells_them(values):
    spelled = [str(int(value) if value.is_integer() else value) for value in values]
    assert read_table(pd.DataFrame({"x": values})).cells.x.tolist() == spelled


def test_parquet_decimals_are_numbers():
    table = from_parquet(pd.DataFrame({"id": [1, 2], "rate": [Decimal("1.234"), None]}))
    np.testing.assert_array_equal(table.typed["rate"], [1.234, np.nan])


def test_a_float_among_text_cannot_be_taken_for_a_thousand():
    table = read_table(pd.DataFrame({"area": [1.234, "5 acres"]}))
    assert table.cells.area.tolist() == ["1.2340", "5 acres"]
    assert not table.typed


def test_numbers_stay_with_their_rows_when_a_parquet_file_has_blanks_and_totals():
    table = from_parquet(pd.DataFrame({"id": ["a", None, "b", "Total"], "2023": [1.5, None, 2.5, 4.0]}))
    assert table.cells.index.tolist() == [1, 3]
    assert table.typed["2023"].tolist() == [1.5, 2.5]


def test_numbers_follow_a_repeated_name():
    table = read_table(pd.DataFrame([[1, 1, 2]], columns=["area", "area", "Area"]))
    assert {name: values.tolist() for name, values in table.typed.items()} == {"area": [1], "Area (column 3)": [2]}


@pytest.mark.parametrize("read", [read_table, from_parquet])
@pytest.mark.parametrize(
    ("frame", "message"),
    [(FRAME[:0], "empty|no listings"), (pd.DataFrame(np.ones((1, 2001))).rename(columns=str), "2,000 columns")],
)
def test_an_empty_or_too_wide_frame_is_refused(read, frame, message):
    with pytest.raises(InputError, match=message):
        read(frame)
