"""The options of the commands that fit models."""

import argparse
from pathlib import Path
from typing import Any

from shared.cli.options import add_listings_option, add_ray_option, add_role_options, add_spelling_options, asked_roles
from shared.store.reader import DEFAULT_STORE


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--store", type=Path, help=f"default: {DEFAULT_STORE}, if there is one")
    option("--no-store", action="store_true", help="use none of the store's vectors")
    add_listings_option(parser, "listings tables (default: those that the store remembers)")
    option("--target", metavar="COLUMN", help="the column to predict (default: the one named like a price)")
    add_role_options(parser)
    add_group_option(parser)
    add_spelling_options(parser)
    option(
        "--config",
        metavar="NAME|FILE",
        help="a YAML file, or a preset: fast, best, ames-stack, multimodal-pruned, triad",
    )


def add_group_option(parser: argparse.ArgumentParser) -> None:
    purpose = "test that the groups of these columns are valued alike; training never learns from one"
    parser.add_argument("--group", nargs="+", action="extend", default=[], metavar="COLUMN", help=purpose)


def asked_reading(options: argparse.Namespace) -> dict[str, Any]:
    """The reading options, as the keywords of the functions in `train.job`."""
    return {
        "store": options.store,
        "use_store": not options.no_store,
        "listings": options.listings or (),
        "roles": asked_roles(options),
        "group": options.group,
        "config": options.config,
        "decimal": options.decimal,
        "date_order": options.date_order,
    }


def add_compute_options(parser: argparse.ArgumentParser, spread: str) -> None:
    parser.add_argument("--device", choices=["auto", "cuda", "cpu"], help="auto uses a GPU only on large data")
    add_ray_option(parser, spread)
