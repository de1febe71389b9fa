import datetime

import pandas as pd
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
