"""A model's market index, in the terms that users quote."""

import numpy as np
import pandas as pd

from shared.tables.dates import iso_date
from train.evaluation.score_tables import shown_error
from train.features.sale_time import YEAR_DAYS
from train.model.model import Model

_MONTHS_AHEAD = 12


def price_index(model: Model) -> pd.DataFrame | None:
    """The rows of index.csv: the first of each month. The last sale's date is 100, or 0 on the plain scale."""
    if not (market := model.calendar.index):
        return None
    first, latest = np.array([market.days_[0], market.latest_]).astype("datetime64[D]").astype("datetime64[M]")
    dates = np.arange(first, latest + _MONTHS_AHEAD + 1).astype("datetime64[D]")
    days = dates.astype(float)
    start = 100.0 if model.pipeline.scale.log else 0.0
    index = model.pipeline.scale.moved(np.array(start), market.level(days) - market.level(np.array(market.latest_)))
    return pd.DataFrame({"date": dates, "index": index.round(3), "forecast": days > market.latest_})


def market_note(model: Model) -> str | None:
    if not (market := model.calendar.index):
        return None
    scale = model.pipeline.scale
    start = max(market.days_[0], market.latest_ - YEAR_DAYS)
    changes = np.diff(market.level(np.array([start, market.latest_, market.latest_ + YEAR_DAYS])))
    past, ahead = (
        "+" * (move > 0) + shown_error(move, scale.log) for move in (scale.moved(np.ones(2), changes) - 1).tolist()
    )
    return f"Market: {past} from {iso_date(start)} to {model.cutoff}, carried forward by {ahead} over the next year."
