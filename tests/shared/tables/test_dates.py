import datetime

import pandas as pd
import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from shared.tables.dates import DateColumn, iso_date

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m%dT000000", "%Y-%m-%dT23:30:00-08:00", "%d.%m.%Y", "%d/%m/%Y"]
SPELLINGS += [
    "%d/%m/%y 10:00",
    "%d-%b-%y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B-%d-%Y 11:00 AM",
    "%a, %d %b %Y",
    "%Y年%m月%d日",
]


def column(*cells):
    return DateColumn(pd.Series(cells, dtype="str"))


@given(st.dates(datetime.date(1980, 1, 1), datetime.date(2060, 1, 1)))
def test_every_spelling_gives_the_same_day(day):
    since = (day - datetime.date(1970, 1, 1)).days
    counted = [str(since + 25_569), str(since * 86_400), str(since * 86_400_000)]
    assert set(column(*map(day.strftime, SPELLINGS), *counted).values("day-first")) == {since}


def test_a_month_is_its_first_day():
    assert set(map(iso_date, column("2026-03", "Mar 2026", "03/2026", "202603").values("day-first"))) == {"2026-03-01"}


def test_only_a_day_over_twelve_shows_the_order():
    assert column("01/02/2024", "03/03/2024").order_votes() == {}
    assert column("03/03/2024", "01/02/2024").either_way() == 1
    assert column("01/02/2024", "01/25/2024").order_votes() == {"month-first": 1}
    assert iso_date(column("01/02/2024").values("month-first")[0]) == "2024-01-02"


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("Wed Nov 23 00:00:00 EST 2022", "2022-11-23"),
        ("Wed Nov 23 2022 00:00:00 GMT-0500 (Eastern Standard Time)", "2022-11-23"),
        ('"2022-11-23T00:00:00.000Z"', "2022-11-23"),
        ("23rd of November 2022", "2022-11-23"),
        ("221123", "2022-11-23"),
        ("1111123", "2022-11-23"),
        ("0490127", "1960-01-27"),
        ("2021-22", "2022-01-01"),
        ("111/11/23", "2022-11-23"),
        ("令和4年11月23日", "2022-11-23"),
        ("23/11/2565", "2022-11-23"),
        ("2022.11", "2022-11-01"),
        ("2022.5", "2022-07-02"),
        *(
            (cell, "2022-10-01")
            for cell in ("2022Q4", "Q4 2022", "4Q22", "4T2022", "2022年第４四半期", "4. Quartal 2022")
        ),
    ],
)
def test_spellings(cell, day):
    assert iso_date(column(cell).values("day-first")[0]) == day


@pytest.mark.parametrize(
    "language", ["fr", "de", "es", "pt", "ru", "pl", "hr", "tr", "el", "fi", "hu", "vi", "ko", "hi", "th", "ar"]
)
def test_months_are_read_in_any_language(language):
    days = [datetime.date(2022, month, 13 + month) for month in range(1, 13)]
    for length in ("medium", "long"):
        cells = column(*(format_date(day, length, language) for day in days))
        assert list(map(iso_date, cells.values("day-first"))) == list(map(str, days))


@pytest.mark.parametrize("cell", ["3 bed 2 bath 2020", "2020 Oak St", "1990-2000", "10 TO 12", "61 years 04 months"])
def test_other_cells_with_numbers_are_no_dates(cell):
    assert not column(cell).is_dates(named=True)


def test_two_digit_years_stand_where_they_span_least_and_a_later_file_follows():
    days = pd.date_range("2021-01-01", "2022-12-31", freq="5D")
    for spelling in ("%y-%m-%d", "%d-%m-%y", "%y%m%d", "%d%m%y"):
        cells = column(*days.strftime(spelling))
        later = DateColumn(pd.Series([days[1].strftime(spelling)]), cells.form)
        assert iso_date(cells.values("day-first")[1]) == iso_date(later.values("day-first")[0]) == "2021-01-06"


def test_dots_mean_day_first_unless_a_cell_proves_otherwise():
    assert column("01.02.2024").order_votes() == {"day-first": 1}
    assert column("01.02.2024", "01.25.2024").order_votes() == {"month-first": 1}
    assert iso_date(column("01.02.2024").values("month-first")[0]) == "2024-01-02"
