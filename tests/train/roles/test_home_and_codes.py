import numpy as np
import pandas as pd
import pytest

from tests.train.roles.conftest import ROWS, found, market
from train.job import dry_run

HOMES, _, _, _ = market()
RANDOM = np.random.default_rng(2)


@pytest.mark.parametrize("spelling", ["A{}", "{}", "0{}"])
def test_a_key_whose_repeats_are_one_home_is_the_home(spelling):
    homes = HOMES.assign(key=[spelling.format(each) for each in RANDOM.integers(10**8, 10**9, ROWS)])
    again = homes[:100].assign(price=(homes.price[:100] * RANDOM.uniform(1, 1.3, 100)).round(-3))
    assert found(pd.concat([homes, again])) == {"key": "home"}


def test_a_building_or_a_number_in_the_street_is_not():
    building = RANDOM.integers(0, 150, ROWS)
    table = HOMES.assign(parcel=[f"P{each}" for each in building], built=1900 + building // 2)
    table = table.assign(house_number=RANDOM.integers(1, 90, ROWS), property_no=RANDOM.integers(1, 90, ROWS))
    assert found(table, nameless=False) == {"parcel": "category"}


def test_a_number_is_a_label_where_prices_jump_from_one_to_the_next():
    areas = RANDOM.integers(0, 25, ROWS)
    floor = RANDOM.integers(1, 26, ROWS)
    price = HOMES.price * np.exp(RANDOM.normal(0, 0.4, 25)[areas] + 0.03 * floor)
    assert found(HOMES.assign(code=100 + 20 * areas, floor=floor, price=price.round())) == {"code": "category"}


def test_lettered_cells_among_numbers_are_labels_and_one_typing_error_is_not():
    classes = RANDOM.choice(["1", "2", "4", "1A"], ROWS, p=[0.6, 0.2, 0.17, 0.03])
    table = HOMES.assign(tax=classes, area=["9O", *HOMES.area[1:]])
    assert found(table) == {"tax": "category"}


def test_held_out_prices_make_no_label():
    homes, _, _, dates = market()
    areas = RANDOM.integers(0, 15, ROWS)
    late = dates > "2019-12-31"
    table = homes.assign(date=dates, c=areas, price=homes.price * np.exp(late * RANDOM.normal(0, 0.8, 15)[areas]))
    assert '"c": category' in dry_run(listings=table)
    assert '"c": number' in dry_run(listings=table, until="2019-12-31")
