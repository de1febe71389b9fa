"""python -m train"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.output import say
from shared.cli.run import run_command
from train.options import add_compute_options, add_reading_options, asked_reading


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train", description="Train a valuation model on listings and their store.", allow_abbrev=False
    )
    option = parser.add_argument
    add_reading_options(parser)
    option("--holdout", type=Path, metavar="FILE", help="a table to value and score, and never to train on")
    option("--until", metavar="DATE", help="learn from no sale after this date; later ones are valued and scored")
    option("--folds", type=Path, metavar="FILE", help="your own folds: a table of id and fold")
    add_compute_options(parser, "the folds' fits")
    option("--as-of", metavar="DATE", help="value the rows in predictions.csv at this date, such as 2025-01-31")
    option("--ablate", action="store_true", help="also print what each feature group, encoder and learner adds")
    option("--dry-run", action="store_true", help="only read the tables, and print the roles as a config to edit")
    option("--out", type=Path, default=Path("model"), help="the model folder (default: %(default)s)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from train.job import dry_run, train
        from train.report.console import outcome_lines

        reading = asked_reading(options) | {"holdout": options.holdout, "folds": options.folds, "until": options.until}
        if options.dry_run:
            say(dry_run(**reading))
            return
        outcome = train(
            **reading,
            device=options.device,
            as_of=options.as_of,
            ablate=options.ablate,
            ray=options.ray,
            out=options.out,
            say=say,
        )
        say("\n".join(outcome_lines(outcome, options.out)))

    return run_command(work)
