"""A valuation sheet for a loan file: the value, the home, its comparables in an appraiser's grid, and the reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL.Image import Image

from shared.errors import InputError
from shared.tables.listings import Listings
from shared.tables.roles import named
from train.appraisal.result import Appraisal
from train.appraisal.training_sales import address_of
from train.model.guide import ColumnGuide, column_guides, readable
from train.model.model import Asked, Model
from train.model.output_columns import VALUE_COLUMNS
from train.report.page import render, thumbnail, thumbnails
from train.report.sheet_figures import Figures, fact_text
from train.report.sheet_map import SheetMap
from train.rows.homes import Homes, Subjects

_COMPS = 5  # unless more are asked for. So many stand side by side
SHEET_PHOTOS = 4
_MAIN_FACTS = 22
_MOST_FACTS = 120
_EARLIER_SALES = 6


def valuation_sheets(
    model: Model,
    subjects: Subjects,
    listings: Listings,
    rows: np.ndarray,
    asked: Asked,
    store: Path | None,
    photos: Mapping[int, Mapping[Any, Image]],
) -> Iterator[str]:
    """A page for each of these rows. `photos` are those to show, by row and then by path or position.

    The comparables' photos are where `store` saw them.
    """
    subjects = subjects.take(rows)
    appraisal = model.appraise_subjects(subjects, replace(asked, comps=asked.comps or _COMPS, explain=True))
    assert appraisal.comps is not None
    # Without an id column, a comparable is known only by its row number, which no photo is joined to.
    comp_keys = appraisal.comps.comp_id if named(model.columns, "id") else []
    stored = thumbnails(store, dict.fromkeys(comp_keys, 1))
    guides = column_guides(model)
    for at, row in enumerate(rows):
        if np.isnan(appraisal.value[at]):
            raise InputError(f"This home gets no value, and so no sheet: {appraisal.flags[at]}.", "Mend its cells.")
        cells = listings.cells.iloc[row]
        facts = _facts(model, subjects.homes.take(slice(at, at + 1)), cells, guides)
        figures = Figures(model.money, guides, appraisal.value[at], facts)
        labelled = [(guides[name].label, fact) for name, fact in facts.items() if fact]
        yield render(
            "sheet.html",
            home=_heading(model, appraisal, at, cells),
            model=model,
            figures=figures,
            coverage=asked.coverage or model.ranges.settings.coverage,
            today=date.today(),
            **_media(appraisal, at, figures, photos[row]),
            facts=labelled[:_MAIN_FACTS],
            more_facts=labelled[_MAIN_FACTS:_MOST_FACTS],
            **_reasons(model, appraisal, at, figures),
            **_sales(model, appraisal, at, figures, subjects.homes.places[at], stored),
        )


def _heading(model: Model, appraisal: Appraisal, at: int, cells: pd.Series) -> dict[str, Any]:
    return {name: getattr(appraisal, name)[at] for name in ["value", *VALUE_COLUMNS]} | {
        "id": appraisal.ids.iloc[at] if named(model.columns, "id") else "",
        "row": appraisal.ids.iloc[at],
        "parcel": "" if appraisal.parcels is None else appraisal.parcels.iloc[at],
        "address": address_of(cells, model.columns),
        "title": next((cells[name] for name in named(model.columns, "text") if name in cells), ""),
        "target": readable(model.target),
    }


def _facts(model: Model, home: Homes, cells: pd.Series, guides: Mapping[str, ColumnGuide]) -> dict[str, str]:
    """Numbers as the model read them and labels as they were given, those that matter most first."""
    read = model.sales.facts(home, [name for name in guides if name in cells], model.columns)
    facts = {name: fact_text(each[0], guides[name]) for name, each in read.items()}
    return facts | {name: cells[name] for name in home.categories if facts.get(name)}


def _reasons(model: Model, appraisal: Appraisal, at: int, figures: Figures) -> dict[str, Any]:
    assert appraisal.reasons is not None
    reasons = figures.reasons(appraisal.reasons.iloc[at], appraisal.typical, model.reasons.joined())
    largest = max((abs(reason.amount) for reason in reasons), default=1)
    return {"typical": appraisal.typical, "reasons": reasons, "largest": largest}


def _media(appraisal: Appraisal, at: int, figures: Figures, images: Mapping[Any, Image]) -> dict[str, Any]:
    """The photos that are shown, each with what it showed; that of the others; and the phrases."""

    def own(table: pd.DataFrame | None) -> list[dict[Any, Any]]:
        records = [] if table is None else table[table.index == at].to_dict("records")
        return [each | {"change": figures.change(each["effect"])} for each in records]

    seen = {photo["path"] or photo["photo"]: photo for photo in own(appraisal.photos)}
    shown = [{"image": thumbnail(image.convert("RGB")), "seen": seen.pop(key, None)} for key, image in images.items()]
    return {"photos": shown, "other_photos": list(seen.values()), "phrases": own(appraisal.phrases)}


def _sales(
    model: Model, appraisal: Appraisal, at: int, figures: Figures, place: np.ndarray, photos: Mapping[str, list[str]]
) -> dict[str, Any]:
    """The grids, the map and the home's own history."""
    comps, grid, earlier = appraisal.comps, appraisal.grid, appraisal.earlier_sales
    assert comps is not None and grid is not None and earlier is not None
    own = np.flatnonzero(comps.index == at)
    grids = []
    for start in range(0, len(own), _COMPS):
        rows = own[start : start + _COMPS]
        sales = model.sales.table(model.columns, grid.sales[rows])
        totals = figures.totals(grid, sales.price.to_numpy(), rows)
        heads = [
            sale | total | {"rank": rank, "photo": next(iter(photos.get(sale["id"], [])), "")}
            for sale, total, rank in zip(sales.to_dict("records"), totals, comps["rank"].iloc[rows], strict=True)
        ]
        grids.append({"comps": heads, "lines": figures.lines(grid, comps, rows, appraisal.as_of[at])})
    map_ = model.comparables.map_
    places = model.sales.places
    return {
        "grids": grids,
        "unadjusted": [readable(name) for name in grid.unadjusted],
        "map": SheetMap.of(map_, place, places[grid.sales[own]], places) if map_ else None,
        "earlier_sales": earlier[earlier.index == at].to_dict("records")[::-1][:_EARLIER_SALES],
    }
