"""Values later listings, and holds the model against them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shared.errors import InputError, Option, count, quoted
from shared.tables.listings import Listings
from shared.tables.roles import named
from train.cleaning.cleaner import NOMINAL
from train.cleaning.dataset import source_columns
from train.data.media import Media
from train.data.parsing import Spelling
from train.evaluation.areas import AreaNames
from train.evaluation.model_tests import promised_scorecard, protected_inputs
from train.evaluation.non_market import Deals
from train.evaluation.score_tables import error_unit
from train.evaluation.scorecard import Scorecard, as_dates
from train.model.model import Asked, Model
from train.monitoring.drift import find_drift
from train.monitoring.drift_alerts import drift_alerts
from train.monitoring.later_sales import LaterSales, trained_on
from train.monitoring.result import Monitoring
from train.monitoring.rival import Contest, Said
from train.monitoring.score_alerts import contest_alerts, hit_rate_alerts, score_alerts
from train.roles.protected import PROTECTED, tells_protected_trait

_FEW_SALES = 100
_JUDGED_CELLS = 2_000


@dataclass(frozen=True)
class Candidate:
    """A model, with the tables as it spells their columns."""

    model: Model
    listings: Listings
    media: Media


def watch(
    new: Candidate, spelling: Spelling, groups: pd.DataFrame, target: str | None, old: Candidate | None = None
) -> Monitoring:
    model, listings = new.model, new.listings
    if old:
        _check_rival(model, old.model)
    subjects, notes = model.read(listings, new.media, spelling)
    later = LaterSales.read(model, listings, subjects, spelling, target)
    prices = np.where(later.sold, later.prices, np.nan)
    homes = model.screened(subjects.homes)[0]
    said = Said(model, homes, model.appraise_subjects(subjects, Asked()), later.sold & trained_on(model, homes, prices))
    values = said.beside(prices)
    values.insert(0, "date", as_dates(homes.days))

    area_names = AreaNames.of_model(model)
    areas = area_names.of_homes(homes)

    def scorecard(rows: np.ndarray) -> Scorecard | None:
        if not rows.any():
            return None
        coverage = model.ranges.settings.coverage
        return Scorecard(values[rows], areas[rows], groups[rows], model.pipeline.scale.log, coverage)

    card = scorecard(later.sold & ~said.trained_on)
    promised = promised_scorecard(model, area_names)
    promised = replace(promised, like=card) if promised else None
    unseen = subjects.sound & ~said.trained_on
    drifts = find_drift(model, homes.take(unseen)) if unseen.any() else []
    unit = error_unit(promised.measures, relative=promised.relative) if promised else model.pipeline.scale.spread
    drifted = drift_alerts(model, drifts, unit)
    contest = _contest(said, prices, spelling, old) if old else None
    refusals = values["flags"][values["value"].isna()].mode()
    alerts = [
        *drifted.values(),
        *hit_rate_alerts(said.appraisal.value, "".join(refusals[:1])),
        *_no_real_price(later),
        *(score_alerts(card, promised) if card else []),
        *contest_alerts(contest),
    ]
    values.insert(0, "id", subjects.ids.to_numpy())
    sources = source_columns(listings, np.arange(len(values)))
    deals = Deals(listings, subjects, later.prices, said.appraisal.value)
    nominal = {reason: np.flatnonzero(rows) for reason, rows in later.left_out.items() if reason == NOMINAL}
    return Monitoring(
        model=model,
        tables=[table.path.name for table in listings.tables],
        values=values.assign(trained_on=said.trained_on, **sources, model=model.id),
        id_column=str(subjects.ids.name),
        alerts=alerts,
        notes=[*notes, *later.notes, *_notes(said, later, listings), *_fairness_notes(model, listings, groups)],
        scorecard=card,
        trained_on=scorecard(said.trained_on),
        promised=promised,
        drifts=drifts,
        drifted=list(drifted),
        contest=contest,
        review=deals.to_review(np.flatnonzero(later.sold & later.is_price), nominal),
    )


def _no_real_price(later: LaterSales) -> list[str]:
    if later.sold.any() or NOMINAL not in later.left_out or not later.left_out[NOMINAL].any():
        return []
    return ["Every price is nominal, so accuracy could not be tested. Check how the prices were exported."]


def _check_rival(model: Model, old: Model) -> None:
    if old.target.casefold() != model.target.casefold():
        problem = f'The model predicts "{model.target}", and the one to hold it against predicts "{old.target}".'
        raise InputError(problem, "Name a model of the same target with ", Option("against"), ".")


def _contest(new: Said, prices: np.ndarray, spelling: Spelling, rival: Candidate) -> Contest:
    old = rival.model
    try:
        subjects, _ = old.read(rival.listings, rival.media, spelling)
    except InputError as error:
        raise InputError(f"For the earlier model, {old.id}: {error}", column=error.column) from error
    appraisal = old.appraise_subjects(subjects, Asked())
    return Contest.of(new, Said(old, subjects.homes, appraisal, trained_on(old, subjects.homes, prices)), prices)


def _notes(said: Said, later: LaterSales, listings: Listings) -> list[str]:
    model = said.model
    notes = [
        f"Not scored: {count(rows.sum(), 'row')} for {reason} ({listings.places(np.flatnonzero(rows))})."
        for reason, rows in later.left_out.items()
        if rows.any()
    ]
    tested = later.sold & ~said.trained_on
    if said.trained_on.any():
        notes.append(f"Set apart, as the model trained on them: {count(said.trained_on.sum(), 'sale')}.")
    if not tested.any():
        cause = "No sale here is new to the model" if later.sold.any() else "No row here has the price of a sale"
        notes.append(f"{cause}, so neither accuracy nor fairness was tested.")
    elif tested.sum() < _FEW_SALES:
        notes.append(f"With {count(tested.sum(), 'sale')}, only a very large fault can raise an alert.")
    if model.cutoff and (undated := (tested & np.isnan(said.homes.days)).sum()):
        notes.append(f"Valued as of {model.cutoff}, for want of a date: {count(undated, 'sale')}.")
    if not model.promise:
        notes.append("The model's folder has lost its oof.csv, so errors are not held against validation's.")
    media = [name for name, part in model.reasons.parts.items() if part.is_media]
    if unheld := [name for name in media if not model.sales.effects.get(name, np.zeros(0)).any()]:
        notes.append(
            f"The model is too old to hold a record of its {' and '.join(unheld)}. Train again to watch those."
        )
    return notes


def _fairness_notes(model: Model, listings: Listings, groups: Mapping[str, object]) -> list[str]:
    inputs = named(model.columns, "number", "category", "text")
    cells = listings.cells[:_JUDGED_CELLS]
    notes = []
    if used := protected_inputs(model):
        notes.append(f"Values depend on {quoted(used)}, which tells {PROTECTED}. Train again without it.")
    if offered := [
        name for name in cells if name not in (*inputs, *groups) and tells_protected_trait(name, cells[name])
    ]:
        notes.append(f"To test that the groups of {quoted(offered)} are valued alike, name each with --group.")
    if both := [name for name in groups if name in inputs]:
        notes.append(f"The model has {quoted(both)} among its inputs, so values depend on those groups.")
    return notes
