"""A one-page valuation sheet: the value, its range, its reasons and its comparables."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shared.tables.listings import Listings
from shared.tables.roles import named
from train.model.model import Asked, Model
from train.model.output_columns import VALUE_COLUMNS
from train.report.page import render, thumbnails
from train.rows.homes import Subjects

_COMPS = 5
_PHOTOS = 4
_REASONS = 8


def valuation_sheets(
    model: Model, subjects: Subjects, listings: Listings, rows: np.ndarray, asked: Asked, store: Path
) -> Iterator[str]:
    appraisal = model.appraise_subjects(subjects.take(rows), replace(asked, comps=asked.comps or _COMPS, explain=True))
    assert appraisal.comps is not None and appraisal.reasons is not None
    columns = {name: column for name, column in model.columns.items() if name in listings.cells}
    keys = listings.photo_keys(columns)
    # Without an id column, a comparable is known only by its row number, which no photo is joined to.
    comp_keys = appraisal.comps.comp_id if named(model.columns, "id") else []
    photos = thumbnails(store, dict.fromkeys(comp_keys, 1) | dict.fromkeys(keys[rows], _PHOTOS))
    for at, row in enumerate(rows):
        cells = listings.cells.iloc[row]
        parts = appraisal.reasons.iloc[at]
        parts = parts[parts.abs().sort_values(ascending=False).index]
        stated = {name: cells[name] or "not given" for name in named(columns, "number", "category")}
        listed = [(name, stated.get(name, ""), size) for name, size in parts[:_REASONS].items() if size]
        if rest := parts[_REASONS:].sum():
            listed.append(("everything else", "", rest))
        comps = appraisal.comps[appraisal.comps.index == at].to_dict("records")
        yield render(
            "sheet.html",
            home={"id": appraisal.ids.iloc[at]}
            | {name: getattr(appraisal, name)[at] for name in ["value", *VALUE_COLUMNS]},
            target=model.target,
            log=model.pipeline.scale.log,
            coverage=asked.coverage or model.ranges.settings.coverage,
            title=next((cells[name] for name in named(columns, "text")), ""),
            photos=photos[keys[row]],
            typical=appraisal.typical,
            reasons=listed,
            largest=max((abs(size) for _, _, size in listed), default=1),
            comps=[sale | {"photos": photos.get(sale["comp_id"], [])[:1]} for sale in comps],
        )
