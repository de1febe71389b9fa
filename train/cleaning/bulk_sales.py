"""Homes sold together, each recorded with the price of them all."""

import numpy as np
import pandas as pd

from train.cleaning.groups import numbered, same_deal
from train.config.schema import FeaturesSettings
from train.features.columns import Levels, Numbers
from train.features.sale_time import SaleTime
from train.features.views import attribute_matrix
from train.numerics.ridge import out_of_fold
from train.rows.homes import Homes, any_of, group_folds

_FALSE_DISCOVERIES = 0.1
_MANY = 4  # so many rows seldom share a deal by chance, and are judged apart from pairs and triples
_RECORDING_DAYS = 7
_LEAST_UNDATED = 8  # fewer rows may well share a round price, and be dear
_FOLDS = 5


def bulk_sales(homes: Homes, prices: np.ndarray, settings: FeaturesSettings) -> np.ndarray:
    """The rows that share a deal, at a price nearer to what all of them are worth than to what one is."""
    deals = same_deal(homes, prices)
    # A portfolio is spread over town and may take days to record, but its price is paid at no other time.
    by_price = pd.Series(homes.days).groupby(prices)
    if homes.dated and np.diff(np.unique(homes.days)).min(initial=np.inf) <= _RECORDING_DAYS:  # and not by the month
        together = by_price.transform("max") - by_price.transform("min") <= _RECORDING_DAYS
        together &= by_price.transform("size") > 2  # two homes may well meet at an odd price
    else:
        together = (by_price.transform("size") >= _LEAST_UNDATED) & (by_price.transform("nunique") <= 1)
    deals.append(np.where(together, numbered(prices), -1))
    shared = any_of(((deal >= 0) & pd.Series(deal).duplicated(keep=False).to_numpy() for deal in deals), len(homes))
    if not shared.any():
        return shared
    errors = ridge_errors(homes, np.log(prices), shared, settings)
    usual = np.sort(errors[~shared] if shared.mean() < 0.5 else errors)
    bulk = np.zeros(len(homes), dtype=bool)
    for deal in deals:
        found = pd.Series(errors[deal >= 0]).groupby(deal[deal >= 0]).agg(excess="median", rows="size")
        found = found[found.rows > 1]
        for _, alike in found.groupby(found.rows.clip(upper=_MANY)):
            dear = (alike.excess > np.log(alike.rows) / 2) & _beyond_chance(alike.excess.to_numpy(), usual)
            bulk |= np.isin(deal, alike.index[dear])
    return bulk


def _beyond_chance(errors: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Those too large to be among the sorted `usual` ones, by Benjamini and Hochberg's rule."""
    chances = (len(usual) + 1 - np.searchsorted(usual, errors)) / (len(usual) + 1)
    ranked = np.sort(chances)
    passed = ranked[ranked <= _FALSE_DISCOVERIES * np.arange(1, len(ranked) + 1) / len(ranked)]
    return chances <= passed.max(initial=0)


def ridge_errors(homes: Homes, y: np.ndarray, shared: np.ndarray, settings: FeaturesSettings) -> np.ndarray:
    """Of a ridge, out of sample. Rows that share a price would vouch for each other, so the others teach it."""
    for step in (SaleTime({}), Numbers(settings.columns.skew), Levels()):
        step.fit(homes)
        homes = step.transform(homes)
    training = ~shared if shared.mean() < 0.5 else None
    return y - out_of_fold(attribute_matrix(homes), y, group_folds(homes.groups, _FOLDS, 0), training=training)
