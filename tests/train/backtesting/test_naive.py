from dataclasses import replace

import numpy as np

from train.backtesting.naive import naive_values
from train.rows.homes import Homes


def homes(days, north, district):
    labels = {"district": np.array(district, dtype=object), "postcode": np.full(len(days), "1", dtype=object)}
    places = np.column_stack([north, np.where(np.isnan(north), np.nan, 5.0)])
    return replace(Homes.blank(len(days)).on_days(np.array(days, dtype=float)), places=places, categories=labels)


def test_it_goes_by_place_then_by_the_best_label_then_overall_on_recent_sales():
    sizes = [500, 150, 100, 20]
    sold = homes(np.repeat([0, 900, 900, 900], sizes), np.repeat([52, 50, 51, 52], sizes), np.repeat([*"babb"], sizes))
    prices = np.repeat([1.0, 100, 200, 300], sizes)
    values, method = naive_values(sold, prices, homes([999] * 3, [52, np.nan, np.nan], ["a", "b", "new"]))
    assert values.tolist() == [300, 200, 100]
    assert "nearest" in method
