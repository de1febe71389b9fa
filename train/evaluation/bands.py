"""Numbers as a few bands of about equal size, with round limits."""

from itertools import pairwise

import numpy as np
import pandas as pd

_DIGITS = 3


def band_limits(numbers: np.ndarray, bands: int) -> np.ndarray:
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return np.zeros(0)
    exact = np.unique(np.quantile(known, np.arange(1, bands) / bands))
    digits = _DIGITS + int(np.log10(max(np.abs(known).max() / (np.ptp(known) or np.inf), 1)))  # more for years
    limits = np.unique([float(f"{limit:.{digits}g}") for limit in exact])
    if len(limits) and limits[0] <= known.min() < known.max():  # most are 0, and so are a band of their own
        limits = np.unique([known[known > known.min()].min(), *limits[1:]])
    return limits


def banded(numbers: np.ndarray, limits: np.ndarray) -> pd.Categorical:
    """Labels in rising order. An unknown number has none."""
    shown = [f"{limit:,.12g}" for limit in limits]
    names = ["any"]
    if shown:
        names = [f"under {shown[0]}", *(f"{low} to {high}" for low, high in pairwise(shown)), f"{shown[-1]} and over"]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(limits, numbers, side="right"))
    return pd.Categorical.from_codes(codes, names, ordered=True)
