"""What must hold of the whole product, with default settings, on the generated town."""

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from train.job import train
from train.valuation import predict

START = pd.Timestamp("2020-01-01")
OUTPUTS = ["price", "low", "high", "fsd", "grade", "flags"]


def town(size, first_id, years=(0, 3), index=lambda years: 0.04 * years):
    """Under names from which domain features are made. Prices follow the columns, the place and the market."""
    listings, hidden = town_listings(size, first_id=first_id)
    random = np.random.default_rng(first_id)
    sold, (north, east) = random.uniform(*years, size), random.random((2, size))
    grade = 4 + (hidden.upkeep * 8).astype(int)
    worth = index(sold) + 0.15 * np.sin(5 * north) * np.cos(5 * east) - 0.4 * (hidden.interior - 0.5)
    return (
        listings.drop(columns="title")
        .rename(columns={"area_m2": "living_area"})
        .assign(
            grade=grade,
            garage=np.where(random.random(size) < 0.3, "", "attached"),
            latitude=(47 + north / 10).round(5),
            longitude=(east / 7 - 122).round(5),
            sale_date=START + pd.to_timedelta((365 * sold).round(), "D"),
            price=(listings.price * np.exp(worth)).round(),
        )
    )


SALES = town(400, 1)
NEW = town(60, 5_000, years=(2, 3.2)).drop(columns="price")
NEW = NEW.assign(bedrooms=NEW.bedrooms.where(NEW.id % 7 > 0), sale_date=NEW.sale_date.where(NEW.id % 3 > 0))


def trained(sales):
    return train(listings=sales, use_store=False, out=None).model


def valued(model, homes):
    return predict(model, homes).values[OUTPUTS]


def assert_same(found, expected, rtol=1e-9):
    pd.testing.assert_frame_equal(found.reset_index(drop=True), expected.reset_index(drop=True), rtol=rtol)


@pytest.fixture(scope="module")
def model():
    return trained(SALES)


def test_renaming_ids_changes_no_value(model):
    expected = valued(model, NEW)
    for ids in (range(1, 61), [f"home-{at}" for at in range(60)]):
        assert_same(valued(model, NEW.assign(id=ids)), expected)
    assert_same(valued(trained(SALES.assign(id=SALES.price.rank(method="first").astype(int))), NEW), expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_rows_company_changes_nothing(model, seed):
    random, expected = np.random.default_rng(seed), valued(model, NEW)
    rows = random.permutation(60)[: [1, 9, 30][seed]]
    assert_same(valued(model, NEW.iloc[rows]), expected.iloc[rows])
    odd = NEW.assign(garage="", living_area="on request", latitude=NEW.latitude + seed, grade=99)
    assert_same(valued(model, pd.concat([NEW.iloc[rows], odd]))[: len(rows)], expected.iloc[rows])


def test_a_rows_reasons_and_comparables_do_not_depend_on_its_company(model):
    alone, among = (
        predict(model, homes, comps=3, explain=True)
        for homes in (NEW[:2], NEW.assign(garage=[*NEW.garage[:2], *[""] * 58]))
    )
    assert_same(among.reasons[:2], alone.reasons, rtol=1e-6)
    assert_same(among.comps[:6], alone.comps)


def test_the_order_of_columns_changes_nothing(model):
    for seed in range(3):
        assert_same(valued(model, NEW.sample(frac=1, axis=1, random_state=seed)), valued(model, NEW))


def test_values_scale_with_the_currency(model):
    expected, found = valued(model, NEW), valued(trained(SALES.assign(price=SALES.price * 150)), NEW)
    np.testing.assert_allclose(found.price / 150, expected.price, rtol=0.005)
    np.testing.assert_allclose(found.high / 150, expected.high, rtol=0.03)


def test_values_do_not_fall_as_the_area_grows(model):
    factors = [1 / 20, 1 / 10, 1 / 5, 1 / 2, 1, 2, 5, 10, 20]
    sweep = [valued(model, NEW.assign(living_area=NEW.living_area * factor)) for factor in factors]
    values = np.column_stack([each.price for each in sweep])
    assert (np.diff(np.log(values), axis=1) > -0.005).all()
    assert (values[:, -1] > 2 * values[:, 0]).all()
    for extreme in (sweep[0], sweep[-1]):
        assert extreme["flags"].str.contains("living_area is outside").all()


@pytest.mark.parametrize(
    "index",
    [
        lambda years: 0.35 * (years > 2.5),
        lambda years: 0.35 * np.clip(years - 1.5, 0, 9) / 1.5,
        lambda years: -0.4 * np.clip(years - 2, 0, 0.7) / 0.7,
    ],
    ids=["jump", "boom", "crash"],
)
def test_values_are_unbiased_after_the_market_has_moved(index):
    new = town(300, 5_000, years=(2.95, 3.05), index=index)
    found = valued(trained(town(500, 1, index=index)), new.drop(columns="price"))
    assert np.log(found.price / new.price).median() == pytest.approx(0, abs=0.03)
    assert new.price.between(found.low, found.high).mean() > 0.83
