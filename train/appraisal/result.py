"""What a model says of some homes. `model/output_columns.py` lays it out as tables."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Grid:
    """Homes and their comparables side by side. The array and the frames have an entry for each row of the comps."""

    sales: np.ndarray
    """Each comparable's position among the model's sales."""
    parcels: np.ndarray | None
    lines: dict[str, list[str]]
    """What is adjusted for, each with the columns that state it."""
    adjustments: pd.DataFrame
    """By line, in the target's units. With the price, a row adds up to the adjusted price."""
    home_facts: pd.DataFrame
    comp_facts: pd.DataFrame
    unadjusted: list[str]
    """What a model of format 1 does not hold of its sales."""


@dataclass(frozen=True)
class Appraisal:
    """Each array has an entry for every home. One that gets no value has NaN and no grade, and its flags say why."""

    model: str
    """The id of the model that gave these values."""
    ids: pd.Series
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    fsd: np.ndarray
    grade: np.ndarray
    flags: np.ndarray
    as_of: np.ndarray
    """As in 2025-01-31, or ""."""
    photos_used: np.ndarray
    guess: np.ndarray
    """The value or, where there is none, a figure for a competition, which needs one on every row."""
    comps: pd.DataFrame | None = None
    """Indexed by the home's position: rank, comp_id, price, date, distance_km, price_as_of and adjusted_price."""
    grid: Grid | None = None
    earlier_sales: pd.DataFrame | None = None
    """The homes' own, where there are comps. Indexed likewise: id, date, price and price_as_of."""
    parcels: pd.Series | None = None
    reasons: pd.DataFrame | None = None
    """Homes x parts, in the target's units. With `typical`, a row adds up to the value."""
    photos: pd.DataFrame | None = None
    """With reasons, if photos count. Indexed by the home's position: photo (from 0), path, room, condition, counted,
    objection and effect. A home's effects add up to its reason "photos"."""
    phrases: pd.DataFrame | None = None
    """Likewise, if text counts: column, phrase and effect."""
    typical: float = np.nan
    notes: list[str] = field(default_factory=list)
    """On how the rows were read."""
