"""A one-page valuation sheet: the value, its range, its reasons and its comparables."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from shared.tables.listings import Listings
from shared.tables.roles import named
from train.homes import Subjects
from train.model.model import Model
from train.report.page import render, thumbnails

_COMPS, _PHOTOS, _REASONS = 5, 4, 8


def valuation_sheets(
    model: Model,
    subjects: Subjects,
    listings: Listings,
    values: pd.DataFrame,
    rows: np.ndarray,
    comps: int,
    coverage: float | None,
    store: Path,
) -> Iterator[str]:
    chosen, valued = subjects.take(rows), values.iloc[rows]
    amounts = valued.iloc[:, 1].to_numpy()
    reasons, sales = model.explain(chosen, amounts), model.comparable_sales(chosen, amounts, comps or _COMPS)
    sales.columns = ["subject", *sales.columns[1:]]
    columns = {name: column for name, column in model.columns.items() if name in listings.cells}
    keys = listings.photo_keys(columns)
    # Without an id column, a comparable is known only by its row number, which no photo is joined to.
    comp_keys = sales.comp_id if named(model.columns, "id") else []
    photos = thumbnails(store, dict.fromkeys(comp_keys, 1) | dict.fromkeys(keys[rows], _PHOTOS))
    for at, row in enumerate(rows):
        cells, parts = listings.cells.iloc[row], reasons.iloc[at, 2:].astype(float)
        parts = parts[parts.abs().sort_values(ascending=False).index]
        listed = [
            (name, (cells[name] or "not given") if name in named(columns, "number", "category") else "", size)
            for name, size in parts[:_REASONS].items()
            if size
        ]
        if rest := parts[_REASONS:].sum():
            listed.append(("everything else", "", rest))
        yield render(
            "sheet.html",
            home=dict(zip(["id", "value", *values.columns[2:]], valued.iloc[at], strict=True)),
            target=model.target,
            log=model.pipeline.scale.log,
            coverage=coverage or model.ranges.settings.coverage,
            title=next((cells[name] for name in named(columns, "text")), ""),
            photos=photos[keys[row]],
            typical=reasons.iat[at, 1],
            reasons=listed,
            largest=max((abs(size) for _, _, size in listed), default=1),
            comps=[
                sale | {"photos": photos.get(sale["comp_id"], [])[:1]}
                for sale in sales[sales.index == at].to_dict("records")
            ],
        )
