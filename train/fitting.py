"""From a dataset to a validated model."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shared.console import Say, progress, silent
from shared.gpu import gpu_problem
from shared.store import Store
from train.ablation import ablate as ablation
from train.appraisal.comparables import Comparables
from train.appraisal.novelty import Novelty
from train.appraisal.ranges import Ranges
from train.appraisal.reasons import Reasons
from train.config import Config
from train.data.dataset import Dataset
from train.data.vectors import block_parts
from train.features.history import History
from train.features.market import Market
from train.metrics import scores
from train.model import Model, Stack, Valuer
from train.outcome import Outcome, Scores
from train.pipeline import Pipeline
from train.ray_workers import on_ray
from train.validation import Validation
from train.workers import Workers, side_by_side, start_workers

_EXPLAINED_HOMES = 60


def fit_model(
    data: Dataset,
    validation: Validation,
    config: Config,
    store: Store | None,
    *,
    ablate: bool,
    ray: str | bool,
    say: Say,
) -> Outcome:
    homes, y, scored = validation.homes, validation.y, validation.scored
    runs, shown = len(validation.folds.names) + 1, say is not silent
    with _workers(config, runs, len(y), ray, say) as workers:
        with progress("fitting", runs, "fit", shown=shown) as bar:

            def fit_on_all_rows() -> Pipeline:
                fitted = workers.anywhere(partial(Pipeline.of(config).fit, homes, y))
                bar.update()
                return fitted

            parts: list[Any] = [fit_on_all_rows, partial(validation.learners, config, workers, bar.update)]
            pipeline, learners = side_by_side(lambda part: part(), parts)
        combined = validation.combined(config, learners)
        combiner_name, combiner = validation.combiner(config, learners, scored)
        contributions = ablation(validation, config, pipeline, learners, workers, shown=shown) if ablate else []

    stack, ranges, scaled = Stack(pipeline, combiner), Ranges(config.ranges), pipeline.scale.transform
    values, actual = scaled(combined[scored]), scaled(y[scored])
    # A few folds are too few draws of the market's move to calibrate it, so the index's own uncertainty stands in.
    shared = validation.market_errors(actual - values) if pipeline.step(Market) else 0.0
    deviations = ranges.fit(homes.take(scored), scaled(learners[scored]), values, actual - shared)
    value = partial(stack.value, gappy=[])
    reasons = Reasons().fit(homes, pipeline.sale_time_, pipeline.inputs(), value, history=bool(pipeline.step(History)))
    sample = homes.take(np.random.default_rng(0).permutation(len(homes))[:_EXPLAINED_HOMES])
    strengths = reasons.effects(sample, value(sample), value).pow(2).mean().pow(0.5).to_dict()
    looks = sorted((block for block in pipeline.blocks() if block.startswith("photos/")), key=len)
    ids = data.subjects.ids.to_numpy(dtype=object)[data.training]
    valuer = Valuer(
        stack,
        ranges,
        Novelty().fit(homes, pipeline.sale_time_),
        reasons,
        Comparables(config.comparables).fit(homes, ids, y, strengths, looks),
        data.bounds,
        strengths,
    )
    used = sorted({block_parts(block)[:2] for block in pipeline.blocks()})
    encoders = {f"{kind}/{name}": store.blocks[kind][name].fingerprint for kind, name in used if store}
    model = Model(valuer, data.columns, encoders, store.path.resolve() if store else None)

    names = [learner.name for learner in config.learners]
    valued, holdout = _value_the_rest(model, data, config)
    oof = pd.DataFrame({"actual": y[scored], "predicted": combined[scored]})
    oof["fold"] = np.array(validation.folds.names)[validation.folds.of_row[scored]]
    oof.insert(0, data.subjects.ids.name, ids[scored], allow_duplicates=True)
    return Outcome(
        model=model,
        config=config,
        data=data,
        scheme=validation.folds.description,
        scores=_scores(config, y[scored], learners[scored], combined[scored]),
        holdout_scores=holdout,
        combiner=combiner_name,
        weights=dict(zip(names, combiner.weights_.tolist(), strict=True)),
        contributions=contributions,
        oof=oof,
        oof_rows=data.training[scored],
        covered=np.abs(values - actual) <= ranges.reach() * deviations,
        predictions=valued,
    )


@contextmanager
def _workers(config: Config, pipelines: int, rows: int, ray: str | bool, say: Say) -> Iterator[Workers]:
    fits, gpu = config.seeds * 2, config.device == "cuda" or (config.device == "auto" and rows >= config.gpu_rows)
    if gpu and not ray and (problem := gpu_problem()):
        gpu = False
        if config.device == "cuda":
            say(f"Running on the CPU, as there is no usable GPU: {problem}.")
    with (
        on_ray(ray, pipelines=pipelines, fits=fits, rows=rows, gpu=gpu, say=say) if ray else nullcontext() as elsewhere,
        start_workers(fits=pipelines * fits, rows=rows, gpu=gpu, say=say, elsewhere=elsewhere) as workers,
    ):
        yield workers


def _scores(config: Config, actual: np.ndarray, learners: np.ndarray, final: np.ndarray) -> Scores:
    each = {learner.name: scores(actual, column) for learner, column in zip(config.learners, learners.T, strict=True)}
    return each | {"final": scores(actual, final)}


def _value_the_rest(model: Model, data: Dataset, config: Config) -> tuple[pd.DataFrame | None, Scores | None]:
    """Value the rows without a target and those held out. The latter are scored at their own dates."""
    subjects = data.subjects.take(data.to_value)
    dated = model.at_date(subjects, config.as_of_day)
    if not len(data.to_value):
        return None, None
    learners, holdout = model.pipeline.predict(subjects.homes), None
    if (known := np.isin(data.to_value, data.held_out)).any():
        final = model.pipeline.scale.inverse(model.valuer.stack.combine(learners[known]))
        holdout = _scores(config, data.y[data.to_value[known]], learners[known], final)
    return model.values(dated, learners=learners if dated is subjects else None), holdout
