import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from shared.tables.dates import iso_date
from train.backtesting.periods import Schedule, months_since


def days(first, last, size=None, freq=None):
    return pd.date_range(first, last, size, freq).to_numpy().astype("datetime64[D]").astype(float)


DAILY = days("2023-01-01", "2024-05-20", 2_000)
MONTHLY = days("2023-01-01", "2024-05-01", freq="MS").repeat(100)
QUARTERLY = days("2023-01-01", "2024-04-01", freq="QS").repeat(100)


@pytest.mark.parametrize(
    ("sales", "asked", "count", "last"),
    [
        (DAILY, {}, 8, "2024-05 2024-04-30 2024-05-01 2024-05-31"),
        (DAILY[::10], {}, 4, "2024 Q2 2024-03-31 2024-04-01 2024-06-30"),
        (days("2014-01-01", "2024-05-20", 9_000), {}, 8, "2024 Q2 2024-03-31 2024-04-01 2024-06-30"),
        (days("2014-01-01", "2024-05-20", 400), {}, 7, "2024 2023-12-31 2024-01-01 2024-12-31"),
        (DAILY, {"every": "quarter", "periods": 2, "gap": 45}, 2, "2024 Q2 2024-02-15 2024-04-01 2024-06-30"),
        (MONTHLY, {"every": "quarter", "periods": 2, "gap": 45}, 2, "2024 Q2 2024-01-31 2024-04-01 2024-06-30"),
        (QUARTERLY, {"every": "month", "periods": 99}, 6, "2024 Q2 2024-03-31 2024-04-01 2024-06-30"),
        (days("2021-07-01", "2024-07-01", freq="YS-JUL").repeat(99), {}, 2, "2024 2023-12-31 2024-01-01 2024-12-31"),
        (DAILY, {"cutoffs": ["2024-01-31"], "gap": 1, "horizon": 9}, 1, "2024-01-31 2024-02-02 2024-02-10"),
        (DAILY, {"cutoffs": ["2024-01-31", "2023-12-31"]}, 2, "2024-01-31 2024-02-01 2024-05-20"),
    ],
)
def test_periods_follow_the_data_and_the_options(sales, asked, count, last):
    periods, _ = Schedule(**asked).plan(sales)
    final = periods[-1]
    assert len(periods) == count
    assert " ".join([final.name, *map(iso_date, (final.cutoff, final.start, final.end))]).endswith(last)
    assert [period.end + 1 for period in periods[:-1]] == [period.start for period in periods[1:]]


@pytest.mark.parametrize(
    "asked",
    [
        {"every": "week"},
        {"periods": 0},
        {"gap": -1},
        {"gap": 1.5},
        {"horizon": 30},
        {"cutoffs": "2024-01-31"},
        {"cutoffs": ["2024-01-31"], "periods": 2},
    ],
)
def test_a_senseless_schedule_is_refused(asked):
    with pytest.raises(InputError):
        Schedule(**asked)


def test_months_since_the_cutoff_are_calendar_months():
    cutoffs = pd.Series(pd.to_datetime(["2022-12-31"] * 4 + ["2023-01-15"] * 2))
    dates = pd.to_datetime(["2023-01-01", "2023-01-31", "2023-02-01", "2023-03-01", "2023-02-15", "2023-02-16"])
    assert np.array_equal(months_since(cutoffs, pd.Series(dates)), [1, 1, 2, 3, 1, 2])
