"""A backtest as it is printed, and as its files."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from shared.atomic import replacing
from shared.cli.output import aligned
from shared.errors import count
from train.backtesting.result import Backtest
from train.backtesting.run import skipped_lines
from train.report.console import fairness_lines, flag_counts
from train.report.csv_files import scorecard_tables, write_csv
from train.report.page import render
from train.report.score_cells import BESIDE_NAIVE, score_cells, shown_figure
from train.report.score_charts import score_charts
from train.report.scorecard_page import ScorecardPage, Table


def backtest_lines(backtest: Backtest, folder: object) -> list[str]:
    return [
        "",
        aligned(_period_cells(backtest)),
        f"The naive value is the median of {backtest.naive_method}.",
        *_notes(backtest),
        *fairness_lines(backtest.scorecard),
        "",
        f"The backtest is in {folder}. Open its report.html to see more.",
    ]


def write_backtest(backtest: Backtest, folder: Path) -> None:
    """The old files go first, so that a kill never leaves those of two runs side by side."""
    report = backtest_report(backtest)
    tables = {
        "values": backtest.values.rename(columns={"id": backtest.id_column}),
        "scores": backtest.scores.reset_index(),
        "review": backtest.review.rename(columns={"id": backtest.id_column}),
        **scorecard_tables({"backtest": backtest.scorecard}),
    }
    for name in ["report.html", *(f"{name}.csv" for name in tables)]:
        for old in [folder / name, *folder.glob(f"{name}.*.tmp")]:
            old.unlink(missing_ok=True)
    for name, table in tables.items():
        if len(table):
            with replacing(folder / f"{name}.csv") as draft:
                write_csv(table, draft)
    with replacing(folder / "report.html") as draft:
        draft.write_text(report, encoding="utf-8")


def backtest_report(backtest: Backtest) -> str:
    relative = backtest.relative
    by_months = backtest.by_months
    drawn = partial(_charts, backtest)
    scores = backtest.scores.rename(index=lambda name: name.removeprefix("after "))
    over_time = ("median_error", "rmsle" if relative else "rmse", "bias", "coverage")
    return render(
        "backtest.html",
        backtest=backtest,
        count=count,
        overall={name: shown_figure(name, score, relative) for name, score in backtest.overall.items()},
        notes=_notes(backtest),
        by_period=Table.of_text(_period_cells(backtest)),
        period_charts=drawn(scores, "Period", names=over_time, least_sales=1),
        by_months=Table.of_text(score_cells(by_months, "Month", relative, BESIDE_NAIVE)),
        month_charts=drawn(by_months, "Months since the cutoff"),
        grade_charts=drawn(backtest.by_grade, "Grade"),
        tables=ScorecardPage.of(backtest.scorecard),
    )


def _period_cells(backtest: Backtest) -> list[list[str]]:
    overall = pd.DataFrame([backtest.overall], ["All"])
    return score_cells(pd.concat([backtest.scores, overall]), "Period", backtest.relative, BESIDE_NAIVE)


def _notes(backtest: Backtest) -> list[str]:
    values = backtest.values
    notes = skipped_lines(backtest.skipped)
    if left_out := backtest.periods.left_out.sum():
        notes.append(f"Not scored, as nominal, unsold, shifted or recorded twice: {count(left_out, 'row')}.")
    refusals = flag_counts(values["flags"][values["value"].isna()].to_numpy())
    return notes + [f"No value for {count(number, 'sale')}: {flag}." for flag, number in refusals.items()]


def _charts(backtest: Backtest, scores: pd.DataFrame, across: str, **options: Any) -> list[tuple[str, str, str]]:
    naive = scores.filter(like="naive_").rename(columns=lambda name: name.removeprefix("naive_"))
    return score_charts(
        scores, across, backtest.relative, backtest.coverage, beside=naive, beside_name="Naive", **options
    )
