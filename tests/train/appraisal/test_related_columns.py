import numpy as np
import pytest

from train.appraisal.related_columns import related_columns


@pytest.mark.parametrize("seed", range(3))
def test_columns_of_one_meaning_are_found_whatever_they_are_called(seed):
    random = np.random.default_rng(seed)
    size = 800
    upstairs = random.lognormal(4.5, 0.4, size).round()
    cellar = random.integers(10, 90, size) * (random.random(size) < 0.5) * 1.0
    plot = random.lognormal(6, 0.8, size)
    kind = random.integers(0, 3, size)
    heating = random.integers(0, 4, size)
    garage = random.random(size) < 0.7
    unfilled = np.where(random.random(size) < 0.1, np.nan, 1)
    expected = [
        {"α": upstairs + cellar, "β": upstairs, "γ": cellar},
        {"土地": plot, "敷地": (plot / 3.3 * random.normal(1, 0.05, size)).round()},
        {name: (kind == at) * 1.0 for at, name in enumerate("ijk")},
        {"p": heating * 1.0, "q": np.array(["gas", "oil", "coal", "wood"], dtype=object)[heating]},
        {"гараж м2": garage * random.uniform(12, 40, size), "тип гараж": np.where(garage, "box", "").astype(object)},
    ]
    apart = {
        "rooms": (upstairs / 30 + random.normal(0, 1, size)).round() * unfilled,
        "built": random.integers(1900, 2020, size) * unfilled,
        "waterfront": (np.arange(size) < 6) * 1.0,
        "lift": (np.arange(size) > size - 6) * 1.0,
        "street": random.integers(0, 400, size).astype(str).astype(object),
        "constant": np.ones(size),
    }
    columns = apart | {name: cells for group in expected for name, cells in group.items()}
    found = related_columns(columns)
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))
    assert found[0][0] == "α"


def test_a_word_in_common_lowers_the_bar():
    random = np.random.default_rng(0)
    first = random.normal(size=2_000)
    second = first + random.normal(0, 0.6, 2_000)
    assert related_columns({"superficie_total": first, "superficie_cubierta": second})
    assert not related_columns({"superficie": first, "ambientes": second})
