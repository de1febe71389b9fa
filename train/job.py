"""One whole training run: read, validate, fit on everything, write the model folder."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from shared.cli.output import Say, silent
from shared.errors import InputError
from shared.store.reader import DEFAULT_STORE, open_store
from shared.tables.dates import DateOrder
from shared.tables.layout import TableSource, table_sources
from shared.tables.numbers import Decimal
from shared.tables.roles import sole
from train.cleaning.dataset import READING_KEYS, Dataset, load_dataset
from train.cleaning.target import choose_scale_and_metric
from train.config.layers import ConfigLayers, config_yaml
from train.config.schema import Config
from train.data.pending_uploads import wait_for_uploads
from train.evaluation.fitting import fit_model
from train.evaluation.out_of_sample import Validation
from train.evaluation.outcome import Outcome
from train.evaluation.splits import make_folds, read_folds
from train.features.domain import sale_time_columns
from train.model.folder import check_destination, from_folder, replacing_folder, write_json, write_model
from train.model.model import NO_DATES
from train.model.pipeline import Pipeline
from train.numerics.metrics import POSITIVE_ONLY
from train.report.model_report import model_report
from train.report.tables import write_csv


def train(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    holdout: Path | str | None = None,
    folds: Path | str | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    device: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    as_of: str | None = None,
    until: str | None = None,
    ablate: bool = False,
    ray: str | bool = False,
    out: Path | str | None = "model",
    say: Say = silent,
) -> Outcome:
    """Train a model and, unless `out` is None, write its folder, as `python -m train` does."""
    options = {
        "roles": dict(roles or {}),
        "device": device,
        "decimal": decimal,
        "date_order": date_order,
        "as_of": as_of,
        "until": until,
    }
    layers = ConfigLayers.read(config, {key: value for key, value in options.items() if value})
    if out:
        check_destination(Path(out))
    tables, store_path = table_sources(listings), Path(store or DEFAULT_STORE)
    if use_store:
        wait_for_uploads(store_path, say)
    wanted = (store or store_path.exists()) and (use_store or not tables)
    with open_store(store_path) if wanted else nullcontext() as opened:
        load = partial(load_dataset, tables, Path(holdout) if holdout else None, opened, use_vectors=use_store)
        # The number of sales chooses the settings, and these may change how the tables are read.
        rows = len(load(layers.for_rows(0), silent).training) if layers.vary_by_size(READING_KEYS) else None
        data = load(layers.for_rows(rows or 0), say)
    settings = _settled(layers.for_rows(rows or len(data.training)), data)
    sales, y = data.subjects.take(data.training), data.y[data.training]
    if folds:
        split = read_folds(Path(folds), sales.ids, sales.homes.groups)
    else:
        split = make_folds(sales.homes, y, settings.validation, settings.seed)
    say(f"Learning {data.target} on the {settings.target.scale} scale from {len(y):,} rows.")
    say(f"Validation: {split.description}.")

    outcome = fit_model(data, Validation(sales.homes, y, split), settings, opened, ablate=ablate, ray=ray, say=say)
    if out:
        save(outcome, Path(out))
    return outcome


def _settled(config: Config, data: Dataset) -> Config:
    """The config with nothing left to decide. Whatever could still be refused is refused before any fit."""
    y, metric = data.y[data.training], config.combiner.triad.metric
    target = choose_scale_and_metric(data.target, y, data.price, config.target)
    if metric in POSITIVE_ONLY and y.min() <= 0:
        raise InputError(f"combiner.triad.metric: {metric} needs a target above 0. Set it to auto.")
    sale_time = sale_time_columns(data.subjects.homes.numbers, config.features.domain.columns)
    if config.as_of_day is not None and not sole(data.columns, "date") and not sale_time:
        raise InputError(NO_DATES)
    for learner in Pipeline.of(config).learners:
        learner.check_settings()
    return config.model_copy(update={"target": target})


def save(outcome: Outcome, out: Path) -> None:
    pipeline, data, report = outcome.model.pipeline, outcome.data, model_report(outcome)
    devices = {
        each.settings.name: "+".join(each.devices()) if pipeline.learned_ else "cpu" for each in pipeline.learners
    }
    tables = [from_folder(table.path, out) for table in data.listings.tables]
    facts = {"devices": devices, "data": {"digest": data.digest(), "rows": len(data.training), "tables": tables}}
    with replacing_folder(out) as folder:
        write_model(outcome.model, folder, facts)
        (folder / "config.yaml").write_text(config_yaml(outcome.config), encoding="utf-8")
        (folder / "report.html").write_text(report, encoding="utf-8")
        write_json(outcome.metrics(), folder / "metrics.json")
        write_csv(outcome.oof, folder / "oof.csv")
        if len(left_out := data.left_out_table()):
            write_csv(left_out, folder / "left_out.csv")
        if outcome.appraisal:
            write_csv(outcome.appraisal.table(data.target), folder / "predictions.csv")
            write_csv(outcome.appraisal.submission(data.target), folder / "submission.csv")
