from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from tests.stores import store_for_town
from tests.train.conftest import RIDGE, fit, market, value
from train import predict as command
from train.valuation import predict


def test_ranges_cover_as_promised_and_are_wider_where_errors_are():
    fit(market(3_000).drop(columns="date"))
    new = market(3_000, seed=1)
    for coverage in (0.5, 0.9):
        valued = value(new, coverage=coverage)
        assert new.price.between(valued.low, valued.high).mean() == pytest.approx(coverage, abs=0.04)
    assert valued.fsd[new.area < 100].mean() > 1.4 * valued.fsd[new.area > 110].mean()
    assert np.log(valued.price / new.price).div(valued.fsd).std() == pytest.approx(1, abs=0.1)
    error_by_grade = np.log(valued.price / new.price).abs().groupby(valued.grade).mean()
    assert len(error_by_grade) > 1
    assert error_by_grade.is_monotonic_increasing


def test_comparables_are_alike_near_earlier_and_never_the_home_itself():
    sales = market(growth=0.1)
    subject = sales[sales.date > "2022-06-01"][:1]
    twin = subject.assign(id=9_000, date=subject.date - pd.Timedelta(days=200), latitude=subject.latitude + 0.001)
    earlier_self, later_twin = (
        subject.assign(date=twin.date, price=1e5),
        twin.assign(id=9_001, date=subject.date + pd.Timedelta(days=9)),
    )
    sales = pd.concat([sales, twin, earlier_self, later_twin], ignore_index=True)
    comps = predict(fit(sales).model, subject, comps=5).comps
    assert (comps.comp_id[0], comps["rank"].tolist()) == ("9000", [1, 2, 3, 4, 5])
    assert (comps.price[0], comps.distance_km[0]) == (subject.price.item(), 0.111)
    assert comps.price_as_of[0] / comps.price[0] == pytest.approx(1.056, abs=0.03)
    assert not {"9001", str(subject.id.item())} & set(comps.comp_id)
    assert (pd.to_datetime(comps.date) < subject.date.item()).all()
    assert len(predict("model", subject, comps=5, as_of="2019-01-01").comps) == 0


def test_reasons_have_the_planted_sizes():
    sales = market(growth=0.1).assign(colour=np.random.default_rng(3).choice(["red", "blue"], 600))
    model = fit(sales, {"learners": [RIDGE]}).model
    valuation = predict(model, sales[:200], explain=True)
    reasons, values = valuation.reasons, valuation.values.price
    assert set(reasons.columns) == {"id", "typical home", "area", "colour", "location", "market"}
    np.testing.assert_allclose(reasons.drop(columns="id").sum(axis=1), values, rtol=1e-9)
    in_logs = reasons[["area", "market", "colour"]].mul(
        np.log(values / reasons["typical home"]) / (values - reasons["typical home"]), axis=0
    )
    assert np.polyfit(np.log(sales.area[:200]), in_logs.area, 1)[0] == pytest.approx(0.7, abs=0.08)
    assert np.polyfit((sales.date - sales.date.min()).dt.days[:200] / 365, in_logs.market, 1)[0] == pytest.approx(
        0.1, abs=0.03
    )
    assert in_logs.colour.abs().max() < 0.04
    # A ridge adds its parts in logs, so a part's share must be what changing that part alone does.
    typical_area = np.quantile(sales.area, 0.5, method="lower")
    alone = np.log(values / predict(model, sales[:200].assign(area=typical_area)).values.price)
    np.testing.assert_allclose(in_logs.area, alone, atol=1e-6)


def test_the_command_explains_photos_and_text_and_writes_every_file():
    listings, hidden = town_listings(200)
    store_for_town(listings, hidden)
    fit(listings)
    assert (
        command.main(
            ["model", "--listings", "sales.csv", "--explain", "--comps", "3", "--sheet", "7", "--out", "out/v.csv"]
        )
        == 0
    )
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "v-7.html",
        "v-comps.csv",
        "v-photos.csv",
        "v-phrases.csv",
        "v-reasons.csv",
        "v.csv",
    ]
    reasons, comps = pd.read_csv("out/v-reasons.csv"), pd.read_csv("out/v-comps.csv")
    np.testing.assert_allclose(reasons.drop(columns="id").sum(axis=1), pd.read_csv("out/v.csv").price, rtol=1e-9)
    assert min(reasons.photos.corr(hidden.upkeep), reasons.text.corr(hidden.interior)) > 0.75
    assert np.corrcoef(hidden.upkeep[comps.id - 1], hidden.upkeep[comps.comp_id - 1])[0, 1] > 0.3
    for wrong in (["--sheet", "999"], ["--coverage", "90"], ["--comps", "-1"]):
        assert command.main(["model", "--listings", "sales.csv", *wrong]) == 2


def test_comparables_heed_what_is_rare_and_dear():
    sales = market(1_500).drop(columns="date")
    waterfront = sales.id % 125 == 0
    model = fit(sales.assign(waterfront=waterfront.astype(int), price=sales.price * np.where(waterfront, 2, 1))).model
    assert model.strengths["waterfront"] == pytest.approx(np.log(2) * waterfront.mean() ** 0.5, rel=0.4)
    comps = predict(model, market(30, seed=1).assign(waterfront=1), comps=1).comps
    assert (comps.comp_id.astype(int) % 125 == 0).mean() > 0.9


def test_each_sheet_has_a_file_and_a_row_without_a_value_says_why(town):
    fit(town)
    ids = [f"Москва, улица Ленина, дом 5, квартира {number}" for number in (12, 13)]
    predict("model", town[:2].assign(id=ids), sheets=ids, out="out/v.csv")
    assert len(list(Path("out").glob("*.html"))) == 2
    assert list(predict("model", town, sheets="12").sheets) == ["12"]
    empty = town[:1].assign(**dict.fromkeys(town.columns[1:], ""))
    with pytest.raises(InputError, match="gets no value: too little is known"):
        predict("model", empty, sheets="1")


def test_a_wide_table_is_explained_by_its_telling_columns_and_the_rest_as_one():
    random = np.random.default_rng(5)
    sales = market()
    noise = {f"noise_{at}": random.normal(size=len(sales)) for at in range(120)}
    labels = {f"label_{at}": random.choice(list("abcdefgh"), len(sales)) for at in range(20)}
    sizes = {f"size_{at}": sales.area + random.normal(0, 10, len(sales)) for at in range(110)}
    waterfront = (np.arange(len(sales)) % 60 == 0).astype(int)
    finish = random.choice(["plain", "fine"], len(sales))
    sales["price"] *= np.exp(0.5 * waterfront + 0.15 * (finish == "fine"))
    sales = sales.join(pd.DataFrame(noise | labels | sizes | {"waterfront": waterfront, "finish": finish}))
    model = fit(sales, {"learners": [RIDGE]}).model
    valuation = predict(model, sales[:20], explain=True)
    reasons = valuation.reasons.drop(columns="id")
    assert sum(name in sales for group in model.reasons.groups.values() for name in group) == 100
    assert {"waterfront", "finish", "location", "market", "other columns"} <= set(reasons.columns)
    assert reasons.iloc[0].drop("typical home").idxmax() == "waterfront"
    np.testing.assert_allclose(reasons.sum(axis=1), valuation.values.price, rtol=1e-9)
