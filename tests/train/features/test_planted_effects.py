"""Each is planted in a market, and then looked for in the values."""

import numpy as np
import pytest

from shared.errors import InputError
from tests.train.conftest import ALL, fit, log_ratio, market, rmsle, value
from tests.train.features.rows import homes, learn
from train.features.postcodes import Postcodes


def test_a_postcode_with_no_sales_borrows_from_its_wider_area(town):
    area = town.id % 2
    fit(town.assign(zip=np.where(area, 98_100, 2_100) + town.id % 90, price=town.price * np.where(area, 2, 1)))
    assert log_ratio(value(town.assign(zip="98199")).price, value(town.assign(zip="02199")).price).mean() > 0.5
    made = learn(Postcodes(), homes(categories={"postcode": ["n1 9gu", "n1 9gt", "n1 8aa", "n1 8ab"]})).categories
    assert made["(postcode less 1)"].tolist() == ["n19g*", "n19g*", "n18a*", "n18a*"]


def test_words_count_without_a_store(town):
    sunny = np.random.default_rng(0).random(200) < 0.5
    town = town.assign(price=town.price * np.where(sunny, 1.5, 1))
    texts = [f"home number {at} with {'a lake view' if lake else 'two sheds'}" for at, lake in enumerate(sunny)]
    assert rmsle(fit(town.assign(remarks=texts))) < 0.5 * rmsle(fit(town, out="plain"))
    with pytest.raises(InputError, match='lacks "remarks"'):
        value(town)


def test_a_few_wild_prices_do_not_bend_the_model():
    sales, new = market(), market(seed=1)
    fit(sales, ALL)
    clean = value(new).price
    outcome = fit(
        sales.assign(price=sales.price * np.select([sales.id % 100 == 1, sales.id % 100 == 2], [100, 0.05], 1)), ALL
    )
    assert np.abs(log_ratio(value(new).price, clean)).mean() < 0.015
    assert rmsle(outcome) > 0.3  # they still count in the score


@pytest.mark.parametrize("emptied", [["area"], ["view"], ["latitude", "longitude"]], ids="+".join)
def test_a_column_that_is_empty_at_prediction_time_does_not_bias_the_values(emptied):
    def with_extras(sales):
        garage, view = sales.id % 5 > 0, (sales.id % 7 < 2).astype(int)
        return sales.assign(
            garage=np.where(garage, "yes", ""), view=view, price=sales.price * np.exp(0.3 * garage + 0.4 * view)
        )

    fit(with_extras(market()), ALL)
    new = with_extras(market(seed=1))
    without = value(new.assign(**dict.fromkeys(emptied, "")))
    assert abs(log_ratio(without.price, value(new).price).mean()) < 0.03
    assert f"{emptied[0]} is empty" in without["flags"][0]
    assert without.fsd.mean() > 1.3 * value(new).fsd.mean()
