"""Homes beside the sales that bear on them: the appraiser's grid of comparables, and their own earlier sales."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shared.tables.dates import iso_dates
from shared.tables.roles import Column, sole
from train.appraisal.adjustments import Adjuster
from train.appraisal.calendar import Calendar
from train.appraisal.comparables import Comparables
from train.appraisal.minor_columns import OTHER_COLUMNS
from train.appraisal.parts import MARKET
from train.appraisal.reasons import in_units
from train.appraisal.result import Grid
from train.features.photo_pooling import PhotoPooling
from train.numerics.geography import kilometres_between
from train.rows.homes import Arrays, Homes
from train.stack.pipeline import Pipeline

# Chance alone puts a sound value outside one comparable always, outside three 1 time in 4, and five 1 in 16.
_JUDGED = 5
_MARGIN = 0.01  # on the learners' scale. Any less is lost in the rounding of a sheet


@dataclass(frozen=True)
class Comparison:
    """`Appraisal` says what the first three hold."""

    comps: pd.DataFrame | None = None
    grid: Grid | None = None
    earlier_sales: pd.DataFrame | None = None
    flags: Arrays = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        homes: Homes,
        keys: np.ndarray,
        known_sales: np.ndarray,
        values: np.ndarray,
        count: int,
        comparables: Comparables,
        adjuster: Adjuster,
        pipeline: Pipeline,
        columns: Mapping[str, Column],
    ) -> "Comparison":
        """`values` are in the target's units, and NaN for a home that gets none, and so no comparables."""
        held = adjuster.sales
        calendar = Calendar.of(pipeline.features)
        days = calendar.days(homes)

        def priced(rows: np.ndarray, sales: np.ndarray) -> np.ndarray:
            """The prices of these sales at the dates of these homes."""
            return pipeline.scale.moved(held.prices[sales], calendar.change(held.days[sales], days[rows]))

        pooled = pipeline.features.always(PhotoPooling).transform(homes)
        rows, sales = comparables.nearest(pooled, keys, known_sales, held, max(count, _JUDGED))
        valued = ~np.isnan(values[rows])
        rows, sales = rows[valued], sales[valued]
        as_of = priced(rows, sales)
        effects = adjuster.effects(homes, rows, sales)
        amounts = in_units(np.reshape(list(effects.values()), (len(effects), len(rows))).T, as_of, pipeline.scale)
        adjusted = as_of + amounts.sum(axis=1)
        flags = {} if adjuster.unadjusted else _outside(values, rows, adjusted, pipeline)

        adjustments = {MARKET: as_of - held.prices[sales]} if calendar.index else {}
        adjustments |= dict(zip(effects, amounts.T, strict=True))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows) + 1
        degrees = comparables.map_.degrees if comparables.map_ else True
        comps = {
            "rank": ranks,
            "comp_id": held.ids[sales],
            "price": held.prices[sales],
            "date": iso_dates(held.days[sales]),
            "distance_km": kilometres_between(homes.places[rows], held.places[sales], degrees=degrees).round(3),
            "price_as_of": as_of,
            "adjusted_price": adjusted,
        }
        shown = ranks <= count
        grid = _grid(homes, rows[shown], sales[shown], _taken(adjustments, shown), adjuster, columns)

        own_rows, own = held.of_homes(keys, days)
        earlier = {
            "id": held.ids[own],
            "date": iso_dates(held.days[own]),
            "price": held.prices[own],
            "price_as_of": priced(own_rows, own),
        }
        return cls(pd.DataFrame(_taken(comps, shown), rows[shown]), grid, pd.DataFrame(earlier, own_rows), flags)


def _taken(arrays: Arrays, rows: np.ndarray) -> Arrays:
    return {name: array[rows] for name, array in arrays.items()}


def _grid(
    homes: Homes,
    rows: np.ndarray,
    sales: np.ndarray,
    adjustments: Arrays,
    adjuster: Adjuster,
    columns: Mapping[str, Column],
) -> Grid:
    held = adjuster.sales
    lines: dict[str, list[str]] = {name: [] for name in adjustments}
    for name in adjuster.lines.keys() - {OTHER_COLUMNS}:
        lines[name] = [column for column in adjuster.lines[name].columns if column not in homes.place_columns]
    stating = [column for names in lines.values() for column in names]
    return Grid(
        sales=sales,
        parcels=held.table(columns, sales).parcel.to_numpy() if sole(columns, "home") in held.written else None,
        lines=lines,
        adjustments=pd.DataFrame(adjustments, rows),
        home_facts=pd.DataFrame(held.facts(homes.take(rows), stating, columns), rows),
        comp_facts=pd.DataFrame(held.facts(held.homes(sales), stating, columns), rows),
        unadjusted=adjuster.unadjusted,
    )


def _outside(values: np.ndarray, rows: np.ndarray, adjusted: np.ndarray, pipeline: Pipeline) -> Arrays:
    """The homes with enough comparables to judge by, none of which reaches the value."""
    counts = np.bincount(rows, minlength=len(values))
    gaps = pipeline.scale.transform(values[rows]) - pipeline.scale.transform(adjusted)
    return {
        f"the value is {side} all its adjusted comparables": (counts >= _JUDGED)
        & (np.bincount(rows, beyond, len(values)) == counts)
        for side, beyond in (("above", gaps > _MARGIN), ("below", gaps < -_MARGIN))
    }
