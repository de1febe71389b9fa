"""Whole runs, from the tables to a folder: training, its dry run, the backtest and monitoring."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from shared.cli.output import Say, silent
from shared.errors import InputError, Option
from shared.store.reader import DEFAULT_STORE, open_store
from shared.tables.dates import DateOrder
from shared.tables.layout import TableSource, table_sources
from shared.tables.listings import Listings
from shared.tables.numbers import Decimal
from shared.tables.roles import given_roles
from train.backtesting.folder import check_backtest_destination, claimed
from train.backtesting.periods import Schedule
from train.backtesting.result import Backtest
from train.backtesting.run import Plan
from train.config.layers import ConfigLayers, config_yaml
from train.data.parsing import Spelling
from train.data.pending_uploads import wait_for_uploads
from train.data.sales import Sales, read_sales
from train.data.store_join import StoreMedia
from train.evaluation.fairness import group_columns, read_groups
from train.evaluation.fitting import choose_validation, fit, prepared
from train.evaluation.outcome import Outcome
from train.evaluation.price_index import price_index
from train.model.folder import (
    check_destination,
    default_store,
    from_folder,
    read_model,
    replacing_folder,
    write_json,
    write_model,
)
from train.model.model import Model
from train.model.output_columns import submission_table, values_table
from train.monitoring.result import Monitoring
from train.monitoring.run import Candidate, watch
from train.report.backtest_report import write_backtest
from train.report.csv_files import scorecard_tables, write_csv, write_tables
from train.report.model_report import model_report
from train.report.monitor_report import MONITOR_FOLDER, write_monitoring
from train.report.roles_config import roles_config


def train(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    group: str | Sequence[str] = (),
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
        layers, groups = _with_groups(sales, layers, group)
        outcome = fit(
            sales, layers, folds=Path(folds) if folds else None, ablate=ablate, compare_media=True, ray=ray, say=say
        )
        outcome = replace(outcome, groups=groups)
        if outcome.model.pipeline.features.uses_photos:
            outcome.read_photos_now()
    if out:
        save(outcome, Path(out))
    return outcome


def dry_run(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    group: str | Sequence[str] = (),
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
        layers, _ = _with_groups(sales, layers, group)
        data, settings = prepared(replace(sales, use_vectors=False), layers, summary.append)
    validation = choose_validation(data, settings, Path(folds) if folds else None)
    return roles_config(data, [*summary, f"Validation: {validation.folds.description}."])


def backtest(
    *,
    store: Path | str | None = None,
    use_store: bool = True,
    listings: TableSource | Sequence[TableSource] = (),
    roles: Mapping[str, str] | None = None,
    group: str | Sequence[str] = (),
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
        layers, groups = _with_groups(sales, layers, group)
        plan = Plan.of(sales, layers, schedule, groups, say)
        with claimed(folder) if folder else nullcontext():
            result = plan.run(folder, ray, say)
            if folder:
                write_backtest(result, folder)
    return result


def monitor(
    model: Model | Path | str,
    listings: TableSource | Sequence[TableSource],
    *,
    against: Model | Path | str | None = None,
    group: str | Sequence[str] = (),
    target: str | None = None,
    store: Path | str | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    out: Path | str | None = "monitor",
    say: Say = silent,
) -> Monitoring:
    """Test a model on later listings and, unless `out` is None, write a report, as `python -m train.monitor` does."""
    if out:
        check_destination(Path(out), MONITOR_FOLDER)
    tables = table_sources(listings)
    models = [each if isinstance(each, Model) else read_model(each) for each in filter(None, (model, against))]
    with ExitStack() as stores:
        new, *old = (
            Candidate(
                each,
                Listings.read(tables, each.columns, each.labels),
                stores.enter_context(StoreMedia(Path(store) if store else default_store(each), say)),
            )
            for each in models
        )
        groups = read_groups(new.listings, group_columns(new.listings, group))
        found = watch(new, Spelling(decimal, date_order), groups, target, *old)
    if out:
        write_monitoring(found, Path(out))
    return found


def _with_groups(sales: Sales, layers: ConfigLayers, group: str | Sequence[str]) -> tuple[ConfigLayers, pd.DataFrame]:
    """The settings, with these columns left out; and each row's groups."""
    listings = sales.listings
    names = group_columns(listings, group)
    if not names:
        return layers, read_groups(listings, names)
    given = given_roles(layers.for_rows(0).roles, listings.cells, listings.source)
    if taken := [name for name in names if name in given and given[name].role != "ignore"]:
        problem = f'"{taken[0]}" has the role {given[taken[0]].role}, and a group is never an input.'
        raise InputError(problem, "Leave out that role, or its ", Option("group"), ".", column=taken[0])
    ignored = {"roles": dict.fromkeys(names, "ignore")}
    return replace(layers, layers=[*layers.layers, ignored]), read_groups(listings, names)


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
    sources = {
        name: [from_folder(path, out) for path in data.tables_of(rows)]
        for name, rows in (("tables", data.training), ("held_out", data.held_out))
    }
    facts = {"devices": devices, "data": {"digest": data.digest(), "rows": len(data.training), **sources}}
    tables = {
        "left_out": data.left_out_table(),
        "review": outcome.review.rename(columns={"id": data.subjects.ids.name}),
        "index": price_index(outcome.model),
        **scorecard_tables(outcome.scorecards),
    }
    with replacing_folder(out) as folder:
        write_model(outcome.model, folder, facts)
        (folder / "config.yaml").write_text(config_yaml(outcome.config), encoding="utf-8")
        (folder / "report.html").write_text(report, encoding="utf-8")
        write_json(outcome.metrics(), folder / "metrics.json")
        write_csv(outcome.oof, folder / "oof.csv")
        write_tables(tables, folder)
        if outcome.appraisal:
            write_csv(values_table(outcome.appraisal, data.target), folder / "predictions.csv")
            write_csv(submission_table(outcome.appraisal, data.target), folder / "submission.csv")
