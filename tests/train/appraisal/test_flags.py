"""What is said beside a value, and when there is none."""

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import QUICK, fit, market, value
from train.appraisal.flags import Flags
from train.appraisal.minor_columns import OTHER_COLUMNS
from train.appraisal.parts import Input, Part
from train.estimator import HomeworthRegressor
from train.valuation import predict


def described(sales):
    return sales.assign(
        kind=np.where(sales.id % 2, "house", "flat"),
        city="Seattle",
        storeys=2,
        zip=98_000 + (sales.latitude * 50).astype(int) % 5 * 10 + ((sales.longitude + 122) * 28).astype(int),
    )


SALES = described(market())
HOME = described(market(1, seed=1).assign(area=120, latitude=47.005, longitude=-121.995)).drop(columns="date")


@pytest.fixture(scope="module")
def model():
    return HomeworthRegressor(config=QUICK).fit(SALES.drop(columns="price"), SALES.price).model_


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"area": 3_000}, "area is outside the training range"),
        ({"area": 0.8 * SALES.area.min()}, "area is outside the training range"),
        ({"kind": "castle"}, "kind is new to the model"),
        ({"city": "Detroit"}, "city is new to the model"),
        ({"storeys": 30}, "storeys is new to the model"),
        ({"latitude": 46.8, "zip": ""}, "far from every training sale; zip is empty"),
        ({"zip": SALES.zip.max()}, "zip contradicts the coordinates"),
    ],
)
def test_a_home_unlike_the_training_data_is_flagged_and_gets_the_widest_range(model, change, flag):
    usual, unlike = value(HOME, model).iloc[0], value(HOME.assign(**change), model).iloc[0]
    assert (usual["flags"], unlike["flags"], unlike.grade) == ("", flag, "D")
    assert unlike.fsd > usual.fsd


def test_just_past_the_range_is_flagged_and_costs_no_grade(model):
    edge, past = (value(HOME.assign(area=SALES.area.max() + more), model).iloc[0] for more in (0, 1))
    assert (past["flags"], past.price, past.grade) == ("area is outside the training range", edge.price, edge.grade)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (dict.fromkeys(["area", "latitude", "longitude", "zip"], ""), "too little is known of this home"),
        ({"latitude": 40.7, "longitude": -74}, "its coordinates lie far outside the model's region"),
    ],
)
def test_some_rows_get_no_value_and_say_why_but_a_submission_has_them_all(model, change, why):
    new = pd.concat([HOME, HOME.assign(id=-1, **change)], ignore_index=True).drop(columns="price")
    valuation = predict(model, new, comps=1, explain=True)
    assert valuation.values.iloc[1].dropna().drop(["id", "photos_used", "as_of", "model"]).tolist() == ["", why]
    assert (len(valuation.comps), valuation.reasons["typical home"].count()) == (1, 1)
    fit(pd.concat([SALES, new]))
    assert (pd.read_csv("model/predictions.csv").price.count(), pd.read_csv("model/submission.csv").price.count()) == (
        1,
        2,
    )
    with pytest.warns(UserWarning, match=f"rows 1 are guesses.*{why}"):
        assert np.isfinite(HomeworthRegressor.load("model").predict(new)).all()


@pytest.mark.parametrize("ids", [True, False])
def test_a_trained_home_is_flagged_and_is_not_its_own_comparable(ids):
    sales = market(200).drop(columns=["date"] if ids else ["date", "id"])
    valuation = predict(fit(sales).model, sales, comps=1)
    assert {flags.split("; the value is")[0] for flags in valuation.values["flags"]} == {"was trained on"}
    assert (valuation.comps.distance_km > 0).all()
    others = market(200, seed=1).assign(id=range(200))
    assert value(others)["flags"].str.contains("trained on").mean() <= 0.01  # a home can be like another by chance


def test_a_later_sale_of_a_trained_home_is_another_sale(model):
    assert set(value(SALES[:20].assign(date="2023-06-01"), model)["flags"]) == {""}


def test_a_rarely_empty_column_is_unknown_and_an_often_empty_one_means_none(town):
    garage = town.id % 3 > 0
    sales = town.assign(garage=np.where(garage, "attached", ""), price=town.price * np.where(garage, 1.3, 1))
    fit(sales.assign(area_m2=sales.area_m2.where(sales.id != 7)))
    new = sales.assign(id=sales.id + 500, year_built=sales.year_built.clip(1905, 2015) + 1)[~garage]
    whole, without = value(new), value(new[:1].assign(area_m2=np.nan))
    assert np.median(whole.price / new.price.to_numpy()) == pytest.approx(1, abs=0.04)
    assert not whole["flags"].str.contains("garage").any()
    assert without["flags"][0] == "area_m2 is empty"
    assert without.fsd[0] > 1.5 * whole.fsd[0]


@pytest.mark.parametrize("trained", [(0, 1), (False, True), ("N", "Y")], ids=str)
def test_yes_and_no_mean_the_same_in_any_spelling(town, trained):
    def with_pool(no, yes):
        return town.assign(pool=np.where(town.id % 2, yes, no), price=town.price * (1 + town.id % 2 / 2))

    fit(with_pool(*trained))
    expected = value(with_pool(*trained))
    for spelling in [(0, 1), ("No", "Yes"), ("n", "Y"), ("FALSE", "TRUE")]:
        assert value(with_pool(*spelling)).equals(expected)


def test_one_odd_cell_changes_how_no_other_is_read():
    sales = market().assign(lot=lambda sales: sales.area / 100 + 0.0001)
    fit(sales.assign(date=sales.date.dt.strftime("%m/%d/%Y")))
    new = sales[:5].assign(date=["01/11/2022", "02/13/2022", "03/14/2022", "04/15/2022", "13/12/2022"])
    assert value(new).as_of[[0, 4]].tolist() == ["2022-01-11", "2022-12-13"]
    with pytest.raises(InputError, match="were month-first, and only 1 date here must be day-first"):
        value(new.iloc[[0, 4]])
    assert value(new.assign(date=["01/11/2022", *(f"{day}/12/2022" for day in range(13, 17))])).as_of[0] == "2022-11-01"
    with pytest.raises(InputError, match="--decimal"):
        value(new[:2].assign(lot=["1.200", "1,5"]))


def test_a_placeholder_in_training_does_not_stretch_a_columns_range(town):
    fit(town.assign(area_m2=[0, 0, 99_999, *town.area_m2[3:]]))
    valued = value(pd.concat([town[5:6]] * 4).assign(id=900, area_m2=[0, 12, 1_300, 20_000]))
    assert (set(valued["flags"]), set(valued.grade)) == ({"area_m2 is outside the training range"}, {"D"})
    assert valued.price.is_monotonic_increasing


def test_what_describes_the_record_and_not_the_home_costs_no_grade():
    def recorded(sales, source):
        return sales.assign(
            data_source=source, year=sales.date.dt.year, period=sales.date.dt.to_period("Q").astype(str)
        )

    fit(recorded(market(), "county"))
    assert value(recorded(HOME.assign(date=pd.Timestamp("2023-01-15")), "MLS"))["flags"][0] == ""


def test_a_home_that_was_measured_again_is_the_same_home(town):
    fit(town)
    assert (
        "was trained on" in value(town[:1].assign(area_m2=town.area_m2 + 1, year_built=town.year_built + 1))["flags"][0]
    )


def test_a_range_keeps_growing_with_its_coverage(model):
    assert value(HOME, model, coverage=0.9999).high[0] > value(HOME, model, coverage=0.999).high[0]


def test_a_gap_among_the_other_columns_adds_only_its_share_of_their_variance():
    part = Part([Input("numbers", name, np.zeros(1)) for name in "abcd"])
    flags = Flags(3, gaps={"a": np.array([True, True, False]), "b": np.array([True, False, False])})
    assert flags.gap_variance({OTHER_COLUMNS: part}, {OTHER_COLUMNS: 2.0}).tolist() == [2, 1, 0]
    assert flags.gap_variance({"location": part}, {"location": 2.0}).tolist() == [4, 4, 0]
