"""An appraisal as the valuations of an answer."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd
from pydantic import BaseModel

from shared.tables.roles import sole
from train.appraisal.result import Appraisal
from train.model.guide import readable
from train.model.model import Model
from train.serve.schemas import Adjustment, Comparable, EarlierSale, Phrase, Reason, SeenPhoto, Valuation


def valuations(model: Model, appraisal: Appraisal) -> list[Valuation]:
    """NaN is sent as null. What is said of each home only on request is made for all homes first, by position."""
    size = len(appraisal.value)
    ids = appraisal.ids.tolist() if sole(model.columns, "id") else [""] * size
    parcels = [""] * size if appraisal.parcels is None else appraisal.parcels.tolist()
    on_request = {
        "comps": _comps(model, appraisal),
        "earlier_sales": _by_home(appraisal.earlier_sales, EarlierSale),
        "reasons": _reasons(model, appraisal),
        "photos": _by_home(appraisal.photos, SeenPhoto),
        "phrases": _by_home(appraisal.phrases, Phrase),
    }
    answers = []
    for at, value in enumerate(appraisal.value.tolist()):
        valued = math.isfinite(value)
        answers.append(
            Valuation(
                id=ids[at] or None,
                parcel=parcels[at] or None,
                value=value,
                low=appraisal.low[at],
                high=appraisal.high[at],
                fsd=appraisal.fsd[at],
                grade=appraisal.grade[at] or None,
                flags=appraisal.flags[at].split("; ") if appraisal.flags[at] else [],
                as_of=appraisal.as_of[at] or None,
                photos_used=appraisal.photos_used[at],
                rounding=model.money.step(value) if valued else None,
                **{name: by_home[at] for name, by_home in on_request.items() if valued and by_home is not None},
            )
        )
    return answers


def _comps(model: Model, appraisal: Appraisal) -> dict[int, list] | None:
    comps = appraisal.comps
    grid = appraisal.grid
    if comps is None or grid is None:
        return None
    sales = model.sales.table(model.columns, grid.sales).to_dict("records")
    figures = comps[["rank", "distance_km", "price_as_of", "adjusted_price"]].to_dict("records")
    amounts = grid.adjustments.to_dict("list")
    mine = grid.home_facts.to_dict("list")
    theirs = grid.comp_facts.to_dict("list")
    labels = {line: readable(line) for line in grid.lines}
    found = defaultdict(list)
    for row, home in enumerate(comps.index):
        adjustments = [
            Adjustment(
                name=line,
                label=labels[line],
                columns=columns,
                home=[mine[name][row] for name in columns],
                comp=[theirs[name][row] for name in columns],
                amount=amounts[line][row],
            )
            for line, columns in grid.lines.items()
        ]
        found[home].append(Comparable(**sales[row], **figures[row], adjustments=adjustments))
    return found


def _by_home(table: pd.DataFrame | None, kind: type[BaseModel]) -> dict[int, list] | None:
    if table is None:
        return None
    found = defaultdict(list)
    for home, record in zip(table.index, table.to_dict("records"), strict=True):
        found[home].append(kind.model_validate(record))
    return found


def _reasons(model: Model, appraisal: Appraisal) -> dict[int, list] | None:
    if appraisal.reasons is None:
        return None
    names = list(appraisal.reasons.columns)
    named = [{"name": name, "label": readable(name), "parts": model.reasons.groups[name]} for name in names]
    found = {}
    for home, effects in enumerate(np.nan_to_num(appraisal.reasons.to_numpy(dtype=float))):
        order = np.argsort(-np.abs(effects), kind="stable")
        found[home] = [Reason(**named[at], effect=effects[at]) for at in order if effects[at]]
    return found
