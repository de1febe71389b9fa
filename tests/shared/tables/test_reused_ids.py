from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.tables.reused_ids import reused_ids
from train.config.layers import ConfigLayers
from train.data.sales import read_sales
from train.roles.inference import infer_roles

SOLD = town_listings(200)[0].assign(sold="2021-03-25", status="Sold", garage=["yes", "no"] * 100)
OTHERS = town_listings(200, seed=1)[0]
AGAIN = SOLD[:40]
NEW_PRICES = OTHERS.price[:40]


def reused(*tables, training=False):
    paths = [Path(f"{at}.csv") for at in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, index=False)
    sales = read_sales(paths)
    return reused_ids(
        sales.listings,
        infer_roles(sales, ConfigLayers.read(None, {}).for_rows(0)) if training else sales.listings.roles({}, {}),
    )


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("homes", [5, 20, 200])
def test_a_table_that_restarts_its_numbering_is_found(homes, training):
    assert reused(SOLD, OTHERS[:homes], training=training).tolist() == [False] * 200 + [True] * homes


def test_only_the_ids_that_an_earlier_table_has_are_marked():
    overlapping = OTHERS[:30].assign(id=range(181, 211))
    assert np.flatnonzero(reused(SOLD, AGAIN, overlapping)).tolist() == list(range(240, 260))


@pytest.mark.parametrize("kept", [["area_m2"], ["district"], ["address"]])
def test_one_column_is_enough_on_many_homes(kept):
    first = SOLD.assign(address=[f"{at} Elm Street" for at in range(200)])
    second = OTHERS.assign(address=[f"{at} Oak Street" for at in range(200)])
    assert reused(first[["id", "price", *kept]], second[["id", *kept]])[200:].all()


SAME_HOMES = {
    "corrected prices": AGAIN.assign(price=NEW_PRICES),
    "resold": AGAIN.assign(price=NEW_PRICES, sold="2024-05-27", status="Active", title=OTHERS.title[:40]),
    "saved in other spellings": AGAIN.assign(
        area_m2=[f"{area},0 m²" for area in AGAIN.area_m2],
        year_built=AGAIN.year_built.astype(float),
        district=AGAIN.district.str.upper(),
        sold="25.03.2021",
        garage=["Y", "N"] * 20,
    ),
    "renovated": AGAIN.assign(area_m2=AGAIN.area_m2 + 60, bedrooms=AGAIN.bedrooms + 1, title="Rebuilt, like new"),
    "one renovated": AGAIN[:1].assign(area_m2=400, bedrooms=8, title="Rebuilt, like new"),
    "emptied cells": AGAIN.assign(area_m2="", bedrooms="n/a", district="", year_built=""),
    "id and price": pd.DataFrame({"id": AGAIN.id, "price": NEW_PRICES}),
    "facts of the sale": pd.DataFrame({"id": AGAIN.id, "price": NEW_PRICES, "sold": "2024-05-27", "status": "Active"}),
    "corrected areas": pd.DataFrame({"id": AGAIN.id, "area_m2": AGAIN.area_m2 + 3}),
    "in another order": SOLD[::-1],
    "new ids": OTHERS.assign(id=OTHERS.id + 200),
}


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("case", SAME_HOMES)
def test_the_same_homes_listed_again_do_not_count(case, training):
    assert not reused(SOLD, SAME_HOMES[case], training=training).any()


def test_one_table_or_no_id_has_none():
    assert not reused(pd.concat([SOLD, OTHERS])).any()
    assert not reused(SOLD.drop(columns="id"), OTHERS.drop(columns="id")).any()
