"""From sales to a validated model."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from shared.cli.output import Say, progress, silent
from shared.errors import InputError
from shared.tables.cells import is_missing
from shared.tables.roles import sole
from train.appraisal.calendar import no_dates
from train.appraisal.comparables import Comparables
from train.appraisal.known_homes import KnownHomes
from train.appraisal.money import choose_currency
from train.appraisal.novelty import Novelty
from train.appraisal.parts import TEXT, find_parts
from train.appraisal.phrases import Phrases
from train.appraisal.ranges import Estimates
from train.appraisal.rare_traits import rare_traits
from train.appraisal.reasons import Reasons
from train.appraisal.result import Appraisal
from train.appraisal.training_sales import TrainingSales
from train.cleaning.dataset import READING_KEYS, Dataset, prepare
from train.cleaning.target import choose_scale_and_metric
from train.compute.scheduler import blas_threads
from train.config.layers import ConfigLayers
from train.config.schema import Config, FeaturesSettings
from train.data.meanings import sale_time_columns
from train.data.sales import Sales
from train.data.store_join import fingerprints
from train.evaluation.ablation import ablate as ablation
from train.evaluation.ablation import without_media
from train.evaluation.calibration import Calibration
from train.evaluation.non_market import off_market
from train.evaluation.out_of_sample import FoldResult, Validation
from train.evaluation.outcome import Outcome, OutOfFold, Scores
from train.evaluation.photo_screening import screened
from train.evaluation.splits import make_folds, read_folds
from train.features.embeddings import Embeddings
from train.features.photo_pooling import PhotoPooling
from train.learners.registry import check_learners
from train.model.model import Asked, Model, scaled_values
from train.numerics.metrics import POSITIVE_ONLY, inside, scores
from train.rows.blocks import BlockKey
from train.rows.homes import Arrays, Homes
from train.stack.pipeline import Pipeline
from train.stack.training import Job, start_trainer

_MANY_TO_VALUE = 0.2


@blas_threads(1)
def fit(
    sales: Sales,
    config: ConfigLayers,
    *,
    folds: Path | None = None,
    ablate: bool = False,
    compare_media: bool = False,
    ray: str | bool = False,
    say: Say = silent,
) -> Outcome:
    """Clean, validate and fit on all that is not held out, and value the rest."""
    data, settings = prepared(sales, config, say)
    homes = data.subjects.homes.take(data.training)
    y = data.y[data.training]
    sale_time = sale_time_columns(homes.numbers, settings.features.domain.columns)
    known = KnownHomes().fit(homes, sale_time)
    homes, screen = screened(homes, known, sale_time, settings.validation.placeholder_homes, say)
    validation = choose_validation(data, settings, folds, homes)
    say(f"Learning {data.target} on the {settings.target.scale} scale from {len(y):,} rows.")
    say(f"Validation: {validation.folds.description}.")

    jobs = [Job(homes, y), *validation.jobs(settings)]
    shown = say is not silent
    with start_trainer(settings, pipelines=len(jobs), rows=len(y), ray=ray, say=say) as trainer:
        with progress("fitting", len(jobs), "fit", shown=shown) as bar:
            pipeline, *fold_results = trainer.run(settings, jobs, bar.update)
        learners = validation.by_row([fold.learners for fold in fold_results])
        columns_alone = without_media(validation, settings, pipeline, trainer, shown=shown) if compare_media else None
        contributions = ablation(validation, settings, pipeline, learners, trainer, shown=shown) if ablate else []

    scored = validation.scored
    combined = validation.combined(settings, learners)
    combiner_name, combiner = validation.combiner(settings, learners, scored)
    value = partial(scaled_values, pipeline, combiner)
    reasons = Reasons.of(homes, find_parts(homes, pipeline.features), value)
    strengths = reasons.strengths(homes, value)
    calibration = _calibration(validation, settings, pipeline, fold_results, combined, reasons, strengths)
    novelty = Novelty().fit(homes)
    by_date = np.argsort(homes.days, kind="stable")
    sold = homes.take(by_date)

    def in_units(rows: Homes) -> np.ndarray:
        return combiner.predict(pipeline.predict(rows))

    spread = float(pipeline.scale.transform(y).std())
    comparables = Comparables(settings.comparables).fit(
        pipeline.features.always(PhotoPooling).transform(sold),
        strengths,
        _look(pipeline),
        traits=rare_traits(sold, reasons, value, spread),
        mapped_areas=novelty.areas_,
        spread=spread,
        off_market=off_market(sold, y[by_date], settings.features, in_units) if data.price else np.zeros(0, dtype=int),
    )
    effects = reasons.media_effects(sold, value)
    screen = screen if pipeline.features.uses_photos else None
    blocks = pipeline.features.stored_blocks() + ([screen.block] if screen else [])
    used = sorted({BlockKey.of(block.kind, block.encoder) for block in blocks})
    promise = calibration.promise(pipeline.scale, combined)
    model = Model(
        pipeline=pipeline,
        combiner=combiner,
        ranges=calibration.ranges(scored),
        novelty=novelty,
        known=known,
        reasons=reasons.grouped(homes, strengths),
        phrases=Phrases.of(sold.texts, pipeline.features.vocabularies(), effects.get(TEXT, np.zeros(0))),
        screen=screen,
        sales=_sales(data, sold, data.training[by_date], settings, pipeline, known.keys(sold), effects),
        comparables=comparables,
        conventions=data.conventions,
        strengths=strengths,
        promise=promise,
        trained=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        columns=data.columns,
        encoders={name: fingerprints(sales.store)[name] for name in used if sales.store},
        store=sales.store.path.resolve() if sales.store else None,
    )

    appraisal, holdout_scores = _value_the_rest(model, data, settings)
    fold_names = np.array(list(validation.folds.splits))[validation.fold_of_row[scored]]
    return Outcome(
        model=model,
        config=settings,
        data=data,
        scheme=validation.folds.description,
        scores=_scores(settings, y[scored], learners[scored], combined[scored]),
        holdout_scores=holdout_scores,
        combiner=combiner_name,
        contributions=contributions,
        columns_alone=columns_alone,
        out_of_fold=OutOfFold(
            data.training[scored], y[scored], combined[scored], fold_names, inside(y[scored], promise.low, promise.high)
        ),
        appraisal=appraisal,
    )


def prepared(sales: Sales, layers: ConfigLayers, say: Say) -> tuple[Dataset, Config]:
    """The rows, and a config with nothing left to decide. Whatever could still be refused is refused before any fit."""
    # The number of sales chooses the settings, and these may change how the tables are read.
    rows = len(prepare(sales, layers.for_rows(0)).training) if layers.vary_by_size(READING_KEYS) else 0
    data = prepare(sales, layers.for_rows(rows), say)
    config = layers.for_rows(rows or len(data.training))
    y = data.y[data.training]
    target = choose_scale_and_metric(data.target, y, data.price, config.target)
    if (metric := config.combiner.triad.metric) in POSITIVE_ONLY and y.min() <= 0:
        raise InputError(f"combiner.triad.metric: {metric} needs a target above 0.", "Set it to auto.")
    homes = data.subjects.homes
    sale_time = sale_time_columns(homes.numbers, config.features.domain.columns)
    if config.as_of_day is not None and not homes.dated and not sale_time:
        raise no_dates()
    check_learners(config.learners)
    return data, config.model_copy(update={"target": target, "features": _with_date_parts(config.features, data)})


def _with_date_parts(features: FeaturesSettings, data: Dataset) -> FeaturesSettings:
    """The year and month of sale under their meanings, whatever they are called."""
    parts = {
        "year_sold": sole(data.columns, "year"),
        "month_sold": sole(data.columns, "month") or sole(data.columns, "quarter"),
    }
    meanings = {meaning: name for meaning, name in parts.items() if name} | features.domain.columns
    return features.model_copy(update={"domain": features.domain.model_copy(update={"columns": meanings})})


def choose_validation(data: Dataset, config: Config, folds: Path | None, homes: Homes | None = None) -> Validation:
    """`homes` are the training rows, if their photos have been screened."""
    training = data.subjects.take(data.training)
    homes = training.homes if homes is None else homes
    y = data.y[data.training]
    if folds:
        return Validation(homes, y, read_folds(folds, training.ids, homes.groups))
    return Validation(homes, y, make_folds(homes, y, config.validation, config.seed, _asked_days(data)))


def _asked_days(data: Dataset) -> np.ndarray:
    """The dates of the rows that the model is for: a table of their own, or many rows whose price is left empty."""
    tables = data.listings.table_of_row
    rows = data.to_value
    apart = rows[~np.isin(tables[rows], tables[data.training])]
    empty = rows[is_missing(data.listings.cells[data.target].iloc[rows]).to_numpy()]
    if not len(apart) and len(empty) < _MANY_TO_VALUE * len(data.training):
        return np.zeros(0)
    return data.subjects.homes.days[apart if len(apart) else empty]


def _calibration(
    validation: Validation,
    config: Config,
    pipeline: Pipeline,
    folds: list[FoldResult],
    combined: np.ndarray,
    reasons: Reasons,
    strengths: dict[str, float],
) -> Calibration:
    def by_row(entries: Callable[[FoldResult], np.ndarray]) -> np.ndarray:
        return validation.by_row([entries(fold) for fold in folds])

    scaled = pipeline.scale.transform
    drift = by_row(lambda fold: fold.drift)
    estimates = Estimates(
        homes=validation.homes,
        learners=scaled(by_row(lambda fold: fold.learners)),
        values=scaled(combined),
        added_variance=drift**2 + by_row(lambda fold: fold.flags.gap_variance(reasons.parts, strengths)),
        unlike=by_row(lambda fold: fold.flags.any_unlike) == 1,
    )
    return Calibration(validation, config.ranges, estimates, scaled(validation.y), drift)


def _sales(
    data: Dataset, homes: Homes, rows: np.ndarray, config: Config, pipeline: Pipeline, keys: np.ndarray, effects: Arrays
) -> TrainingSales:
    """`homes` are the tables' `rows`, in order of date."""
    found = choose_currency(data.columns, data.conventions.constants, homes.places) if data.price else ""
    return TrainingSales.of(
        homes,
        data.listings.cells.iloc[rows],
        data.columns,
        ids=data.subjects.ids.to_numpy(dtype=object)[rows],
        keys=keys,
        prices=data.y[rows],
        texts=pipeline.features.text_columns(),
        effects=effects,
        currency=config.target.currency or found,
    )


def _look(pipeline: Pipeline) -> BlockKey | None:
    """Photos are compared by the block that explains most, and by all of a home's rather than one room's."""
    gains = pipeline.features.always(Embeddings).gains_
    blocks = pipeline.features.always(PhotoPooling).widths_
    return min(blocks, key=lambda block: (bool(block.part), -gains[block]), default=None)


def _scores(config: Config, actual: np.ndarray, learners: np.ndarray, final: np.ndarray) -> Scores:
    each = {learner.name: scores(actual, column) for learner, column in zip(config.learners, learners.T, strict=True)}
    return each | {"final": scores(actual, final)}


def _value_the_rest(model: Model, data: Dataset, config: Config) -> tuple[Appraisal | None, Scores | None]:
    """Value the rows without a target and those held out. The latter are scored at their own dates."""
    if not len(data.to_value):
        return None, None
    subjects = replace(data.subjects, parcels=data.listings.parcels(data.columns)).take(data.to_value)
    learners = model.pipeline.predict(model.screened(subjects.homes)[0])
    holdout_scores = None
    if (known := np.isin(data.to_value, data.held_out)).any():
        actual = data.y[data.to_value[known]]
        holdout_scores = _scores(config, actual, learners[known], model.combiner.predict(learners[known]))
    if config.as_of:
        return model.appraise_subjects(subjects, Asked(as_of=str(config.as_of))), holdout_scores
    return model.appraise_subjects(subjects, Asked(), learners), holdout_scores
