import numpy as np
import pandas as pd
import pytest

from tests.train.conftest import fit, value
from train.job import dry_run
from train.roles.protected import tells_protected_trait

NUMBERS = pd.Series(np.arange(60)).astype("str")
PROTECTED = """buyer_race, tract_pct_minority, % Black, PctWhite, HHRace, applicant_sex, Owner Age, borrower language,
religion, marital_status, white, pop_asian, share_over_65, households with children, raza_comprador, Ausländeranteil,
nationalité, Geschlecht, estado civil, национальность, 买方性别, 외국인 비율, race of property owner,
pctblack, nhwhite_pct, pct_blk, 承租人年齡"""
FAIR = """age, building_age, eff_age, housing_median_age, median_age, white goods, family room, single family, terrace,
pct_single_family, Terrasse, Essex, disabled access, distance to race track, owner_occupied, buyer_agent, population,
children allowed, roof color, N_SchoolNearBy(Catholic), minority interest, 屋齡, пол, tenant pays,
foreign_buyer_tax_zone, pct_area"""


@pytest.mark.parametrize(("names", "protected"), [(PROTECTED, True), (FAIR, False)])
def test_names(names, protected):
    assert [name for name in names.split(",") if tells_protected_trait(name.strip(), NUMBERS) != protected] == []


@pytest.mark.parametrize(
    ("name", "cells", "protected"),
    [
        ("demo", ["White", "Black or African American", "Hispanic", "Other"], True),
        ("code", ["Mujer", "Hombre", ""], True),
        ("median_age", ["31.5", "44", "52,1"], True),
        ("finish", ["White", "Black", "Mixed"], False),
        ("white", ["1", "0"], False),
        ("street", ["Christian St", "Asian Way", "Elm St", "Oak St"], False),
    ],
)
def test_cells(name, cells, protected):
    assert tells_protected_trait(name, pd.Series(cells * 10, dtype="str")) == protected


def test_no_value_depends_on_one_unless_it_is_given_a_role(town):
    minority = np.arange(len(town)) % 2
    town = town.assign(buyer_race=np.where(minority, "b", "a"), price=town.price * (1 - 0.3 * minority))
    said = []
    model = fit(town, out=None, say=said.append).model
    assert "--group buyer_race" in "\n".join(said)
    both = pd.concat([town[:1].assign(id=999, buyer_race=race) for race in "ab"])
    assert value(both, model).price.nunique() == 1
    assert '"buyer_race": category' in dry_run(listings=town, roles={"buyer_race": "category"})


def test_no_real_table_has_one(real_data):
    tables = [*real_data.glob("*/*.csv*"), *real_data.glob("markets/*/*.gz")]
    found = []
    for path in (each for each in tables if each.parent.name != "as-exported"):
        cells = pd.read_csv(path, dtype="str", nrows=300, keep_default_na=False)
        found += [name for name in cells if tells_protected_trait(name, cells[name])]
    assert len(tables) > 20 and found == []


def test_a_date_of_birth_is_not_the_sale_date(town):
    born = pd.Timestamp("1990-01-01") + pd.to_timedelta(np.arange(len(town)) * 17, "D")
    town.assign(borrower_dob=born).to_csv("sales.csv", index=False)
    assert '"borrower_dob" tells a protected trait' in dry_run(listings="sales.csv")
