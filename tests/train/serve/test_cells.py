import json

import numpy as np
import pytest

from tests.train.serve.conftest import MARKUP

POOL = f"pool {MARKUP}"
HOME = {
    "area": 120,
    "garden": 1.234,
    "date": "2021-02-01",
    POOL: 1,
    "kind": "Flat",
    "latitude": 47.05,
    "longitude": -121.9,
}
SPELLINGS = [
    {},
    {"area": "120 m²", "garden": "1,234", "date": "01/02/2021", POOL: "yes", "kind": " FLAT"},
    {"area": "1291,669 sq ft", "garden": "1,2340", "date": "1 Feb 2021", POOL: True, "latitude": "47,05"},
    {"area": "120", "date": "20210201", "price": "unknown", "latitude": "47.050"},
]
# In a file, these would show that the decimal mark is a point, and that the month comes first.
COMPANY = [{"garden": f"{at},000.5", "date": f"01/{13 + at}/2021", "area": f"{at} ft²", "id": at} for at in range(1, 9)]


def post(client, homes):
    body = json.dumps({"homes": [{"columns": home} for home in homes]})
    return client.post("/v1/valuations", content=body, headers={"Content-Type": "application/json"})


def valued(client, homes):
    answer = post(client, homes)
    assert answer.status_code == 200, answer.text
    return [(each["value"], each["high"], each["as_of"], each["flags"]) for each in answer.json()["valuations"]]


def test_a_home_has_one_value_however_it_is_spelled(client):
    first, *others = (valued(client, [HOME | spelling])[0] for spelling in SPELLINGS)
    assert [each[0] for each in others] == pytest.approx([first[0]] * 3, rel=1e-6)
    assert [each[2:] for each in others] == [first[2:]] * 3
    assert valued(client, [{name.upper(): cell for name, cell in HOME.items()}]) == [first]
    assert valued(client, [HOME | {"garden": 2.9}])[0][0] > 1.05 * first[0]


def test_a_home_has_one_value_in_any_company(client):
    homes = [HOME | each for each in SPELLINGS + COMPANY] + [{"area": 90, "kind": "Barn"}, {}]
    alone = [valued(client, [home])[0] for home in homes]
    for seed in range(5):
        chosen = np.random.default_rng(seed).permutation(len(homes))[: 14 - 2 * seed]
        for at, found in zip(chosen, valued(client, [homes[at] for at in chosen]), strict=True):
            assert found[:2] == pytest.approx(alone[at][:2])
            assert found[2:] == alone[at][2:]


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("aera", 100, 'Closest: "area"'),
        ("area", "spacious", "must be a number"),
        ("area", "3 years", "must be a number"),
        ("area", float("inf"), "finite"),
        ("area", 10**400, "finite"),
        ("area", "1e300", "must be a number"),
        ("area", [120], "a number, a text"),
        ("kind", "\ud800", "not valid Unicode"),
        ("kind", "x" * 100_001, "the limit"),
        ("date", "2021-02-30", "clear date"),
        (POOL, "perhaps", "must be a number"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_or_unknown_column_is_named(client, name, cell, words):
    answer = post(client, [HOME, HOME | {name: cell}])
    error = answer.json()["error"]
    assert (answer.status_code, error["column"]) == (422, name)
    assert error["message"].startswith(f'homes.1.columns: "{name}"')
    assert words in error["message"]
