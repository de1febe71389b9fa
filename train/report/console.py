"""The lines that the commands print when they are done."""

from collections import Counter

import numpy as np
import pandas as pd

from shared.cli.output import aligned
from shared.errors import count, quoted, some
from train.appraisal.result import Appraisal
from train.evaluation.fairness import LEAST_SALES
from train.evaluation.outcome import Outcome, Scores
from train.evaluation.scorecard import Scorecard
from train.features.embeddings import Embeddings
from train.report.score_cells import HEADINGS, shown_score

_LISTED_FLAGS = 5


def outcome_lines(outcome: Outcome, folder: object) -> list[str]:
    scored = count(len(outcome.out_of_fold.rows), "row")
    lines = [*outcome.notes(), "", f"Out of sample, on {scored}:", _table(outcome.scores)]
    weights = ", ".join(f"{name} {weight:.2f}" for name, weight in outcome.weights.items())
    how = "correcting the learners' mean" if outcome.combiner == "mlp" else f"with weights {weights}"
    lines.append(f"Combiner: {outcome.combiner}, {how}.")
    lines += filter(None, [media_sentence(outcome)])
    lines += fairness_lines(outcome.scorecards["validation"])
    if outcome.holdout_scores:
        holdout = outcome.scorecards["holdout"]
        lines += ["", "Held out:", _table(outcome.holdout_scores), *_coverage_lines(holdout), *fairness_lines(holdout)]
    if outcome.contributions:
        rows = [[each.part, f"{each.adds:+,.4f}", f"{each.spread:,.4f}"] for each in outcome.contributions]
        title = f"What each part adds, as how much worse {HEADINGS[outcome.config.target.metric]} is without it:"
        lines += ["", title, aligned([["", "adds", "spread over folds"], *rows])]
    lines.append("")
    valued = ""
    if outcome.appraisal:
        lines += flag_lines(outcome.appraisal)
        valued = f", with {count(len(outcome.appraisal.ids), 'listing')} in predictions.csv"
    return [
        *lines,
        f"The model is in {folder}{valued}. Its id is {outcome.model.id}. Open its report.html to see more.",
    ]


def media_sentence(outcome: Outcome) -> str:
    """The error with and without photos and text, if there were any."""
    features = outcome.model.pipeline.features
    if not features.always(Embeddings).gains_:
        return ""
    metric = outcome.config.target.metric
    error = shown_score(metric, outcome.scores["final"][metric])
    if not outcome.columns_alone:
        return f"{HEADINGS[metric]} is {error} on the columns alone. Photos and text did not help, and are not used."
    used = " and ".join(["photos"] * features.uses_photos + ["text"] * bool(features.text_columns()))
    alone = shown_score(metric, outcome.columns_alone[metric])
    return f"{HEADINGS[metric]} is {error} with {used}, and {alone} without."


def _coverage_lines(card: Scorecard) -> list[str]:
    inside = card.overall["coverage"]
    return [] if np.isnan(inside) else [f"{inside:.1%} fell inside their {card.coverage:.0%} range."]


def fairness_lines(card: Scorecard) -> list[str]:
    """None unless groups were asked for."""
    if card.groups.columns.empty:
        return []
    if not card.gaps:
        return [f"These sales are not of two groups in {quoted(card.groups)}, so fairness was not tested."]
    few = {f'{gap.column} "{gap.group}" ({gap.sales})' for gap in card.gaps if gap.sales < LEAST_SALES}
    sizeable = Counter(gap.column for gap in card.gaps if gap.measure == "bias" and gap.sales >= LEAST_SALES)
    tested = [column for column, groups in sizeable.items() if groups > 1]
    lines = card.findings
    if tested and not lines:
        lines = [f"No large gap was found between the groups of {quoted(tested)}."]
    return lines + ([f"Too few sales to test: {some(sorted(few))}."] if few else [])


def flag_lines(appraisal: Appraisal) -> list[str]:
    """Why there is no value, and the commonest flags."""
    lines: list[str] = []
    refused = np.isnan(appraisal.value)
    for label, rows in (("No value for", refused), ("Flagged,", ~refused)):
        counts = flag_counts(appraisal.flags[rows])
        lines += [f"{label} {count(number, 'listing')}: {flag}." for flag, number in counts.items()]
    return lines


def flag_counts(flags: np.ndarray) -> pd.Series:
    """How many rows have each of the commonest flags."""
    each = pd.Series(flags, dtype="str").str.split("; ").explode()
    return each[each != ""].value_counts()[:_LISTED_FLAGS]


def _table(scores: Scores) -> str:
    rows = [[name, *(shown_score(*pair) for pair in row.items())] for name, row in scores.items()]
    return aligned([["", *(HEADINGS[metric] for metric in scores["final"])], *rows])
