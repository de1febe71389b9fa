from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shared.errors import InputError
from tests.train.conftest import QUICK, fit, rmsle, value
from train.job import train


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
    # France has only 60 sales, of land, sheds and homes, so there the model need only do no harm.
    assert 0.1 < rmsle(outcome) < (1.05 if "france" in name else 0.8) * np.log1p(outcome.oof.actual).std()
    assert ignored is None or outcome.model.columns[ignored].role == "ignore"


@pytest.mark.parametrize("source", ["frame", "parquet"])
def test_typed_numbers_are_not_read_again_as_text(town, source):
    town = town.assign(lot=1 + town.id / 1000)
    town.to_parquet("sales.parquet")
    outcome = train(listings=town if source == "frame" else "sales.parquet", config=QUICK, decimal="comma")
    np.testing.assert_array_equal(outcome.data.subjects.homes.numbers["lot"], town.lot)
