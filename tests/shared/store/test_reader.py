import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from shared.errors import InputError
from shared.store.reader import Sources, open_store
from tests.stores import write_store

STORE = Path("embeddings.h5")


def test_rows_come_back_in_the_order_asked():
    write_store(photos=[(f"{at:05}", at, [at % 1000, 1]) for at in range(5_000)])
    rows = np.random.default_rng(0).integers(0, 5_000, 300)
    with open_store(STORE) as store:
        assert store.vectors("photos", "clip", rows)[:, 0].tolist() == (rows % 1000).tolist()


def test_a_reader_keeps_its_store_while_another_is_published():
    write_store(photos=[("b", "b", [2, 2])])
    with open_store(STORE) as store:
        write_store(photos=[("a", "a", [1, 1])])
        assert store.vectors("photos", "clip", np.array([0])).tolist() == [[2, 2]]


def test_format_1_opens_whole_with_every_table_as_sales_and_a_write_upgrades_it():
    write_store(photos=[("a", "a", [1, 2])])
    with h5py.File(STORE, "r+") as file:
        file.attrs["format_version"] = 1
        file.attrs["sources"] = json.dumps({"tables": ["a.csv", "listings.csv"], "folders": ["images"], "columns": {}})
    with open_store(STORE) as store:
        assert store.sources == Sources(["a.csv", "listings.csv"], ["images"], to_value=[])
    write_store(photos=[("b", "b", [3, 4])])
    with open_store(STORE) as store, h5py.File(STORE, locking=False) as file:
        assert file.attrs["format_version"] == 2
        assert (store.sources.tables, store.sources.to_value) == (["a.csv", "listings.csv"], [])
        assert store.vectors("photos", "clip", np.arange(2)).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("damage", ["cut", "text", "foreign", "newer"])
def test_a_damaged_or_newer_store_is_named(damage):
    write_store(photos=[("a", "a", [1, 1])])
    if damage in ("cut", "text"):
        STORE.write_bytes(STORE.read_bytes()[:3000] if damage == "cut" else b"id,price")
    else:
        with h5py.File(STORE, "w" if damage == "foreign" else "r+") as file:
            file.attrs["other" if damage == "foreign" else "format_version"] = 99
    with pytest.raises(InputError, match="Upgrade" if damage == "newer" else "damaged or is not"), open_store(STORE):
        pass
