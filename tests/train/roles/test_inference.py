from pathlib import Path

import numpy as np
import pytest
import yaml

from scripts.town import town_listings
from shared.errors import InputError
from shared.tables.listings import Listings
from tests.train.conftest import fit
from train.command import main
from train.config.layers import ConfigLayers
from train.data.sales import read_sales
from train.job import dry_run
from train.roles.inference import infer_roles

TOWN = town_listings(60)[0]


def roles(table, asked=None, training=True):
    table.to_csv("sales.csv", index=False)
    sales = read_sales([Path("sales.csv")])
    found = (
        infer_roles(sales, ConfigLayers.read(None, {"roles": asked or {}}).for_rows(0))
        if training
        else sales.listings.roles(asked or {}, {})
    )
    return {name: column.role for name, column in found.items()}


def test_roles_are_inferred():
    rows = np.arange(60)
    more = {
        "Sold Date": ([f"2024-01-{1 + at % 28:02}" for at in rows], "date"),
        "listed_date": ("2023-12-01", "number"),
        "ParcelID": (rows // 2, "home"),
        "LAT": (47 + rows / 100, "latitude"),
        "lng": (rows / 100 - 122, "longitude"),
        "ZIP": (98_100 + rows % 3, "category"),
        "link": ([f"https://example.com/{at}" for at in rows], "ignore"),
        "Address": ([f"{at} Example Street" for at in rows], "ignore"),
        "Unnamed: 0": (rows, "ignore"),
        "blank": ("", "ignore"),
        "cover": ([f"{at}.JPG" for at in rows], "photos"),
    }
    found = roles(TOWN.assign(**{name: cells for name, (cells, _) in more.items()}))
    usual = {"id": "id", "title": "text", "district": "category", "price": "target"}
    numbers = dict.fromkeys(["area_m2", "bedrooms", "year_built"], "number")
    assert found == usual | numbers | {name: role for name, (_, role) in more.items()}


@pytest.mark.parametrize(
    ("name", "role"), [("Sold", "date"), ("COE Date", "date"), ("Vendu le", "date"), ("last_review", "number")]
)
def test_a_lone_column_of_dates_is_the_sale_date_unless_it_dates_something_else(name, role):
    assert roles(TOWN.assign(**{name: "2024-01-31"}))[name] == role


def test_the_user_overrides_in_any_spelling():
    found = roles(TOWN, {"Year Built": "target", "BEDROOMS": "category"})
    assert (found["year_built"], found["bedrooms"], found["price"]) == ("target", "category", "number")


def test_an_ambiguous_target_stops_training_but_not_extraction():
    table = TOWN.rename(columns={"price": "list_price"}).assign(offer_price=TOWN.price - 1)
    assert roles(table, training=False)["id"] == "id"
    with pytest.raises(InputError, match=r'"list_price", "offer_price".*--target'):
        roles(table)


@pytest.mark.parametrize(
    ("table", "asked", "message"),
    [
        (TOWN, {"prize": "target"}, 'no column "prize". Closest: "price". Choose one with --target'),
        (TOWN, {"price": "targte"}, 'Closest: "target"'),
        (TOWN, {"price": "target", "bedrooms": "target"}, "Only one column"),
        (TOWN.assign(sale_date="early in 2024"), {}, "looks like the sale date"),
    ],
    ids=range(4),
)
def test_mistakes_are_named(table, asked, message):
    with pytest.raises(InputError, match=message):
        roles(table, asked)


def test_ids_are_text_and_rounded_ones_are_refused():
    Path("a.csv").write_text("ID,price\n007,1\n8.0,2\n")
    Path("b.csv").write_text(" id ;Price\n7,13E+09;3\n")
    one, both = Listings.read([Path("a.csv")]), Listings.read([Path("a.csv"), Path("b.csv")])
    columns = one.roles({}, {})
    assert one.ids(columns).tolist() == ["007", "8"]
    with pytest.raises(InputError, match=r"b\.csv, line 2.*rounded"):
        both.ids(columns)


@pytest.mark.parametrize("name", ["property_price", "Prix (€)", "Kaufpreis", "Цена"])
def test_the_price_is_the_target_though_some_are_on_request(name):
    prices = TOWN.price.astype(str).mask(TOWN.index % 5 == 0, "Price on request")
    table = TOWN.assign(price=prices, previous_price=TOWN.price[::-1].to_numpy()).rename(columns={"price": name})
    assert roles(table)[name] == "target"


def test_a_price_that_cannot_be_read_is_quoted_and_no_other_is_taken():
    for asked in ({}, {"price": "target"}):
        with pytest.raises(InputError, match='such as "ask the agent"'):
            dry_run(listings=TOWN.assign(price="ask the agent", previous_price=TOWN.price), roles=asked)


def test_the_summary_says_what_was_not_found():
    summary = dry_run(listings=TOWN.assign(latitude=40 + TOWN.id / 1000))
    assert all(f"# {role}: none found" in summary for role in ("Date", "Place", "Home"))
    assert '"latitude" made no whole place' in summary


def test_a_dry_run_prints_a_config_that_gives_the_same_model(town, capsys):
    status = np.where(town.index % 10, "Sold", "Active")
    table = town.assign(**{'per "m2": #': town.price / town.area_m2}, state="WA", status=status, yes=town.id % 2)
    inferred = fit(table)
    assert main(["--listings", "sales.csv", "--dry-run", "--out", "unwritten"]) == 0
    printed = yaml.safe_load(capsys.readouterr().out)
    assert printed["roles"]['per "m2": #'] == "ignore"
    assert not Path("unwritten").exists()
    again = fit(table, printed)
    assert again.oof.equals(inferred.oof)
    assert again.model.conventions.constants == inferred.model.conventions.constants == {"state": "wa"}
