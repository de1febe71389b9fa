"""The value to beat: the median price of recent sales nearby."""

import numpy as np
import pandas as pd

from train.appraisal.parts import is_place
from train.numerics.geography import Map
from train.rows.homes import Homes

_RECENT_DAYS = 365
_LEAST_RECENT = 200  # where a year has fewer sales, older ones count too
_NEIGHBOURS = 10
_LEAST_IN_AREA = 3


def naive_values(sold: Homes, prices: np.ndarray, homes: Homes) -> tuple[np.ndarray, str]:
    """Each home's, by its place, else by its area, else overall. Also the best of these methods, in words."""
    days = np.sort(sold.days)
    recent = np.flatnonzero(sold.days >= min(days[-1] - _RECENT_DAYS, days[-_LEAST_RECENT:][0]))
    sold = sold.take(recent)
    prices = prices[recent]
    values = np.full(len(homes), np.median(prices))
    method = "all recent sales"
    if area := _best_area(sold, prices):
        in_area = _area_medians(sold.categories[area], prices, homes.categories[area])
        values = np.where(np.isnan(in_area), values, in_area)
        method = f'recent sales with the same "{area}"'
    if (map_ := Map.of(sold.places)) and homes.placed.any():
        from scipy.spatial import KDTree

        ranks = np.arange(min(_NEIGHBOURS, sold.placed.sum())) + 1
        tree = KDTree(map_.kilometres(sold.places[sold.placed]))
        nearest = tree.query(map_.kilometres(homes.places[homes.placed]), ranks)[1]  # homes x neighbours
        values[homes.placed] = np.median(prices[sold.placed][nearest], axis=1)
        method = f"the {_NEIGHBOURS} nearest recent sales"
    return values, method


def _area_medians(labels: np.ndarray, prices: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """NaN for an area with too few sales."""
    areas = pd.Series(prices).groupby(labels).agg(["median", "size"]).drop("", errors="ignore")
    return areas["median"][areas["size"] >= _LEAST_IN_AREA].reindex(asked).to_numpy()


def _best_area(sold: Homes, prices: np.ndarray) -> str | None:
    """The label of place by which half of the sales best value the other half."""

    def error(name: str) -> float:
        labels = sold.categories[name]
        values = _area_medians(labels[::2], prices[::2], labels[1::2])
        return float(np.abs(np.nan_to_num(values, nan=np.median(prices)) - prices[1::2]).mean())

    return min(filter(is_place, sold.categories), key=error, default=None)
