"""A backtest as it is printed, and as its files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from shared.atomic import replacing
from shared.cli.output import aligned
from shared.errors import count
from train.backtesting.result import Backtest
from train.backtesting.run import skipped_lines
from train.report import charts
from train.report.console import flag_counts
from train.report.csv_files import write_csv
from train.report.page import render
from train.report.score_cells import score_cells, shown_figure

_LEAST_DRAWN = 15  # a month or a grade with fewer sales would draw the eye to chance
_CHARTS = {
    "median_error": ("Median error", "Half the errors are smaller than this."),
    "rmsle": ("RMSLE", "Large misses count for more here."),
    "rmse": ("RMSE", "Large misses count for more here."),
    "bias": ("Bias", "Above zero, the typical value was too high."),
    "coverage": ("Coverage", "The share of sales inside their range."),
}


def backtest_lines(backtest: Backtest, folder: object) -> list[str]:
    return [
        "",
        aligned(_period_cells(backtest)),
        f"The naive value is the median of {backtest.naive_method}.",
        *_notes(backtest),
        "",
        f"The backtest is in {folder}. Open its report.html to see more.",
    ]


def write_backtest(backtest: Backtest, folder: Path) -> None:
    """The old files go first, so that a kill never leaves those of two runs side by side."""
    report = backtest_report(backtest)
    writers: dict[str, Callable[[Path], object]] = {
        "values.csv": partial(write_csv, backtest.values.rename(columns={"id": backtest.id_column})),
        "scores.csv": partial(write_csv, backtest.scores.reset_index()),
        "report.html": lambda path: path.write_text(report, encoding="utf-8"),
    }
    for name in writers:
        for old in [folder / name, *folder.glob(f"{name}.*.tmp")]:
            old.unlink(missing_ok=True)
    for name, write in writers.items():
        with replacing(folder / name) as draft:
            write(draft)


def backtest_report(backtest: Backtest) -> str:
    relative = backtest.relative
    by_months = backtest.by_months
    by_grade = backtest.by_grade
    drawn = partial(_charts, backtest)
    scores = backtest.scores.rename(index=lambda name: name.removeprefix("after "))

    def in_a_row(groups: pd.DataFrame, across: str) -> list[tuple[str, str, str]]:
        return drawn(groups[groups.sales >= _LEAST_DRAWN], across, "median_error", "bias", "coverage")

    return render(
        "backtest.html",
        backtest=backtest,
        count=count,
        overall={name: shown_figure(name, score, relative) for name, score in backtest.overall.items()},
        notes=_notes(backtest),
        by_period=_period_cells(backtest),
        period_charts=drawn(scores, "Period", "median_error", "rmsle" if relative else "rmse", "bias", "coverage"),
        by_months=score_cells(by_months, "Month", relative),
        month_charts=in_a_row(by_months, "Months since the cutoff"),
        by_grade=score_cells(by_grade, "Grade", relative),
        grade_charts=in_a_row(by_grade, "Grade"),
    )


def _period_cells(backtest: Backtest) -> list[list[str]]:
    overall = pd.DataFrame([backtest.overall], ["All"])
    return score_cells(pd.concat([backtest.scores, overall]), "Period", backtest.relative)


def _notes(backtest: Backtest) -> list[str]:
    values = backtest.values
    notes = skipped_lines(backtest.skipped)
    if left_out := backtest.periods.left_out.sum():
        notes.append(f"Not scored, as nominal, unsold, shifted or recorded twice: {count(left_out, 'row')}.")
    refusals = flag_counts(values["flags"][values["value"].isna()].to_numpy())
    return notes + [f"No value for {count(number, 'sale')}: {flag}." for flag, number in refusals.items()]


def _charts(backtest: Backtest, scores: pd.DataFrame, across: str, *names: str) -> list[tuple[str, str, str]]:
    """None for a single group, which its row of the table shows as well."""
    scores = scores[scores.sales > scores.no_value]
    if len(scores) < 2:
        return []
    small = len(names) == 3  # they stand in one row
    drawn = []
    for name in names:
        if name == "coverage":
            valued = scores.sales - scores.no_value
            image = charts.coverage_by_group(scores.coverage, valued, backtest.coverage, across, small=small)
        else:
            percent = backtest.relative and name != "rmsle"
            image = charts.score_by_group(scores[name], scores[f"naive_{name}"], across, percent=percent, small=small)
        drawn.append((*_CHARTS[name], image))
    return drawn
