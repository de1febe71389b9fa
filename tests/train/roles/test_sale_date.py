import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from tests.train.conftest import fit, value
from tests.train.roles.conftest import ROWS, found, market
from train.job import dry_run

HOMES, _, _, DATES = market()
RANDOM = np.random.default_rng(1)
SPELLINGS = {
    "YYMMDD": DATES.dt.strftime("%y%m%d"),
    "YYYYMM": DATES.dt.strftime("%Y%m"),
    "quarters": DATES.dt.to_period("Q").astype(str),
    "decimal years": (DATES.dt.year + DATES.dt.day_of_year / 366).round(3),
    "Polish": DATES.map(lambda day: format_date(day, "long", "pl")),
    "Unix time": (DATES - pd.Timestamp(0)).dt.days * 86_400,
}


def days(low, high):
    return pd.to_timedelta(RANDOM.integers(low, high, ROWS), "D")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_sale_is_told_from_building_listing_and_scraping(spelling):
    table = HOMES.assign(
        completed=DATES - days(300, 25_000), sold=SPELLINGS[spelling], seen=pd.Timestamp("2024-07-01") + days(0, 20)
    )
    assert found(table) == {"sold": "date", "seen": "ignore"}


def test_of_several_steps_of_a_sale_the_last_is_taken():
    assert found(HOMES.assign(listed=DATES - days(5, 90), sold=DATES, before=DATES - days(400, 4000))) == {
        "sold": "date",
        "listed": "ignore",
    }


def test_a_scrape_that_goes_an_area_at_a_time_is_no_date():
    seen = pd.Timestamp("2024-07-01") + pd.to_timedelta(2 * pd.factorize(HOMES.zone)[0], "D") + days(0, 2)
    assert found(HOMES.assign(seen=seen)) == {"seen": "ignore"}
    assert found(HOMES.assign(sold=pd.Timestamp("2024-07-01") + days(0, 70))) == {"sold": "date"}


def test_amounts_and_codes_are_no_dates():
    table = HOMES.assign(fee_month=RANDOM.integers(10_000, 80_000, ROWS), lot=RANDOM.uniform(1900, 2100, ROWS).round())
    table = table.assign(
        area_code=RANDOM.choice([110101, 110102, 110105, 110106], ROWS), floor=RANDOM.integers(1, 13, ROWS)
    )
    assert "date" not in {*found(table).values(), *found(table, nameless=False).values()}
    assert "year" not in found(table).values()


@pytest.mark.parametrize(
    ("role", "cells"),
    [
        ("month", DATES.dt.month),
        ("month", DATES.map(lambda day: format_date(day, "LLLL", "fi"))),
        ("quarter", "Q" + DATES.dt.quarter.astype(str)),
    ],
    ids=range(3),
)
def test_a_year_and_its_part_make_a_date(role, cells):
    assert found(HOMES.assign(year=DATES.dt.year, part=cells)) == {"year": "year", "part": role}


def test_a_year_given_as_the_date_is_joined_by_its_month():
    table = HOMES.assign(year=DATES.dt.year, month=DATES.dt.month, worded=SPELLINGS["Polish"])
    assert found(table, year="date") == {"year": "year", "month": "month", "worded": "ignore"}
    assert found(table, worded="date")["worded"] == "date"


def test_a_model_with_year_and_month_follows_the_market_and_needs_neither():
    rise = np.exp(0.1 * (DATES - DATES.min()).dt.days / 365)
    table = HOMES.assign(price=(HOMES.price * rise).round(), a=DATES.dt.year, b=DATES.dt.month)
    outcome = fit(table, {"features": {"formulas": {"age": "a - built"}}})
    assert outcome.scheme.startswith("forward")
    new = table.drop(columns=["price", "a", "b"])[:50]
    assert set(value(new).as_of) == {"2022-12-01"}
    early = value(new.assign(a=2019, b=12))
    assert early.price.equals(value(new, as_of="2019-12-01").price)
    assert 1.2 < (value(new).price / early.price).median() < 1.5


def test_validation_goes_forward_unless_the_rows_to_value_are_among_the_sales():
    table = HOMES.assign(sold=DATES)
    unsold = table.drop(columns="price")
    late = DATES.quantile(0.7) < DATES
    assert "Validation: forward" in dry_run(listings=table)
    assert "Validation: forward" in dry_run(listings=[table[~late], unsold[late]])
    assert "Validation: 5-fold" in dry_run(listings=[table[::2], unsold[1::2]])
    assert "Validation: 5-fold" in dry_run(listings=table, config="ames-stack")


def test_paperwork_a_log_and_a_date_with_gaps_lose_to_the_sale():
    later = DATES + days(5, 60)
    logged = later + pd.to_timedelta(RANDOM.integers(0, 86_400, ROWS), "s")
    assert found(HOMES.assign(sale_date=DATES, deed_date=later), nameless=False)["sale_date"] == "date"
    assert found(HOMES.assign(sold=DATES, logged=logged, recorded=later.where(HOMES.index % 3 > 0)))["sold"] == "date"
