"""Each photo's share of what a home's photos add to its value."""

import numpy as np
import pandas as pd

from train.appraisal.reasons import Valuing, in_chunks
from train.rows.homes import Homes


def photo_table(given: Homes, looks: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each photo, indexed by its home's position. A model of format 1 has no `looks`, and counts them all."""
    rows, photos = given.each_photo()
    if looks is None:
        looks = pd.DataFrame({"room": "", "condition": np.nan, "objection": ""}, index=range(len(rows)))
    table = {
        "photo": photos - given.photos.starts[given.photo_sets[rows]],
        "path": given.photos.names[photos] if len(given.photos.names) else "",
        "room": looks.room.to_numpy(),
        "condition": looks.condition.to_numpy(),
        "counted": (looks.objection == "").to_numpy(),
        "objection": looks.objection.to_numpy(),
    }
    return pd.DataFrame(table, index=rows)


def photo_shares(homes: Homes, totals: np.ndarray, rates: np.ndarray, value: Valuing) -> np.ndarray:
    """For each photo, as by `Homes.each_photo`: an even share of its home's total, moved by how it does alone.

    `totals` are in the target's units, and `rates` turn a small change on the learners' scale into those.
    """
    rows = homes.each_photo()[0]
    counts = homes.photo_counts[rows]
    alone = np.zeros(len(rows))
    several = np.flatnonzero(counts > 1)
    for chunk in in_chunks(homes.take(rows[several]), 1):
        alone[several[chunk]] = value(one_photo_each(homes, several[chunk]))
    above_the_rest = alone - np.bincount(rows, alone, len(homes))[rows] / counts
    return (totals[rows] + rates[rows] * above_the_rest) / counts


def one_photo_each(homes: Homes, which: np.ndarray) -> Homes:
    """For these of `Homes.each_photo`, its home with that photo alone."""
    rows, photos = homes.each_photo()
    return homes.take(rows[which]).with_photos(np.arange(len(which)), photos[which])
