import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from train.cleaning.dataset import prepare
from train.config.layers import ConfigLayers
from train.data.parsing import Spelling, parse
from train.data.sales import read_sales

RANDOM = np.random.default_rng(0)
AREA = RANDOM.lognormal(4.6, 0.3, 200).round(1)
LOT = RANDOM.lognormal(9, 0.5, 200).round()
PRICE = (3000 * AREA * RANDOM.lognormal(0, 0.2, 200)).round(-2)
LARGE = LOT > 11_000


def sales(tmp_path, **columns):
    pd.DataFrame(columns).to_csv(tmp_path / "sales.csv", index=False)
    return read_sales([tmp_path / "sales.csv"])


def prepared(tmp_path, roles=None, say=print, **columns):
    config = ConfigLayers.read(None, {"roles": {"price": "target"} | (roles or {})}).for_rows(0)
    return prepare(sales(tmp_path, **{"area": AREA, "price": PRICE} | columns), config, say)


def test_a_column_of_units_converts_its_own_numbers_in_training_and_in_a_later_row(tmp_path):
    said = []
    lots = np.where(LARGE, (LOT / 43_560).round(4), LOT)
    data = prepared(tmp_path, say=said.append, lot=lots, c1=np.where(LARGE, "Acres", "sqft"))
    np.testing.assert_allclose(data.subjects.homes.numbers["lot"], LOT, rtol=1e-3)
    np.testing.assert_allclose(data.subjects.homes.numbers["area"], AREA)
    assert '"lot" is converted to sqft, by "c1".' in said

    later = sales(tmp_path, lot=["1", "1 acre", "900", "3"], c1=["acres", "acres", "", "bigha"], area=100)
    lots = parse(later.listings, data.columns, Spelling()).frame["lot"]
    np.testing.assert_allclose(lots, [43_560, 43_560, 900, np.nan])


def test_numbers_that_are_already_in_one_unit_stay(tmp_path):
    data = prepared(tmp_path, lot=LOT, shown_in=np.where(LARGE, "acres", "sqft"))
    np.testing.assert_allclose(data.subjects.homes.numbers["lot"], LOT)


def test_rents_are_converted_to_one_period(tmp_path):
    rents = np.where(LARGE, PRICE * 12, PRICE)
    np.testing.assert_allclose(prepared(tmp_path, price=rents, paid=np.where(LARGE, "yearly", "monthly")).y, PRICE)


def test_prices_in_two_currencies_stop_the_run(tmp_path):
    currencies = np.where(LARGE, "ARS", "USD")
    prices = np.where(LARGE, 60 * PRICE, PRICE)
    with pytest.raises(InputError, match='"c1" has "ARS", "USD"'):
        prepared(tmp_path, price=prices, c1=currencies)
    prepared(tmp_path, {"c1": "ignore"}, price=prices, c1=currencies)
    prepared(tmp_path, c1=currencies)


def test_many_prices_with_digits_that_cannot_be_read_stop_the_run(tmp_path):
    with pytest.raises(InputError, match='"2 tỷ 5"'):
        prepared(tmp_path, price=np.where(LARGE, "2 tỷ 5", PRICE.astype(str)))
    data = prepared(tmp_path, price=np.where(LARGE, "on request", PRICE.astype(str)))
    assert len(data.training) == (~LARGE).sum()
