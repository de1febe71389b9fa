from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import QUICK, fit, rmsle, value
from train.job import train
from train.valuation import predict


def european(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def test_an_untidy_export_gives_the_clean_files_values(town):
    town = town.assign(date=pd.Timestamp("2023-01-01") + pd.to_timedelta(town.id * 3, "D"), baths=1 + town.id % 4 / 2)
    clean = fit(town)
    untidy = town.assign(
        price=town.price.map(european) + " €",
        area_m2=town.area_m2.astype(str) + " m²",
        date=town.date.dt.strftime("%d/%m/%Y"),
        district=" " + town.district.str.upper(),
    ).rename(columns=lambda name: name.replace("_", " ").title())
    Path("export.csv").write_text(
        "Verkäufe\n\n" + untidy.iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","), "cp1252"
    )
    np.testing.assert_allclose(train(listings=["export.csv"], config=QUICK).oof.predicted, clean.oof.predicted)


def test_a_small_new_file_is_read_as_training_was(town):
    town = town.assign(lot=town.area_m2 * 9, zip="0213" + (town.id % 3).astype(str))
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(town.id, "D")
    fit(town.assign(lot=town.lot.map(european), date=days.dt.strftime("%d/%m/%Y")))
    one = town[:1].assign(lot="1.200", date="02/06/2023", zip="2131")
    assert value(one).equals(value(one.assign(lot="1200", date="2023-06-02", zip="02131")))
    with pytest.raises(InputError, match='lacks "area_m2"'):
        value(one.drop(columns="area_m2"))


@pytest.mark.parametrize(
    ("column", "cells", "option"),
    [("date", "0{}/02/2024", {"date_order": "day-first"}), ("lot", "{}.250", {"decimal": "comma"})],
)
def test_what_is_truly_ambiguous_names_the_option_that_settles_it(town, column, cells, option):
    town = town.assign(price=town.price.astype(int), **{column: (town.id % 9 + 1).map(cells.format)})
    town.to_csv("sales.csv", index=False, sep=";")
    with pytest.raises(InputError, match=f'line [23]: .*"{column}".*--{next(iter(option)).replace("_", "-")}'):
        train(listings=["sales.csv"], config=QUICK)
    assert rmsle(train(listings=["sales.csv"], config=QUICK, **option)) < 0.1


def test_columns_that_give_the_price_away_are_left_out_unless_asked_for(town):
    noise = np.random.default_rng(0).normal(size=(3, 200))
    unfair = {
        "x1": (town.price / town.area_m2).round(),
        "x2": town.price / 1000,
        "x3": np.log(town.price).round(2),
        "x4": (town.price * np.exp(0.03 * noise[0])).round(),
        "LoanAmount": (town.price * np.exp(0.2 * noise[1] - 0.3)).round(),
        "$/sqft": (town.price / town.area_m2 * np.exp(0.1 * noise[2])).round(),
        "x5": pd.qcut(town.price, 8, labels=list("abcdefgh")),
        "n": range(200),
        "state": "WA",
    }
    said = []
    outcome = fit(town.assign(**unfair), say=said.append)
    assert {name for name, column in outcome.model.columns.items() if column.role == "ignore"} == unfair.keys()
    assert all(f"{name} (" in " ".join(" ".join(said).split()) for name in unfair)
    assert outcome.oof.equals(fit(town).oof)
    assert rmsle(fit(town.assign(**unfair), roles={"x3": "number"})) < rmsle(outcome) / 2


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
    ("change", "message"),
    [
        (lambda town: town[:9], "needs 10"),
        (lambda town: town.assign(price=5), "on every row"),
        (lambda town: town[["id", "price"]], "nothing to learn"),
        (lambda town: town.rename(columns={"price": "y"}), "Choose with --target"),
    ],
)
def test_a_table_that_cannot_be_learned_is_refused(town, change, message):
    with pytest.raises(InputError, match=message):
        fit(change(town))


@pytest.mark.parametrize(
    ("name", "target", "ignored"),
    [
        ("redfin.csv", "PRICE", "$/SQUARE FEET"),
        ("amsterdam.csv", "Asking price", "Asking price per m²"),
        ("nyc-rolling-sales.xlsx", "SALE PRICE", "EASEMENT"),
        ("bengaluru.xlsx", "price", None),
        ("france-dvf.txt", "Valeur fonciere", "Code service CH"),
        ("beijing-gbk.csv", "price", None),
    ],
)
def test_real_exports_train_with_the_target_alone(real_data, name, target, ignored):
    outcome = train(listings=[real_data / "as-exported" / name], roles={target: "target"}, config=QUICK)
    assert 0.1 < rmsle(outcome) < 1.2 * np.log1p(outcome.oof.actual).std()  # France has only 60 sales, of any kind
    assert ignored is None or outcome.model.columns[ignored].role == "ignore"
