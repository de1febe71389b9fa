from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tests.train.conftest import RIDGE, fit, market, valuation_sheet
from tests.train.model.test_formats import FORMATS
from train.model.folder import read_model
from train.model.guide import column_guides
from train.model.model import Asked
from train.valuation import predict

OUTSIDE = "all its adjusted comparables"


def with_features(sales, seed=0):
    """A pool adds 20% in logs, and one home in 50 is a manor, which adds 50%."""
    random = np.random.default_rng(seed)
    pool = random.integers(0, 2, len(sales))
    style = np.where(sales.id % 50 == 0, "Manor", random.choice(["Ranch", "Split Level", "Colonial"], len(sales)))
    price = (sales.price * np.exp(0.2 * pool + 0.5 * (style == "Manor"))).round()
    return sales.assign(pool=pool, style=style, parcel=[f"0{id_:06}-A" for id_ in sales.id], price=price)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    sales = with_features(market(900, growth=0.1))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("grid"))
        fit(sales, {"learners": [RIDGE]})
        return sales, read_model("model")


@pytest.fixture
def new():
    return with_features(market(150, seed=1, growth=0.1), seed=1).drop(columns=["date", "price"])


def test_adjustments_have_the_planted_sizes_and_add_up(trained, new):
    sales, model = trained
    valuation = predict(model, new, comps=8)
    comps = valuation.comps
    assert comps.columns[:7].tolist() == ["id", "rank", "comp_id", "price", "date", "distance_km", "price_as_of"]
    np.testing.assert_allclose(comps.price + comps.filter(like=" adjustment").sum(axis=1), comps.adjusted_price)
    np.testing.assert_allclose(comps["market adjustment"], comps.price_as_of - comps.price)
    in_logs = np.log(comps.adjusted_price / comps.price_as_of) / (comps.adjusted_price - comps.price_as_of)
    pools = comps["home pool"] - comps["comp pool"]
    assert pools.any()
    np.testing.assert_allclose(comps["pool adjustment"] * in_logs, 0.2 * pools, rtol=0.2)
    areas = np.log(comps["home area"] / comps["comp area"])
    assert np.polyfit(areas, comps["area adjustment"] * in_logs, 1)[0] == pytest.approx(0.7, abs=0.1)
    theirs = sales.set_index("id").loc[comps.comp_id.astype(int)]
    assert comps["comp style"].tolist() == theirs["style"].tolist()
    assert comps.comp_parcel.tolist() == theirs.parcel.tolist()
    assert valuation.values.parcel.tolist() == comps.parcel[::8].tolist() == new.parcel.tolist()


def test_a_rare_and_dear_label_is_shared(trained, new):
    grid = trained[1].appraise(new.assign(style="manor"), asked=Asked(comps=3)).grid
    assert (grid.comp_facts["style"] == "Manor").mean() > 0.95


def test_the_flag_is_judged_on_five_however_few_are_asked_for(trained, new):
    plain, one, five = (trained[1].appraise(new, asked=Asked(comps=count)) for count in (0, 1, 5))
    adjusted = five.comps.adjusted_price.groupby(level=0)
    above = np.log(five.value / adjusted.max()) > 0.01
    below = np.log(five.value / adjusted.min()) < -0.01
    assert 0 < (above | below).mean() < 0.2
    assert [f"above {OUTSIDE}" in flags for flags in five.flags] == above.tolist()
    assert [f"below {OUTSIDE}" in flags for flags in five.flags] == below.tolist()
    assert one.flags.tolist() == five.flags.tolist()
    assert OUTSIDE not in "".join(plain.flags)
    assert (plain.high.tolist(), plain.grade.tolist()) == (five.high.tolist(), five.grade.tolist())


def test_a_held_sale_can_be_valued_as_it_stands_and_has_its_history(trained):
    sales, model = trained
    rows = np.array([3, 500])
    table = model.sales.table(model.columns, rows)
    given = sales.set_index("id", drop=False).loc[table.id.astype(int)]
    assert table.date.tolist() == given.date.dt.strftime("%Y-%m-%d").tolist()
    appraisal = model.appraise(model.sales.cells(rows, model.columns), asked=Asked(comps=1))
    np.testing.assert_allclose(appraisal.value, model.appraise(given.drop(columns="date")).value)
    assert appraisal.earlier_sales.price.to_dict() == dict(enumerate(given.price))
    before = Asked(comps=1, as_of=table.date.iloc[0])
    assert model.appraise(given, asked=before).earlier_sales.index.tolist() == [0]


def test_the_guides_describe_the_columns(trained):
    sales, model = trained
    guides = column_guides(model)
    assert (next(iter(guides)), guides["pool"].kind, guides["style"].levels[-1]) == ("area", "yes or no", "Manor")
    assert sales.area.between(*guides["area"].usual).mean() == pytest.approx(0.9, abs=0.02)


def test_threads_get_what_one_caller_does(trained, new):
    homes = [new[at : at + 1].assign(area=np.nan if at % 3 else 120) for at in range(12)]

    def appraised(home):
        found = trained[1].appraise(home, asked=Asked(comps=5, explain=True))
        return [*found.value, *found.comps.adjusted_price, *found.reasons.iloc[0]]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(appraised, homes)), list(map(appraised, homes)), rtol=1e-9)


@pytest.mark.parametrize("mapped", [False, True])
def test_without_coordinates_comparables_keep_to_the_area(mapped):
    """The area tells nothing of the price, and its name is in no list."""
    sales = market(500).drop(columns="date")
    cells = ((sales.latitude - 47) * 30).astype(int) * 3 + ((sales.longitude + 122) * 21).astype(int)
    sales = sales.assign(mahalle="m" + cells.astype(str), price=(sales.area * 2_000 + sales.id % 7 * 9_000))
    new = sales[:40].assign(id=lambda homes: homes.id + 1_000, area=lambda homes: homes.area + 1)
    place = ["latitude", "longitude"]
    model = fit(sales if mapped else sales.drop(columns=place), {"learners": [RIDGE]}).model
    comps = predict(model, new.assign(**dict.fromkeys(place, np.nan)), comps=5).comps
    assert (sales.mahalle[comps.comp_id.astype(int)].to_numpy() == new.mahalle.repeat(5).to_numpy()).mean() > 0.97


def test_a_model_of_format_1_gets_back_cells_for_its_grid():
    folder = FORMATS / "1-local-process-mean"
    model = read_model(folder / "model")
    held = model.sales.homes().columns
    assert len(held) > 2
    for name, cells in held.items():
        known = cells[pd.notna(cells)]
        true = model.pipeline.imputation.donors[name]  # all the sales, shuffled
        assert len(known) > 0.8 * len(cells)
        assert set(known) <= set(true)
    sheet = valuation_sheet(model, pd.read_csv(folder / "new.csv")[:1])
    assert "Adjusted" in sheet


def test_no_comparable_is_off_market_or_a_second_sale_of_one_property():
    sales = market(300).assign(parcel=lambda table: [f"0{1000 + id_ % 100}" for id_ in table.id])
    for column in ("area", "latitude", "longitude"):
        sales[column] = sales.groupby("parcel")[column].transform("first")
    gifts = sales.id % 30 == 0
    sales["price"] = (2_500 * sales.area * np.where(gifts, 0.1, 1 + sales.id % 7 / 50)).round()
    model = fit(sales, {"learners": [RIDGE]}, roles={"parcel": "home", "id": "id"}).model
    homes = sales[:40].drop(columns=["date", "price"]).assign(id=np.arange(1000, 1040))
    found = predict(model, homes, comps=5)
    assert found.comps.groupby("id").comp_parcel.nunique().tolist() == [5] * 40
    assert not found.comps.comp_id.astype(int).isin(sales.id[gifts]).any()

    without_zeros = model.appraise(homes.astype({"parcel": int}), asked=Asked(comps=5))
    assert without_zeros.earlier_sales.equals(found.appraisal.earlier_sales) and len(without_zeros.earlier_sales) == 120
