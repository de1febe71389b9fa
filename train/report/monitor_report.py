"""What monitoring found, as it is printed and as its files."""

from pathlib import Path
from typing import Any

import pandas as pd

from shared.cli.output import aligned
from shared.errors import count
from train.evaluation.scorecard import MONTH, Scorecard
from train.model.folder import FolderKind, replacing_folder, write_json
from train.monitoring.drift_alerts import shown_cell
from train.monitoring.result import Monitoring
from train.monitoring.rival import CONFIDENCE, EXPLAINED, Contest
from train.report.console import fairness_lines
from train.report.csv_files import scorecard_tables, write_tables
from train.report.model_card import ModelCard
from train.report.page import amount, render
from train.report.score_cells import FULL, score_cells, shown_figure
from train.report.score_charts import score_charts
from train.report.scorecard_page import Cell, ScorecardPage, Table

_MARK = ".homeworth-monitor"
_TABLES = ["values", "tables", "groups", "drift", "changes", "review"]
MONITOR_FOLDER = FolderKind(
    "the folder of an earlier monitoring run",
    lambda folder: (folder / _MARK).is_file(),
    {_MARK, "report.html", "metrics.json", *(f"{name}.csv" for name in _TABLES)},
)
_PRINTED = [name for name in FULL if name not in ("ppe5", "ppe20")]


def monitor_lines(found: Monitoring, folder: object) -> list[str]:
    lines = [f"Model {found.model.id} on {count(len(found.values), 'listing')}.", *found.notes]
    if found.scorecard or found.trained_on:
        lines += ["", aligned(score_cells(_overall(found), "", found.model.pipeline.scale.log, _PRINTED))]
    if found.scorecard and not found.scorecard.findings:  # a finding is among the alerts
        lines += fairness_lines(found.scorecard)
    if found.contest:
        lines += ["", *_verdict(found.contest)]
    lines += ["", *(f"ALERT: {alert}" for alert in found.alerts)]
    summary = count(len(found.alerts), "alert") if found.alerts else "No alerts"
    if not found.scorecard:
        summary += ", and accuracy was not tested"
    return [*lines, f"{summary}. Open report.html in {folder} to see more."]


def write_monitoring(found: Monitoring, out: Path) -> None:
    report = monitor_report(found)
    cards = {"later": found.scorecard, "validation": found.promised, "trained on": found.trained_on}
    by_id = {"values": found.values, "review": found.review, "changes": found.contest and found.contest.changes}
    tables = {name: each.rename(columns={"id": found.id_column}) for name, each in by_id.items() if each is not None}
    tables |= scorecard_tables({name: card for name, card in cards.items() if card}) | {"drift": found.drift}
    with replacing_folder(out, MONITOR_FOLDER) as folder:
        (folder / _MARK).touch()
        (folder / "report.html").write_text(report, encoding="utf-8")
        write_json(found.metrics(), folder / "metrics.json")
        write_tables(tables, folder)


def monitor_report(found: Monitoring) -> str:
    card = found.scorecard
    relative = found.model.pipeline.scale.log
    tests = {"validated sales": found.promised, "later sales": card}
    return render(
        "monitor.html",
        found=found,
        count=count,
        card=ModelCard.of(found.model, {name: each for name, each in tests.items() if each}, []),
        overall=Table.of_text(score_cells(_overall(found), "", relative, FULL)),
        month_charts=_month_charts(card, found.promised) if card else [],
        tables=ScorecardPage.of(card, found.promised) if card else None,
        drift=_drift(found),
        contest=_contest(found.contest) if found.contest else None,
    )


def _overall(found: Monitoring) -> pd.DataFrame:
    cards = {"These sales": found.scorecard, "Validation": found.promised, "Trained on": found.trained_on}
    return pd.DataFrame.from_dict({name: card.overall for name, card in cards.items() if card}, "index")


def _month_charts(card: Scorecard, promised: Scorecard | None) -> list[tuple[str, str, str]]:
    if MONTH not in card.tables:
        return []
    months = card.tables[MONTH]
    beside = pd.DataFrame(promised.overall if promised else {}, months.index, ["median_error"])
    return score_charts(months, "Month", card.relative, card.coverage, beside=beside, beside_name="Validation")


def _drift(found: Monitoring) -> Table:
    relative = found.model.pipeline.scale.log
    rows = []
    for each in found.drift.to_dict("records"):
        cells = [
            Cell(each["input"], marked=each["alert"]),
            Cell(shown_cell(each["usual_now"]), shown_cell(each["usual_before"])),
            Cell(f"{each['empty_now']:.0%}", f"{each['empty_before']:.0%}"),
            Cell(f"{each['strange_now']:.1%}", f"{each['strange_before']:.1%}"),
            Cell(f"{each['differing']:.0%}", "" if each["beyond_chance"] else "may be chance"),
            Cell(shown_figure("bias", each["moves_average"], relative)),
            Cell(shown_figure("median_error", each["moves_each"], relative), marked=each["alert"]),
        ]
        rows.append(cells)
    return Table(["Input", "Typical", "Empty", "Strange", "Differing", "Moves the average", "Moves each value"], rows)


def _verdict(contest: Contest) -> list[str]:
    gap = contest.gap()
    sales = count(len(contest.gaps), "sale")
    old = contest.old.id
    lines = [f"With {sales} that neither model trained on, it cannot be told whether this one is better than {old}."]
    if not pd.isna(gap.value):
        verdicts = {"new": "This model is better than", "old": "This model is worse than"}
        verdict = verdicts.get(contest.better or "", "Chance could explain the gap between this model and")
        size = f"{abs(gap.value):.1%} {'larger' if gap.value > 0 else 'smaller'}"
        interval = f"{CONFIDENCE:.0%} interval of the change: {gap.low:+.1%} to {gap.high:+.1%}"
        lines = [f"{verdict} {old}: on {sales}, its mean error is {size} ({interval})."]
    if len(contest.changes):
        usual = shown_figure("median_error", contest.changes.change.abs().median(), contest.relative)
        lines.append(
            f"Half the values changed by more than {usual}. {contest.grades_changed:.0%} of the grades changed."
        )
    return lines


def _contest(contest: Contest) -> dict[str, Any]:
    scores = contest.scores.rename(index={"new": "This model", "old": contest.old.id})
    changes = [
        {
            "id": each.id,
            "old": amount(each.old_value),
            "new": amount(each.value),
            "change": shown_figure("bias", each.change, contest.relative),
            "reasons": each.reasons,
        }
        for each in contest.changes[contest.changes.change != 0][:EXPLAINED].itertuples()
    ]
    table = Table.of_text(score_cells(scores, "", contest.relative, FULL)) if len(contest.gaps) else None
    return {"verdict": _verdict(contest), "scores": table, "changes": changes}
