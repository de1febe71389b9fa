"""What is found of a model once it is trained: its scorecards, its usual reasons, and the sales to review."""

from functools import partial

import numpy as np
import pandas as pd

from shared.tables.roles import named
from train.appraisal.result import Appraisal
from train.cleaning.bulk_sales import ridge_errors
from train.cleaning.cleaner import BULK, NOMINAL
from train.cleaning.dataset import Dataset
from train.compute.scheduler import blas_threads
from train.config.schema import Config
from train.evaluation.areas import AreaNames, sales_with_all_columns
from train.evaluation.non_market import Deals
from train.evaluation.scorecard import Scorecard, as_dates
from train.model.model import Asked, Model, scaled_values
from train.numerics.metrics import robust_spread
from train.roles.protected import tells_protected_trait

_SCREENED_SPREADS = 2
_MOST_SCREENED = 1_000
_JUDGED_SALES = 2_000
_EXPLAINED_PARTS = 1_500  # over all the homes that are explained, whose number lies within the next two
_EXPLAINED_HOMES = (20, 120)


def promised_scorecard(model: Model, areas: AreaNames, groups: pd.DataFrame | None = None) -> Scorecard | None:
    """Of validation. `groups` has a row for each sale that was validated."""
    if not (promise := model.promise):
        return None
    homes = model.sales.homes(promise.sales)
    placed = pd.Series(promise.sales >= 0)
    values = promise.values.assign(date=as_dates(np.where(placed, homes.days, np.nan)))
    groups = values[[]] if groups is None else groups
    in_areas = areas.of_homes(homes).where(placed, axis=0)
    return Scorecard(values, in_areas, groups, model.pipeline.scale.log, model.ranges.settings.coverage)


def held_out_values(model: Model, data: Dataset, config: Config, appraisal: Appraisal | None) -> pd.DataFrame:
    """Each at its own date, and indexed by its row. `appraisal` is of all the rows to value."""
    rows = data.held_out
    if appraisal is None or not len(rows):
        return pd.DataFrame({"value": []}, index=rows)
    among = np.searchsorted(data.to_value, rows)
    if config.as_of:
        appraisal, among = model.appraise_subjects(data.subjects.take(rows), Asked()), np.arange(len(rows))
    said = {name: getattr(appraisal, name)[among] for name in ("value", "low", "high", "grade")}
    return pd.DataFrame({"actual": data.y[rows], "date": as_dates(data.subjects.homes.days[rows])} | said, index=rows)


def scorecards(
    model: Model, data: Dataset, validated: np.ndarray, held_out: pd.DataFrame, groups: pd.DataFrame
) -> dict[str, Scorecard]:
    """Under "validation" and, if there is one, "holdout". `groups` has a row for each of the tables'."""
    areas = AreaNames.of_model(model)
    validation = promised_scorecard(model, areas, groups.iloc[validated])
    assert validation
    if not len(held_out):
        return {"validation": validation}
    rows = held_out.index.to_numpy()
    holdout = Scorecard(
        held_out,
        areas.of_homes(data.subjects.homes.take(rows)),
        groups.iloc[rows],
        validation.relative,
        validation.coverage,
        like=validation,
    )
    return {"validation": validation, "holdout": holdout}


@blas_threads(1)
def sales_to_review(model: Model, data: Dataset, config: Config, out_of_sample: pd.Series) -> pd.DataFrame:
    """The rows of review.csv. `out_of_sample` has values, by row."""
    homes = data.subjects.homes
    values = out_of_sample.reindex(range(len(homes))).to_numpy(copy=True)
    rows = np.sort(np.concatenate([data.training, data.held_out])) if data.price else np.zeros(0, dtype=int)
    judged = ~np.isnan(values[rows])
    if data.price and len(unvalidated := _screened(data, config, np.isnan(values))):
        values[unvalidated] = model.combiner.predict(model.pipeline.predict(homes.take(unvalidated)))
    left_out = {words: data.left_out[words] for words in (NOMINAL, BULK)}
    return Deals(data.listings, data.subjects, data.y, values).to_review(rows, left_out, usual=judged)


def _screened(data: Dataset, config: Config, unvalued: np.ndarray) -> np.ndarray:
    """The sales that were only learned from, and that a ridge finds odd. To value them all would take long."""
    rows = data.training
    if not unvalued[rows].any():
        return rows[:0]
    homes = data.subjects.homes.take(rows)
    sizes = np.abs(ridge_errors(homes, np.log(data.y[rows]), np.zeros(len(rows), dtype=bool), config.features))
    odd = np.flatnonzero(unvalued[rows] & (sizes > _SCREENED_SPREADS * robust_spread(sizes)))
    return rows[odd[np.argsort(-sizes[odd])[:_MOST_SCREENED]]]


@blas_threads(1)
def usual_effects(model: Model, data: Dataset) -> list[tuple[str, float, float]]:
    """Each reason, with the median size of its effect and the size that a tenth of the homes pass."""
    size = int(np.clip(_EXPLAINED_PARTS // max(len(model.reasons.groups), 1), *_EXPLAINED_HOMES))
    by_price = data.training[np.argsort(data.y[data.training], kind="stable")]
    homes = data.subjects.homes.take(np.unique(by_price[((np.arange(size) + 0.5) * len(by_price) / size).astype(int)]))
    homes = model.screened(homes)[0]
    value = partial(scaled_values, model.pipeline, model.combiner)
    effects = model.reasons.effects(homes, value(homes), value)
    sizes = (model.pipeline.scale.moved(np.array(1.0), effects) - 1).abs()
    found = [(str(name), each.median(), each.quantile(0.9)) for name, each in sizes.items() if each.quantile(0.9)]
    return sorted(found, key=lambda each: each[1:], reverse=True)


def protected_inputs(model: Model) -> list[str]:
    """Those that the user kept, or that an earlier release did."""
    columns = sales_with_all_columns(model).take(slice(_JUDGED_SALES)).columns
    inputs = [name for name in named(model.columns, "number", "category") if name in columns]
    return [name for name in inputs if tells_protected_trait(name, pd.Series(columns[name], dtype="str").fillna(""))]
