"""Which rows are learned from."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from tests.train.conftest import QUICK, fit, market, value
from train.job import train
from train.valuation import predict

ASKED = town_listings(60, first_id=1_000)[0].drop(columns="title").assign(price=9e5)


def left_out(outcome):
    return sorted(outcome.data.left_out_table().id.astype(int))


@pytest.mark.parametrize(
    ("sold", "asked"),
    [
        ("Closed", "Canceled"),
        ("Closed", "New"),
        ("SLD", "ACT"),
        ("S", "A"),
        ("Sold above asking", "House for sale"),
        ("Sold", "Sale cancelled"),
        ("", "Active"),
        ("Done", "for_sale"),
        ("Sold", "Sold STC"),
    ],
)
def test_a_status_keeps_asking_prices_out(town, sold, asked):
    outcome = fit(pd.concat([town.assign(status=sold), ASKED.assign(status=asked)]))
    assert outcome.oof.equals(fit(town, out="plain").oof)
    found, plain = value(ASKED.assign(status=asked)), value(ASKED, "plain")
    assert found.drop(columns="model").equals(plain.drop(columns="model"))


def test_so_does_a_status_in_one_table_alone_or_the_name_of_a_sheet_or_file(town):
    town.to_csv("sales.csv", index=False)
    ASKED.assign(status="Active").to_csv("more.csv", index=False)
    ASKED.to_csv("for-sale.csv", index=False)
    with pd.ExcelWriter("book.xlsx") as book:
        town.to_excel(book, sheet_name="2023", index=False)
        ASKED.to_excel(book, sheet_name="For sale", index=False)
    said = []
    for tables in (["sales.csv", "more.csv"], ["sales.csv", "for-sale.csv"], ["book.xlsx"]):
        assert left_out(train(listings=tables, config=QUICK, say=said.append)) == ASKED.id.tolist()
    assert any('sheets "2023", "For sale"' in line for line in said)


@pytest.mark.parametrize(
    "columns",
    [
        {"status": ["Active", "Pending"]},
        {"kitchen_status": ["open", "closed"]},
        {"status": ["New", "Resale"]},
        {"status": ["Sold", "Auction sale"]},
        {"occupancy_status": ["Vacant", "Rented"]},
        {"construction_status": ["Under construction", "Available now"]},
    ],
)
def test_a_status_that_tells_no_sale_from_a_listing_leaves_nothing_out(town, columns):
    assert left_out(fit(town.assign(**{name: labels * 100 for name, labels in columns.items()}))) == []


@pytest.mark.parametrize(
    "where", ["in one place", "on consecutive rows", "all over town", "over three days", "undated"]
)
def test_homes_sold_together_for_one_price_are_left_out(where):
    sales, bulk = market(), market(12, seed=1).assign(date=pd.Timestamp("2022-06-15"), price=3_600_000)
    if where == "in one place":
        bulk = bulk.assign(latitude=47.05, longitude=-121.95)
    if where == "over three days":
        bulk = bulk.assign(date=bulk.date + pd.to_timedelta(bulk.id % 3, "D"))
    twins = pd.concat([sales[:1].assign(id=7_000 + at, area=sales.area[0] + at) for at in range(3)])
    both = pd.concat([sales, twins, bulk])
    if where == "on consecutive rows":
        both = both.drop(columns=["date", "latitude", "longitude"])
    else:
        both = both.sample(frac=1, random_state=0).drop(columns="date" if where == "undated" else [])
    assert left_out(fit(both)) == bulk.id.tolist()


@pytest.mark.parametrize(
    ("rows", "date"), [(1, "2023-07-01"), (1, "2120-01-01"), (24, "2099-12-31"), (24, "2024-12-31"), (24, "2031-01-01")]
)
def test_dates_that_stand_alone_after_a_long_gap_set_no_value(rows, date):
    sales = market()
    outcome = fit(sales.assign(date=sales.date.astype(str).where(sales.id >= rows, date)))
    assert left_out(outcome) == list(range(rows))
    assert value(sales[:1].drop(columns="date")).as_of[0] == str(sales.date[rows:].max().date())


@pytest.mark.parametrize(
    ("sales", "start", "kept"), [(20, "2027-01-01", True), (5, "2023-06-01", True), (20, "2031-01-01", False)]
)
def test_the_longer_a_gap_the_more_sales_it_takes_to_be_believed(sales, start, kept):
    fresh = market(sales, seed=1).assign(date=pd.date_range(start, periods=sales))
    assert left_out(fit(pd.concat([market(), fresh]))) == ([] if kept else fresh.id.tolist())


def test_rents_among_sales_stop_the_run_and_token_prices_do_not(town):
    with pytest.raises(InputError, match="two kinds of amount"):
        fit(town.assign(price=town.price.where(town.id % 5 > 1, (town.price / 250).round())))
    assert len(left_out(fit(town.assign(price=town.price.where(town.id % 5 > 1, 1 + town.id % 2 * 9))))) == 80


@pytest.mark.parametrize("corrected", ["price", "date"])
@pytest.mark.parametrize("ids", [True, False])
def test_a_held_out_sale_is_not_learned_though_it_was_corrected(corrected, ids):
    sales = market(200).drop(columns=[] if ids else "id")
    change = {"price": sales.price - 500, "date": sales.date + pd.Timedelta(days=2)}[corrected]
    sales.assign(**{corrected: change})[150:].to_csv("later.csv", index=False)
    assert len(fit(sales, holdout="later.csv").data.training) == 150


def test_a_later_table_erases_no_sale_by_restarting_its_ids_or_by_a_blank_price(town):
    town[:100].to_csv("north.csv", index=False)
    town[100:].assign(id=range(1, 101)).to_csv("south.csv", index=False)
    town[:100].assign(price=np.nan).to_csv("blank.csv", index=False)
    assert len(train(listings=["north.csv", "south.csv"], config=QUICK).oof) == 200
    assert len(train(listings=["north.csv"], holdout="south.csv", config=QUICK).oof) == 100
    assert len(train(listings=["north.csv", "blank.csv"], config=QUICK).oof) == 100


def test_our_own_values_are_not_trained_on(town):
    fit(town)
    value(town, out="values.csv")
    with pytest.raises(InputError, match="Homeworth's own table"):
        train(listings=["sales.csv", "values.csv"], config=QUICK)


def test_a_first_row_with_gaps_is_a_listing(town):
    fit(town)
    Path("gaps.csv").write_text("id,district,area_m2,bedrooms,year_built\nA1,Harbour,NA,NA,NA\nA2,Harbour,90,2,1990\n")
    assert value(pd.read_csv("gaps.csv", keep_default_na=False)).id.tolist() == ["A1", "A2"]


def test_when_nothing_explains_the_price_the_model_is_its_average(town):
    outcome = fit(town[["id", "price"]].assign(title=[f"a nice home, unit{at}" for at in town.id]))
    assert any("Nothing explained price" in line for line in outcome.notes())
    np.testing.assert_allclose(value(town, explain=True).price, np.exp(np.log(town.price).mean()), rtol=0.01)


@pytest.mark.parametrize("change", [{"date": pd.NaT}, {"status": "Active"}], ids=["undated", "unsold"])
def test_prices_that_are_not_dated_sales_are_valued_and_not_learned_from(change):
    sales = market().assign(status="Sold")
    asked = market(90, seed=1).assign(status="Sold").assign(price=9e5, **change)
    outcome = fit(pd.concat([sales, asked]))
    assert outcome.predictions.id.astype(int).tolist() == asked.id.tolist()
    assert len(pd.read_csv("model/left_out.csv")) == 90
    assert outcome.oof.equals(fit(sales).oof)
    assert "the date is far before the training data" in value(sales[:1], as_of="2005-01-01")["flags"][0]


def test_nominal_and_shifted_rows_are_listed_and_change_nothing(town):
    clean = fit(town)
    with Path("sales.csv").open("a") as stream:
        stream.write(
            "901,Harbour,120,3,1990,0\n902,Harbour,120,3,1990,10\n903,Old,Town,120,3,1990,300000\n904,120,3,1990,300000\n"
        )
    outcome = train(listings=["sales.csv"], config=QUICK)
    assert outcome.oof.equals(clean.oof)
    left_out = pd.read_csv("model/left_out.csv")
    assert dict(zip(left_out.line, left_out.reason.str[:6], strict=True)) == {
        202: "a zero",
        203: "a zero",
        204: "cells ",
        205: "cells ",
    }
    assert predict("model", ["sales.csv"]).values.price.isna().tolist() == [False] * 202 + [True] * 2


def test_unusual_sales_stay_in_the_score(town):
    odd = town[:2].assign(id=[901, 902], area_m2=[3000, 100], bedrooms=[40, 2], price=[2e7, 20_000])
    assert len(fit(pd.concat([town, odd])).oof) == 202


def test_the_later_table_wins_and_a_held_out_sale_is_never_learned(town):
    town.to_csv("old.csv", index=False)
    town[:1].assign(price=123_456).to_csv("corrected.csv", index=False)
    town[150:].to_csv("later.csv", index=False)
    town[1:3].drop(columns="price").to_csv("to_value.csv", index=False)
    outcome = train(listings=["old.csv", "corrected.csv", "to_value.csv"], holdout="later.csv", config=QUICK)
    assert sorted(outcome.oof.id.astype(int)) == list(range(1, 151))
    assert outcome.oof.set_index("id").actual["1"] == 123_456
    assert outcome.predictions.id.astype(int).tolist() == [2, 3, *range(151, 201)]
    assert outcome.holdout_scores["final"]["rmsle"] < 0.15


def test_a_table_named_test_is_scored_and_not_trained_on(town):
    town[:150].to_csv("train.csv", index=False)
    values = []
    for factor in (1, 3):
        town[150:].assign(price=town.price * factor).to_csv("test.csv", index=False)
        values.append(train(listings=["train.csv", "test.csv"], config=QUICK).predictions)
    assert values[0].equals(values[1])


@pytest.mark.parametrize(
    ("column", "sold", "asked"), [("sold", 1, 0), ("IsActive", "N", "Y"), ("listing_type", "Sold", "Listed")]
)
def test_a_status_under_another_name_keeps_asking_prices_out(town, column, sold, asked):
    outcome = fit(pd.concat([town.assign(**{column: sold}), ASKED.assign(**{column: asked})]))
    assert (left_out(outcome), outcome.model.columns[column].role) == (ASKED.id.tolist(), "ignore")


def test_a_dear_home_stays_though_its_row_omits_an_empty_last_cell(town):
    town.loc[6, "price"] *= 12
    lines = town.assign(note=np.where(town.id % 3, "", "corner")).to_csv(index=False).splitlines()
    Path("short.csv").write_text("\n".join(line.removesuffix(",") for line in lines))
    assert len(train(listings="short.csv", config=QUICK, out=None).data.training) == len(town)
