"""python -m train.predict"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.options import add_listings_option, add_spelling_options
from shared.cli.output import say
from shared.cli.run import run_command
from shared.store.reader import DEFAULT_STORE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.predict", description="Value listings with a trained model.", allow_abbrev=False
    )
    option = parser.add_argument
    option("model", type=Path, help="the folder that train wrote")
    add_listings_option(parser, "the listings to value", required=True)
    option("--store", type=Path, help=f"default: {DEFAULT_STORE}, else the one that the model was trained with")
    option("--images", type=Path, metavar="FOLDER", help="embed the listings' photos and text now, into no store")
    add_spelling_options(parser)
    option("--as-of", metavar="DATE", help="value every home at this date, such as 2025-01-31")
    option("--coverage", type=float, help="how often a price should fall from low to high (default: 0.9)")
    option("--comps", type=int, default=0, metavar="N", help="also write each home's N most comparable earlier sales")
    option("--explain", action="store_true", help="also write what raised and lowered each value")
    option(
        "--sheet",
        dest="sheets",
        nargs="+",
        action="extend",
        default=[],
        metavar="ID",
        help="also write a page for these homes",
    )
    option("--out", type=Path, default=Path("predictions.csv"), help="default: %(default)s")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from train.valuation import predict

        predict(**vars(options), say=say)

    return run_command(work)


if __name__ == "__main__":
    raise SystemExit(main())
