import numpy as np
import pandas as pd
import pytest

from shared.tables.numbers import NumberColumn
from shared.tables.roles import Column
from train.appraisal.money import Money, choose_currency
from train.features.target_scale import TargetScale

SEATTLE = (47.6, -122.3)
BUENOS_AIRES = (-34.6, -58.4)
NOWHERE = (np.nan, np.nan)


@pytest.mark.parametrize(
    ("name", "cell", "constants", "place", "expected"),
    [
        ("price", "$538,214", {}, NOWHERE, "$538,000"),
        ("price", "€ 538.214", {}, SEATTLE, "€538,000"),
        ("Preis (CHF)", "538214", {}, NOWHERE, "CHF\xa0538,000"),
        ("price_usd", "538214", {}, BUENOS_AIRES, "$538,000"),
        ("price", "538214", {"moneda": "gbp"}, NOWHERE, "£538,000"),
        ("price", "538214", {"zone": "rs"}, NOWHERE, "538,000"),
        ("Price ($000s)", "538214", {}, SEATTLE, "538,000"),
        ("总价(万元)", "538214", {}, NOWHERE, "538,000"),
        ("price", "538214", {}, SEATTLE, "$538,000"),
        ("price", "538214", {}, BUENOS_AIRES, "538,000"),
    ],
)
def test_the_currency_is_the_tables_or_else_the_places(name, cell, constants, place, expected):
    columns = {name: Column("target", unit=NumberColumn(pd.Series([cell], name=name)).unit())}
    currency = choose_currency(columns, constants, np.array(place) + np.array([[0, 0], [0.01, 0.01]]))
    money = Money.of(columns, constants, currency, TargetScale.of(np.array([1.0, 2]), log=True))
    assert money.text(538_214.3) == expected


def test_figures_are_rounded_to_suit_their_size():
    money = Money("$", "", None)
    assert [money.text(each) for each in (1_254_321, 1_856.2, 95.43)] == ["$1,250,000", "$1,860", "$95.40"]
    assert [money.text(each, 100, signed=True) for each in (12_345, -12_345, -20)] == ["+$12,300", "−$12,300", "$0"]
    assert [money.exact(each) for each in (221_950.0, 99.5)] == ["$221,950", "$99.50"]
    score = Money.of({"score": Column("target")}, {}, "", TargetScale.of(np.array([-0.4, 0.4]), log=False))
    assert [score.text(each) for each in (-0.7123, 0.0004)] == ["−0.71", "0.00"]
