"""From a dataset to a validated model."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shared.cli.output import Say, progress, silent
from shared.machine.gpu import gpu_problem
from shared.store.reader import Store
from train.appraisal.comparables import Comparables
from train.appraisal.known_homes import KnownHomes
from train.appraisal.novelty import Novelty
from train.appraisal.reasons import Reasons
from train.cleaning.dataset import Dataset
from train.compute.on_ray import on_ray
from train.compute.scheduler import Workers, side_by_side, start_workers
from train.config.schema import Config
from train.data.store_join import block_parts
from train.evaluation.ablation import ablate as ablation
from train.evaluation.calibration import Calibration
from train.evaluation.out_of_sample import Validation
from train.evaluation.outcome import Outcome, Scores
from train.features.history import History
from train.model.model import Appraisal, Model, stacked
from train.model.pipeline import Pipeline
from train.numerics.metrics import scores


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
    runs, shown = len(validation.splits) + 1, say is not silent
    with _workers(config, runs, len(y), ray, say) as workers:
        with progress("fitting", runs, "fit", shown=shown) as bar:

            def fit_on_all_rows() -> Pipeline:
                fitted = workers.anywhere(partial(Pipeline.of(config).fit, homes, y))
                bar.update()
                return fitted

            parts: list[Any] = [fit_on_all_rows, partial(validation.predict, config, workers, bar.update)]
            pipeline, out_of_sample = side_by_side(lambda part: part(), parts)
        learners = out_of_sample.learners
        combined = validation.combined(config, learners)
        combiner_name, combiner = validation.combiner(config, learners, scored)
        contributions = ablation(validation, config, pipeline, learners, workers, shown=shown) if ablate else []

    scaled, value = pipeline.scale.transform, partial(stacked, pipeline, combiner)
    calibration = Calibration(
        validation, config.ranges, scaled(learners), scaled(combined), scaled(y), out_of_sample.drift
    )
    reasons = Reasons().fit(homes, pipeline.sale_time_, pipeline.inputs(), value, history=bool(pipeline.step(History)))
    strengths = reasons.strengths(homes, value)
    looks = sorted((block for block in pipeline.blocks() if block.startswith("photos/")), key=len)
    ids = data.subjects.ids.to_numpy(dtype=object)[data.training]
    known = KnownHomes().fit(homes, pipeline.sale_time_)
    used = sorted({block_parts(block)[:2] for block in pipeline.blocks()})
    model = Model(
        pipeline=pipeline,
        combiner=combiner,
        ranges=calibration.ranges(scored),
        novelty=Novelty().fit(homes),
        known=known,
        reasons=reasons,
        comparables=Comparables(config.comparables).fit(homes, known.keys(homes), ids, y, strengths, looks),
        conventions=data.conventions,
        strengths=strengths,
        columns=data.columns,
        encoders={f"{kind}/{name}": store.blocks[kind][name].fingerprint for kind, name in used if store},
        store=store.path.resolve() if store else None,
    )

    names = [learner.name for learner in config.learners]
    valued, holdout = _value_the_rest(model, data, config)
    oof = pd.DataFrame({"actual": y[scored], "predicted": combined[scored]})
    oof["fold"] = np.array(list(validation.folds.splits))[validation.fold_of_row[scored]]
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
        covered=calibration.covered()[scored],
        appraisal=valued,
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


def _value_the_rest(model: Model, data: Dataset, config: Config) -> tuple[Appraisal | None, Scores | None]:
    """Value the rows without a target and those held out. The latter are scored at their own dates."""
    subjects = data.subjects.take(data.to_value)
    dated = model.at_date(subjects, config.as_of_day)
    if not len(data.to_value):
        return None, None
    learners, holdout = model.pipeline.predict(subjects.homes), None
    if (known := np.isin(data.to_value, data.held_out)).any():
        final = model.combiner.predict(learners[known])
        holdout = _scores(config, data.y[data.to_value[known]], learners[known], final)
    return model.appraise(dated, learners=learners if dated is subjects else None), holdout
