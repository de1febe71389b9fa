import numpy as np
import pandas as pd
import pytest

from scripts.town import town_listings
from shared.errors import InputError
from tests.stores import store_for_town, write_store
from tests.train.conftest import LIGHTGBM, RIDGE, fit, market, rmsle, value
from train.evaluation.splits import Split, make_folds
from train.report.console import outcome_lines

EVERYTHING = {
    "learners": [LIGHTGBM | {"early_stopping": 10}, RIDGE],
    "combiner": {"type": "auto"},
    "features": {
        "polynomial": {"enabled": True},
        "id_neighbours": {"enabled": True},
        "embeddings": {"least_gain": -1},
        "formulas": {"room_size": "area_m2 / bedrooms"},
    },
}


def full_town(size=400):
    listings, hidden = town_listings(size)
    store_for_town(listings, hidden)
    random = np.random.default_rng(0)
    return listings.assign(
        street=[f"street {at // 2}" for at in range(size)],
        lane=[f"lane {at // 4}" for at in range(size)],
        latitude=47 + random.random(size),
        longitude=random.random(size) - 122,
    )


def dates(size):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 1000, size), "D")


@pytest.mark.parametrize("dated", [False, True])
def test_a_shuffled_target_cannot_be_predicted(dated):
    town = full_town()
    town = town.assign(price=np.random.default_rng(1).permutation(town.price), **{"date": dates(400)} if dated else {})
    assert max(row["r2"] for row in fit(town, EVERYTHING).scores.values()) <= 0.02


@pytest.mark.parametrize("dated", [False, True])
def test_a_folds_targets_do_not_reach_its_values(dated):
    """From the table to the final value, so through the cleaning and the combiner too."""
    sales = full_town(240).assign(**{"date": dates(240)} if dated else {})
    # In K-fold stacking, the combiner's weights come from learners that saw this fold. The docs say so.
    config = EVERYTHING | {"combiner": {"type": "ridge" if dated else "mean"}}
    before = fit(sales, config).oof
    own = sales.id.astype(str).isin(before.id[before.fold == "2"])
    changed = sales.price.where(~own, (sales.price[::-1].to_numpy() * 1.5).astype(int) + sales.id)
    after = fit(sales.assign(price=changed), config).oof
    np.testing.assert_allclose(after.predicted[after.fold == "2"], before.predicted[before.fold == "2"], rtol=1e-9)
    assert not np.allclose(after.predicted[after.fold == "3"], before.predicted[before.fold == "3"])


def test_a_split_that_looks_ahead_is_caught():
    days = np.array([1.0, 2, 3])
    Split(np.array([0]), np.array([1, 2]), 2).check(days)
    for split in (Split(np.array([0, 2]), np.array([1]), 2), Split(np.array([0, 1]), np.array([1]))):
        with pytest.raises(AssertionError):
            split.check(days)


def test_a_forward_fold_learns_from_earlier_days_alone_and_scores_no_sale_that_it_learned(town):
    town = town.assign(sale_date=dates(200))
    again = town.assign(sale_date=town.sale_date + pd.to_timedelta(np.where(town.id % 2, 5, 400), "D"))
    outcome = fit(pd.concat([town, again]))
    assert outcome.scheme.startswith("forward in time")
    homes = outcome.data.subjects.homes
    splits = make_folds(homes, outcome.data.y, outcome.config.validation, 0, np.zeros(0)).splits.values()
    assert len(splits) == 4
    for split in splits:
        assert homes.days[split.training].max() < homes.days[split.scored].min()
        assert not set(homes.ids[split.training]) & set(homes.ids[split.scored])


@pytest.mark.parametrize(
    "twins",
    [
        "consecutive",
        "at one place",
        "relisted with a cell changed",
        "with a new price",
        "on two portals",
        "cut five times",
    ],
)
def test_a_home_on_several_rows_does_not_flatter_the_score(twins):
    sales = town_listings(150)[0].drop(columns="title")
    copies = sales.assign(id=sales.id + 1_000)
    if twins in ("consecutive", "at one place"):
        copies = copies.assign(area_m2=copies.area_m2 + 2, year_built=copies.year_built + 1)
    elif twins == "cut five times":
        copies = pd.concat([sales.assign(id=sales.id + 1_000 * cut, price=sales.price - cut) for cut in range(1, 6)])
    elif twins == "on two portals":
        sales = sales.assign(source="a", latitude=47 + sales.id / 1e3, longitude=8 + sales.id % 17 / 1e2)
        copies = sales.assign(id=copies.id, source="b", latitude=sales.latitude + 1e-5)
    elif twins == "with a new price":
        copies = copies.assign(price=copies.price - 1_000)
    else:
        copies = copies.assign(bedrooms=copies.bedrooms + 1)
    both = pd.concat([sales, copies])
    if twins == "consecutive":
        both = both.sort_index(kind="stable")
    if twins == "at one place":
        both = both.assign(latitude=47 + both.index / 1e3, longitude=8 + both.index % 17 / 1e2)
    oof = fit(both).oof
    assert (oof.groupby(oof.id.astype(int) % 1_000).fold.nunique() == 1).mean() > 0.95


def test_ids_handed_out_in_price_order_do_not_flatter_the_score():
    sales = town_listings(200)[0].drop(columns="title")
    in_order = sales.sort_values(["district", "price"]).assign(id=range(1, 201))
    assert rmsle(fit(in_order)) == pytest.approx(rmsle(fit(sales)), rel=0.1)


def test_the_reported_coverage_falls_when_later_errors_outgrow_the_earlier():
    sales = market(1_200)
    noise = np.random.default_rng(0).normal(0, 0.02 * 5 ** ((sales.date - sales.date.min()).dt.days / 365))
    assert np.nanmean(fit(sales.assign(price=sales.price * np.exp(noise))).out_of_fold.covered) < 0.8
    assert np.nanmean(fit(sales).out_of_fold.covered) == pytest.approx(0.92, abs=0.05)


def test_a_home_without_a_date_is_valued_as_of_the_latest(town):
    town = town.assign(date=dates(200))
    fit(town.assign(price=town.price * np.exp((town.date - town.date.min()).dt.days / 2000)))
    undated, latest = value(town.drop(columns="date")), value(town.assign(date=town.date.max()))
    assert undated.drop(columns="flags").equals(latest.drop(columns="flags"))
    assert set(undated.as_of) == {str(town.date.max().date())}
    assert (undated.price / value(town.assign(date=town.date.min())).price).median() > 1.4


def test_one_homes_rows_share_a_fold_but_a_placeholder_photo_links_nothing(town):
    town = town.assign(parcel=np.where(town.id <= 40, (town.id + 1) // 2, town.id))
    shared = [(id_, f"pair {id_ // 2}", [1, id_ // 2]) for id_ in range(100, 140)]
    write_store(photos=[*shared, *((id_, "placeholder", [1, 0]) for id_ in range(150, 200))], seen=town.id)
    fold = fit(town).oof.fold.to_numpy()
    assert (fold[0:40:2] == fold[1:40:2]).all()
    assert (fold[99:139:2] == fold[100:139:2]).all()
    assert len(set(fold[149:199])) == 5


def test_the_users_own_folds(town):
    folds = pd.DataFrame({"ID": town.id, "Fold": town.id % 3 + 1})[::-1]
    folds.to_csv("folds.csv", index=False)
    assert fit(town, folds="folds.csv").oof.fold.astype(int).tolist() == (town.id % 3 + 1).tolist()
    folds[1:].to_csv("folds.csv", index=False)
    with pytest.raises(InputError, match=r"no fold to 1 sale \(200\)"):
        fit(town, folds="folds.csv")


def test_a_score_and_a_signed_error_are_targets_too(town):
    worth = np.log(town.price) - np.log(town.price).mean()
    score = fit(
        town.drop(columns="price").assign(rating=(50 + 70 * worth).clip(0, 100).round()), roles={"rating": "target"}
    )
    assert (score.config.target.metric, len(score.oof)) == ("rmse", 200)
    assert score.scores["final"]["r2"] > 0.85
    assert value(town.assign(area_m2=9000)).rating.max() <= 100
    tails = np.random.default_rng(0).standard_t(1.5, 200)
    signed = fit(town.drop(columns="price").assign(logerror=worth / 10 + tails / 100))
    assert (signed.config.target.metric, list(signed.scores["final"])) == ("mae", ["rmse", "mae", "r2"])
    assert signed.oof.predicted.min() < 0 < signed.oof.predicted.max()
    with pytest.raises(InputError, match="needs values above 0"):
        fit(town.drop(columns="price").assign(logerror=worth), {"target": {"scale": "log"}})


def test_ablation_finds_what_matters():
    listings, hidden = town_listings(200)
    store_for_town(listings, hidden)
    outcome = fit(listings, ablate=True)
    adds = {each.part: each for each in outcome.contributions}
    assert {"target encoding", "agreement", "all texts", "encoder clip", "learner ridge"} <= adds.keys()
    assert adds["all photos"].adds > max(0.04, adds["all photos"].spread)
    assert adds["encoder clip"].adds == pytest.approx(
        rmsle(fit(listings, {"features": {"embeddings": {"leave_out": ["clip"]}}})) - rmsle(outcome), abs=0.005
    )
    assert any("all photos" in line for line in outcome_lines(outcome, "model"))
