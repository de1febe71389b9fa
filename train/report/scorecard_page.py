"""A scorecard's tables, laid out for templates/tables.html."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from train.evaluation import fairness, ratio_study
from train.evaluation.intervals import Estimate
from train.evaluation.scorecard import ALL, MONTH, PRICE_LEVEL, Scorecard, ratio_columns
from train.report.score_cells import FULL, HEADINGS, score_cells, shown_figure

RATIO_HEADINGS = {"median": "Median ratio", "cod": "COD", "prd": "PRD", "prb": "PRB", "vei": "VEI"}
_DECIMALS = {"median": 3, "cod": 1, "prd": 3, "prb": 3, "vei": 1}
_ACROSS_PRICES = ("prd", "prb", "vei")


@dataclass(frozen=True)
class Cell:
    text: str
    aside: str = ""
    """Shown small, beneath: an interval, or what was promised."""
    marked: bool = False


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: list[list[Cell]]
    title: str = ""

    @property
    def marks(self) -> int:
        return sum(any(cell.marked for cell in row) for row in self.rows)

    @classmethod
    def of_text(cls, cells: list[list[str]]) -> "Table":
        return cls(cells[0], [[Cell(text) for text in row] for row in cells[1:]])


@dataclass(frozen=True)
class ScorecardPage:
    card: Scorecard
    beside_promise: bool
    scores: list[Table]
    ratios: list[Table] = field(default_factory=list)
    groups: list[Table] = field(default_factory=list)
    ratio_confidence = ratio_study.CONFIDENCE
    group_confidence = fairness.CONFIDENCE

    @classmethod
    def of(cls, card: Scorecard, promised: Scorecard | None = None) -> "ScorecardPage":
        scores = [_scores(card, by, promised) for by in card.tables]
        ratios = [_ratios(by, table) for by, table in card.tables.items() if card.has_ratios]
        columns = dict.fromkeys(gap.column for gap in card.gaps)
        return cls(card, bool(promised), scores, ratios, [_gaps(card, column) for column in columns])


def ratio_cell(name: str, figures: pd.Series | dict[str, float]) -> Cell:
    estimate = Estimate(*(figures[column] for column in ratio_columns(name)))
    value, low, high = ("" if pd.isna(each) else f"{each:z.{_DECIMALS[name]}f}" for each in estimate)
    return Cell(value, low and f"{low} to {high}", estimate.outside(*ratio_study.STANDARDS[name]))


def _title(by: str) -> str:
    return "" if by == ALL else f"By {by}"


def _scores(card: Scorecard, by: str, promised: Scorecard | None) -> Table:
    """Beneath each figure stands validation's for the same label. It has none for a later month."""
    table = card.tables[by]
    then = promised.tables.get(by) if promised and by != MONTH else None
    now, before = (
        score_cells(each, "", card.relative, FULL)
        for each in (table, (pd.DataFrame() if then is None else then).reindex(table.index, columns=table.columns))
    )
    rows = [[Cell(row[0]), *map(Cell, row[1:], earlier[1:])] for row, earlier in zip(now[1:], before[1:], strict=True)]
    return Table(now[0], rows, _title(by))


def _ratios(by: str, table: pd.DataFrame) -> Table:
    """Within one price level, nothing can be said of equity across prices."""
    names = [name for name in RATIO_HEADINGS if by != PRICE_LEVEL or name not in _ACROSS_PRICES]
    rows = [
        [Cell(str(label)), Cell(f"{row.sales - row.no_value:,.0f}"), *(ratio_cell(name, row) for name in names)]
        for label, row in table.iterrows()
    ]
    if by == ALL:
        limits = (ratio_study.STANDARDS[name] for name in names)
        rows.append([Cell("Standard"), Cell(""), *(Cell(f"{low:g} to {high:g}") for low, high in limits)])
    return Table(["", "Sales", *(RATIO_HEADINGS[name] for name in names)], rows, _title(by))


def _gaps(card: Scorecard, column: str) -> Table:
    rows: dict[str, list[Cell]] = {}
    gaps = [gap for gap in card.gaps if gap.column == column]
    for gap in gaps:
        size, low, high = (shown_figure(gap.measure, each, card.relative, signed=True) for each in gap.gap)
        own = shown_figure(gap.measure, gap.own, card.relative)
        cell = Cell(own, f"{size}\n({low} to {high})" if low else size, gap.marked)
        rows.setdefault(gap.group, [Cell(gap.group), Cell(f"{gap.sales:,}")]).append(cell)
    measures = dict.fromkeys(gap.measure for gap in gaps)
    return Table(["", "Sales", *(HEADINGS[name] for name in measures)], list(rows.values()), _title(column))
