"""One period: train as at its cutoff, then value its sales as `train.predict` would have."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.cli.output import silent
from shared.errors import InputError
from train.backtesting.naive import naive_values
from train.backtesting.timeline import Trial
from train.cleaning.dataset import Dataset
from train.cleaning.odd_rows import replaced_rows
from train.data.media import MemoryMedia
from train.data.parsing import Spelling, parse
from train.data.selection import take_listings, take_sales
from train.data.store_join import OpenStoreMedia
from train.evaluation.fitting import fit, prepared
from train.model.model import Asked

NO_SALES = "no sales"
_APPRAISED = ["value", "low", "high", "fsd", "grade", "flags"]


@dataclass(frozen=True)
class Replay:
    values: pd.DataFrame
    """For each real sale: its `row` in the whole tables, `actual`, what the model said, `naive`, and the `model`."""
    trained_on: int
    left_out: int
    """The period's rows with a price that is not a sale's, or that is recorded twice."""
    naive_method: str


def replay(trial: Trial) -> Replay | str:
    """Or else why there can be none. The tables as a whole are sound, so a refusal concerns this period alone."""
    try:
        return _replay(trial)
    except InputError as error:
        return str(error).rstrip(".")


def _replay(trial: Trial) -> Replay | str:
    sales = trial.sales
    # This only tells sales from other rows. The model is fitted apart, as a held-out row can displace an earlier one.
    judged, config = prepared(replace(sales, held_out=~trial.earlier), trial.config, silent)
    spelling = Spelling(config.decimal, config.date_order)
    scored = _scored_rows(judged, trial.earlier, spelling)
    if not len(scored):
        return NO_SALES
    outcome = fit(take_sales(sales, np.flatnonzero(trial.earlier)), trial.config)
    media = OpenStoreMedia(sales.store) if sales.store else MemoryMedia()
    subjects, _ = outcome.model.read(take_listings(sales.listings, scored), media, spelling)
    subjects = replace(subjects, homes=subjects.homes.on_days(trial.days[scored]))
    appraisal = outcome.model.appraise_subjects(subjects, Asked())
    data = outcome.data
    naive, method = naive_values(data.subjects.homes.take(data.training), data.y[data.training], subjects.homes)
    said = {name: getattr(appraisal, name) for name in _APPRAISED}
    values = pd.DataFrame({"row": trial.rows[scored], "actual": judged.y[scored], **said, "naive": naive})
    values["model"] = appraisal.model
    left_out = int((~trial.earlier).sum()) - len(scored)
    return Replay(values.astype({"grade": "str", "flags": "str"}), len(data.training), left_out, method)


def _scored_rows(data: Dataset, earlier: np.ndarray, spelling: Spelling) -> np.ndarray:
    """The period's real sales, less those that stand again in a later table, and second records of earlier sales."""
    homes = data.subjects.homes
    scored = np.isin(np.arange(len(earlier)), data.held_out)
    if len(data.listings.tables) > 1:
        parsed = parse(data.listings, data.columns, spelling)
        scored &= ~replaced_rows(data.listings, parsed, homes.ids, np.zeros_like(scored), scored)
    learned = pd.Series(earlier).groupby([homes.homes, data.y]).transform("any").eq(True).to_numpy()
    return np.flatnonzero(scored & ~(learned & (homes.homes != "")))
