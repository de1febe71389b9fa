import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from scripts.town import draw_house
from shared.errors import InputError
from tests.train.conftest import RIDGE, fit, market, valuation_sheet
from tests.train.report.test_report import MARKUP, Page
from train.numerics.geography import Map
from train.report.sheet_map import SheetMap


def amounts(html):
    return [int(re.sub("[€,]", "", each).replace("−", "-")) for each in re.findall(r"[+−]?€[\d,]+", html)]


def test_a_sheet_from_memory_is_whole_and_adds_up():
    sales = market(300)
    cellar = sales.id % 5 * 10
    sales = sales.assign(
        parcel=[f"07-{id_:04}" for id_ in sales.id],
        address=[f"{id_} {MARKUP} Street" for id_ in sales.id],
        finish=np.where(sales.id % 3, "Plain", MARKUP),
        upstairs=sales.area - cellar,
        cellar=cellar,
        price=[f"€{price:,.0f}" for price in sales.price],
    )
    model = fit(sales, {"learners": [RIDGE]}).model
    home = sales[9:10].drop(columns="price").assign(id=999, date=pd.Timestamp("2023-02-01"))
    html = valuation_sheet(model, home, photos=[draw_house(0.5, 0).convert("RGBA")])
    page = Page(html)
    expected = [model.id, model.cutoff, str(date.today()), "07-0009", f"9 {MARKUP} Street", "Upstairs + area + cellar"]
    expected += [sales.price[9], str(sales.date[9].date()), "Comparable 5"]
    assert [phrase for phrase in expected if phrase not in page.text] == []
    assert ("id", "planted") not in page.attributes
    assert (html.count("<img"), html.count("<circle")) == (1, 5)

    typical, *reasons, value = amounts(re.search(r'<table class="why">.*?</table>', html, re.S)[0])
    assert typical + sum(reasons) == value == round(model.appraise(home).value[0], -3)
    cells = re.findall(r'<td class="comp.*?</td>', html)
    for comp in range(5):
        *added, adjusted = amounts("".join(cells[comp::5]))
        assert sum(added) == pytest.approx(adjusted, abs=50)
    with pytest.raises(InputError, match="gets no value"):
        valuation_sheet(model, home.assign(latitude=10))


def test_the_map_has_north_up_and_keeps_pins_apart():
    home = np.array([47.0, -122.0])
    comps = np.array([home, home, [47.01, -122.0], [np.nan, np.nan], [47.0, -121.99]])
    drawn = SheetMap.of(Map(home, degrees=True), home, comps, comps)
    places = {pin.label: pin.place for pin in drawn.pins}
    assert list(places) == ["", "1", "2", "3", "5"]
    assert places["3"][1] < places[""][1] and places["5"][0] > places[""][0]
    assert (places[""][1] - places["3"][1]) / drawn.bar == pytest.approx(1_112 / int(drawn.bar_label[:-2]), rel=0.01)
    heads = np.array([pin.head for pin in drawn.pins])
    assert np.sort(np.linalg.norm(heads[:, None] - heads, axis=2), axis=1)[:, 1].min() > 15
