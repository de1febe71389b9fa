import numpy as np
import pytest

from shared.errors import InputError
from tests.train.conftest import fit
from tests.train.roles.conftest import ROWS, found, market

HOMES, _, _, DATES = market()
RANDOM = np.random.default_rng(3)
PRICE = HOMES.price
ASSESSED = (PRICE * RANDOM.lognormal(-0.3, 0.25, ROWS)).round(-2)
PARKING = RANDOM.choice([0, 1], ROWS) * RANDOM.integers(20, 60, ROWS) * 1000
WIDTH, DEPTH = RANDOM.uniform(8, 30, (2, ROWS)).round(1)
SOME = RANDOM.random(ROWS) < 0.4
LEAKS = {
    "unit price": {"leak": (PRICE / HOMES.area).round()},
    "in another unit, unrounded": {"leak": PRICE / HOMES.area / 10.764},
    "on some rows": {"leak": (PRICE / HOMES.area).round().where(SOME)},
    "net of parking": {"leak": ((PRICE - PARKING) / HOMES.area).round()},
    "ratio": {"assessed": ASSESSED, "leak": (ASSESSED / PRICE).round(2)},
    "inverse ratio": {"assessed": ASSESSED, "leak": (PRICE / ASSESSED).round(3)},
    "yield": {"rent": (ASSESSED / 200).round(), "leak": (1200 * (ASSESSED / 200).round() / PRICE).round(2)},
    "difference": {"assessed": ASSESSED, "leak": PRICE - ASSESSED},
    "change in percent": {"assessed": ASSESSED, "leak": (100 * (PRICE / ASSESSED - 1)).round(1)},
    "three factors": {"width": WIDTH, "depth": DEPTH, "leak": (PRICE / WIDTH / DEPTH).round(1)},
    "ratio to a sum": {
        "land": PARKING + 9000 * WIDTH,
        "built on": ASSESSED,
        "leak": ((PARKING + 9000 * WIDTH + ASSESSED) / PRICE).round(3),
    },
    "an exact product": {"nights": WIDTH.round(), "leak": PRICE * WIDTH.round()},
    "this very sale": {"leak": PRICE.where(SOME, ASSESSED)},
}


@pytest.mark.parametrize("kind", LEAKS)
def test_the_column_made_from_the_price_goes_whatever_it_is_called(kind):
    assert found(HOMES.assign(**LEAKS[kind])) == {"leak": "ignore"}


@pytest.mark.parametrize("seed", range(4))
def test_fair_columns_stay(seed):
    homes = market(seed)[0][: 25 * 2**seed]
    close = homes.price * np.random.default_rng(seed).lognormal(-0.05, 0.08, (2, len(homes)))[0]
    fair = {
        "assessed_value": close.round(-2),
        "last_sale_price": (0.8 * close).round(-3),
        "HOA $/month": homes.area * 3,
    }
    assert found(homes.assign(**fair), nameless=False) == {}


def test_an_earlier_asking_price_is_of_this_deal():
    asked = (PRICE * RANDOM.lognormal(0.05, 0.06, ROWS)).round(-3)
    assert found(HOMES.assign(PreviousListPrice=asked), nameless=False) == {"PreviousListPrice": "ignore"}


def test_where_the_cells_cannot_say_the_user_is_asked():
    land = (PRICE * RANDOM.uniform(0.1, 0.7, ROWS)).round(-3)
    table = HOMES.assign(land=land, rest=PRICE - land)
    with pytest.raises(InputError, match=r'"c5", "c6" give "price".*--role COLUMN=ignore'):
        found(table)
    assert found(table, rest="ignore") == found(table, land="number") == {"rest": "ignore"}
    assert found(table, land="number", rest="number") == {}


def test_a_leak_that_the_user_keeps_costs_no_other_column():
    assert found(HOMES.assign(**LEAKS["unit price"]), leak="number") == {}


@pytest.mark.parametrize(
    ("stated", "masked"),
    [(PRICE / 1000, True), (PRICE / 10_000 * RANDOM.lognormal(0, 0.04, ROWS), True), (HOMES.area, False)],
    ids=range(3),
)
def test_a_number_in_a_text_is_masked_if_it_follows_the_price(stated, masked):
    outcome = fit(HOMES.assign(title=[f"Bright flat, {number:.0f} and no less" for number in stated]))
    assert outcome.model.columns["title"].masked == masked
    assert (len(set(outcome.data.subjects.homes.texts["title"])) == 1) == masked


def test_beside_a_named_area_looser_leaks_go_too():
    noise = RANDOM.lognormal(0, 0.04, (2, ROWS))
    leaks = {"a": (PRICE / 220 * noise[0]).round(), "b": (PRICE / HOMES.area * noise[1]).round()}
    leaks["c"] = [f"vente-{price:.0f}" for price in PRICE.round(-4)]
    assert found(HOMES.assign(**leaks), nameless=False) == dict.fromkeys(leaks, "ignore")
