"""One whole training run: read, validate, fit on everything, write the model folder."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shared.console import DEFAULT_STORE, Say, progress, silent
from shared.dates import DateOrder
from shared.errors import InputError
from shared.numbers import Decimal
from shared.store import Store, open_store
from train.ablation import ablate as ablation
from train.config import Config
from train.config_files import ConfigLayers, config_yaml
from train.csv_output import write_csv
from train.data.dataset import Dataset, load_dataset
from train.data.vectors import block_parts
from train.folds import make_folds, read_folds
from train.metrics import POSITIVE_ONLY, scores
from train.model import Model, Valuer, conformal_margin
from train.model_folder import check_destination, replacing_folder, write_json, write_model
from train.outcome import Outcome
from train.pipeline import Pipeline
from train.target import choose_scale_and_metric
from train.validation import Validation
from train.workers import gpu_problem, side_by_side, start_workers


def train(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: Sequence[Path | str] = (),
    roles: Mapping[str, str] | None = None,
    holdout: Path | str | None = None,
    folds: Path | str | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    device: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    ablate: bool = False,
    out: Path | str = "model",
    say: Say = silent,
) -> Outcome:
    """Train a model and write its folder, as `python -m train` does."""
    options = {"roles": dict(roles or {}), "device": device, "decimal": decimal, "date_order": date_order}
    layers = ConfigLayers.read(config, {key: value for key, value in options.items() if value})
    check_destination(Path(out))
    store_path = Path(store or DEFAULT_STORE)
    wanted = (store or store_path.exists()) and (use_store or not listings)
    with open_store(store_path) if wanted else nullcontext() as opened:
        tables = [Path(table) for table in listings]
        held_out = Path(holdout) if holdout else None
        data = load_dataset(tables, held_out, opened, layers.for_rows(0), say, use_vectors=use_store)
    settings = _settled(layers.for_rows(len(data.training)), data)
    homes, y = data.homes.take(data.training), data.y[data.training]
    if folds:
        split = read_folds(Path(folds), data.ids.iloc[data.training], homes.groups)
    else:
        split = make_folds(homes, y, settings.validation, settings.seed)
    say(f"Learning {data.target} on the {settings.target.scale} scale from {len(y):,} rows.")
    say(f"Validation: {split.description}.")

    outcome = _fit(data, Validation(homes, y, split), settings, opened, Path(out), ablate, say)
    _write(outcome, data, settings, opened)
    return outcome


def _settled(config: Config, data: Dataset) -> Config:
    """The config with nothing left to decide, once its learners' parameters are known to be real."""
    target = choose_scale_and_metric(data.target, data.y[data.training], data.price, config.target)
    if config.combiner.triad.metric in POSITIVE_ONLY and data.y[data.training].min() <= 0:
        raise InputError(
            f"combiner.triad.metric: {config.combiner.triad.metric} needs a target above 0. Set it to auto."
        )
    for learner in Pipeline.of(config).learners:
        learner.check_settings()
    return config.model_copy(update={"target": target})


def _wants_gpu(config: Config, rows: int, say: Say) -> bool:
    if config.device == "cpu" or (config.device == "auto" and rows < config.gpu_rows):
        return False
    if (problem := gpu_problem()) and config.device == "cuda":
        say(f"Running on the CPU, as there is no usable GPU: {problem}.")
    return not problem


def _fit(
    data: Dataset, validation: Validation, config: Config, store: Store | None, out: Path, ablate: bool, say: Say
) -> Outcome:
    y, scored, pipeline = validation.y, validation.scored, Pipeline.of(config)
    runs = len(validation.folds.names) + 1
    gpu = _wants_gpu(config, len(y), say)
    with start_workers(fits=runs * config.seeds * 2, rows=len(y), gpu=gpu, say=say) as workers:
        with progress("fitting", runs, "fit", shown=say is not silent) as bar:

            def fit_on_all_rows() -> None:
                pipeline.fit(validation.homes, y, workers)
                bar.update()

            parts: list[Any] = [fit_on_all_rows, lambda: validation.learners(config, workers, bar.update)]
            predictions = side_by_side(lambda part: part(), parts)[1]
        combined = validation.combined(config, predictions)
        combiner_name, combiner = validation.combiner(config, predictions, scored)
        contributions = (
            ablation(validation, config, pipeline, predictions, workers, shown=say is not silent) if ablate else []
        )

    errors = pipeline.scale.transform(combined[scored]) - pipeline.scale.transform(y[scored])
    valuer = Valuer(pipeline, combiner, conformal_margin(errors, config.validation.coverage), data.bounds)
    used = {block_parts(block)[:2] for block in pipeline.blocks()}
    encoders = {f"{kind}/{name}": store.blocks[kind][name].fingerprint for kind, name in sorted(used) if store}
    model = Model(valuer, data.columns, encoders)
    names = [learner.name for learner in config.learners]

    def table(actual: np.ndarray, learners: np.ndarray, final: np.ndarray) -> dict[str, dict[str, float]]:
        return {
            name: scores(actual, column) for name, column in zip([*names, "final"], [*learners.T, final], strict=True)
        }

    valued, holdout = None, None
    if len(rows := data.to_value):
        homes = data.homes.take(rows)
        each = pipeline.predict(homes)
        valued = model.predictions(homes, each, data.ids.iloc[rows], data.photo_counts[rows], data.sound[rows])
        if (known := np.isin(rows, data.held_out)).any():
            holdout = table(data.y[rows[known]], each[known], valued.iloc[:, 1].to_numpy()[known])
    fold_names = np.array(validation.folds.names)[validation.folds.of_row[scored]]
    oof = pd.DataFrame({"actual": y[scored], "predicted": combined[scored], "fold": fold_names})
    oof.insert(0, data.ids.name, data.ids.to_numpy()[data.training[scored]], allow_duplicates=True)
    return Outcome(
        folder=out,
        model=model,
        metric=config.target.metric,
        scheme=validation.folds.description,
        scores=table(y[scored], predictions[scored], combined[scored]),
        holdout_scores=holdout,
        combiner=combiner_name,
        weights=dict(zip(names, combiner.weights_.tolist(), strict=True)),
        contributions=contributions,
        oof=oof,
        predictions=valued,
    )


def _write(outcome: Outcome, data: Dataset, config: Config, store: Store | None) -> None:
    def from_model(path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), outcome.folder.resolve())).as_posix()

    pipeline = outcome.model.valuer.pipeline
    facts = {
        "devices": {
            each.settings.name: "+".join(each.devices()) if pipeline.learned_ else "cpu" for each in pipeline.learners
        },
        "data": {
            "digest": data.digest(),
            "rows": len(data.training),
            "tables": [from_model(table.path) for table in data.listings.tables],
            "store": from_model(store.path) if store else None,
        },
    }
    with replacing_folder(outcome.folder) as folder:
        write_model(outcome.model, folder, facts)
        (folder / "config.yaml").write_text(config_yaml(config), encoding="utf-8")
        write_json(outcome.metrics(), folder / "metrics.json")
        write_csv(outcome.oof, folder / "oof.csv")
        if len(left_out := data.left_out_table()):
            write_csv(left_out, folder / "left_out.csv")
        if outcome.predictions is not None:
            write_csv(outcome.predictions, folder / "predictions.csv")
            write_csv(outcome.predictions.iloc[:, :2], folder / "submission.csv")
