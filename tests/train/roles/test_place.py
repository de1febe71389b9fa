import numpy as np
import pytest

from shared.errors import InputError
from tests.train.conftest import fit, value
from tests.train.roles.conftest import ROWS, found, market

HOMES, NORTH, EAST, _ = market()
CITIES = {"Lyon": (45.76, 4.84), "Nairobi": (-1.29, 36.82), "Lima": (-12.05, -77.04), "Osaka": (34.69, 135.5)}
CITIES |= {"London": (51.51, -0.02), "Cairo": (30.04, 31.24)}
PAIR = {"north": "latitude", "east": "longitude"}


def place(city="Lyon"):
    return (CITIES[city][0] + 0.05 * NORTH).round(5), (CITIES[city][1] + 0.06 * EAST).round(5)


@pytest.mark.parametrize("city", CITIES)
def test_a_pair_is_found_in_either_order_and_distances_are_not(city):
    north, east = place(city)
    table = HOMES.assign(to_centre=np.hypot(NORTH, EAST), to_station=np.hypot(NORTH - 0.3, EAST))
    assert found(table.assign(north=north, east=east)) == found(table.assign(east=east, north=north)) == PAIR
    assert found(table) == {}


def test_degrees_beat_metres_and_a_home_s_point_beats_its_district_s():
    north, east = place()
    metres = HOMES.assign(y=(5_070_000 + 5000 * NORTH).round(1), x=(642_000 + 5000 * EAST).round(1))
    assert sorted(found(metres).values()) == ["latitude", "longitude"]
    district = metres.assign(lat=north.round(1) + 0.001, lon=east.round(1) + 0.001)
    assert found(district.assign(north=north, east=east), nameless=False) == PAIR


@pytest.mark.parametrize(
    "spelling",
    ["{0}, {1}", "[{1}, {0}]", "POINT ({1} {0})", '{{"type": "Point", "coordinates": [{1}, {0}]}}', "{0}° N {1}° E"],
)
def test_one_cell_gives_what_two_columns_do(spelling):
    north, east = place()
    table = HOMES.assign(where=[spelling.format(*point) for point in zip(north, east, strict=True)])
    outcome = fit(table)
    np.testing.assert_allclose(outcome.data.subjects.homes.places, np.column_stack([north, east]))
    assert value(table[:1], comps=1).price[0] == value(table[:9]).price[0]


def test_names_that_put_a_city_in_the_antarctic_are_swapped():
    north, east = place("Lima")
    assert found(HOMES.assign(lat=east, lng=north), nameless=False) == {"lng": "latitude", "lat": "longitude"}


def test_half_a_place_is_completed_or_refused():
    north, east = place()
    assert found(HOMES.assign(north=north, east=east), north="latitude") == PAIR
    with pytest.raises(InputError, match="half a place"):
        found(HOMES.assign(north=north), north="latitude")


@pytest.mark.parametrize("seed", range(3))
def test_measurements_are_no_place(seed):
    random = np.random.default_rng(seed)
    land, building = (HOMES.price * random.lognormal(-0.7, 0.3, (2, ROWS))[at] for at in range(2))
    scores = {f"score {at}": random.normal(at, 1, ROWS) for at in range(4)}
    assert found(HOMES.assign(land=land.round(), building=building.round(), **scores)) == {}
