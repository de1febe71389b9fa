"""python -m train"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.options import add_listings_option, add_ray_option, add_role_options, add_spelling_options, asked_roles
from shared.cli.output import say
from shared.cli.run import run_command
from shared.store.reader import DEFAULT_STORE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train", description="Train a valuation model on listings and their store.", allow_abbrev=False
    )
    option = parser.add_argument
    option("--store", type=Path, help=f"default: {DEFAULT_STORE}, if there is one")
    option("--no-store", action="store_true", help="use none of the store's vectors")
    add_listings_option(parser, "listings tables (default: those that the store remembers)")
    option("--target", metavar="COLUMN", help="the column to predict (default: the one named like a price)")
    add_role_options(parser)
    add_spelling_options(parser)
    option("--holdout", type=Path, metavar="FILE", help="a table to value and score, and never to train on")
    option("--until", metavar="DATE", help="learn from no sale after this date; later ones are valued and scored")
    option("--folds", type=Path, metavar="FILE", help="your own folds: a table of id and fold")
    option(
        "--config",
        metavar="NAME|FILE",
        help="a YAML file, or a preset: fast, best, ames-stack, multimodal-pruned, triad",
    )
    option("--device", choices=["auto", "cuda", "cpu"], help="auto uses a GPU only on large data")
    add_ray_option(parser, "the folds' fits")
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

        reading = {
            "store": options.store,
            "use_store": not options.no_store,
            "listings": options.listings or (),
            "roles": asked_roles(options),
            "holdout": options.holdout,
            "folds": options.folds,
            "config": options.config,
            "decimal": options.decimal,
            "date_order": options.date_order,
            "until": options.until,
        }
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
