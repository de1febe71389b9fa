"""Whole runs, from the tables to a folder: training, its dry run, and the backtest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from shared.cli.output import Say, silent
from shared.store.reader import DEFAULT_STORE, open_store
from shared.tables.dates import DateOrder
from shared.tables.layout import TableSource, table_sources
from shared.tables.numbers import Decimal
from train.backtesting.folder import check_backtest_destination, claimed
from train.backtesting.periods import Schedule
from train.backtesting.result import Backtest
from train.backtesting.run import Plan
from train.config.layers import ConfigLayers, config_yaml
from train.data.pending_uploads import wait_for_uploads
from train.data.sales import Sales, read_sales
from train.evaluation.fitting import choose_validation, fit, prepared
from train.evaluation.outcome import Outcome
from train.model.folder import check_destination, from_folder, replacing_folder, write_json, write_model
from train.model.output_columns import submission_table, values_table
from train.report.backtest_report import write_backtest
from train.report.csv_files import write_csv
from train.report.model_report import model_report
from train.report.roles_config import roles_config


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
    given = {"device": device, "decimal": decimal, "date_order": date_order, "as_of": as_of, "until": until}
    layers = _layers(config, roles, given)
    if out:
        check_destination(Path(out))
    if use_store:
        wait_for_uploads(Path(store or DEFAULT_STORE), say)
    with _sales(store, use_store, listings, holdout, say) as sales:
        outcome = fit(sales, layers, folds=Path(folds) if folds else None, ablate=ablate, ray=ray, say=say)
    if out:
        save(outcome, Path(out))
    return outcome


def dry_run(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    holdout: Path | str | None = None,
    folds: Path | str | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    until: str | None = None,
) -> str:
    """How `train` would read these tables, as a config of roles. It fits nothing and writes nothing."""
    layers = _layers(config, roles, {"decimal": decimal, "date_order": date_order, "until": until})
    summary: list[str] = []
    with _sales(store, use_store, listings, holdout, summary.append) as sales:
        data, settings = prepared(replace(sales, use_vectors=False), layers, summary.append)
    validation = choose_validation(data, settings, Path(folds) if folds else None)
    return roles_config(data, [*summary, f"Validation: {validation.folds.description}."])


def backtest(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    every: str | None = None,
    periods: int | None = None,
    gap: int = 0,
    cutoffs: Sequence[str | date] | None = None,
    horizon: int | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    device: str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    ray: str | bool = False,
    out: Path | str | None = "backtest",
    say: Say = silent,
) -> Backtest:
    """Refit through time and, unless `out` is None, write or resume its folder, as `python -m train.backtest` does.

    In place of `every` and `periods`, `cutoffs` are the last days to learn from. Each is followed by the `gap`, and
    then by `horizon` days of sales to value.
    """
    schedule = Schedule(every, periods, gap, cutoffs, horizon)
    layers = _layers(config, roles, {"device": device, "decimal": decimal, "date_order": date_order})
    folder = Path(out) if out else None
    if folder:
        check_backtest_destination(folder)
    if use_store:
        wait_for_uploads(Path(store or DEFAULT_STORE), say)
    with _sales(store, use_store, listings, None, say) as sales:
        plan = Plan.of(sales, layers, schedule, say)
        with claimed(folder) if folder else nullcontext():
            result = plan.run(folder, ray, say)
            if folder:
                write_backtest(result, folder)
    return result


def _layers(
    config: Path | str | Mapping[str, Any] | None, roles: Mapping[str, str] | None, options: dict[str, Any]
) -> ConfigLayers:
    options = options | {"roles": dict(roles or {})}
    return ConfigLayers.read(config, {key: value for key, value in options.items() if value})


@contextmanager
def _sales(
    store: Path | str | None,
    use_store: bool,
    listings: TableSource | Sequence[TableSource],
    holdout: Path | str | None,
    say: Say,
) -> Iterator[Sales]:
    tables = table_sources(listings)
    store_path = Path(store or DEFAULT_STORE)
    wanted = (store or store_path.exists()) and (use_store or not tables)
    with open_store(store_path) if wanted else nullcontext() as opened:
        yield read_sales(tables, Path(holdout) if holdout else None, opened, use_vectors=use_store, say=say)


def save(outcome: Outcome, out: Path) -> None:
    data = outcome.data
    report = model_report(outcome)
    devices = {bag.name: bag.devices for bag in outcome.model.pipeline.learners}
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
            write_csv(values_table(outcome.appraisal, data.target), folder / "predictions.csv")
            write_csv(submission_table(outcome.appraisal, data.target), folder / "submission.csv")
