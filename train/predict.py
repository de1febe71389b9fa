"""python -m train.predict"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.console import DEFAULT_STORE, add_listings_option, add_spelling_options, run_command, say
from shared.errors import count


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.predict", description="Value listings with a trained model.", allow_abbrev=False
    )
    parser.add_argument("model", type=Path, help="the folder that train wrote")
    add_listings_option(parser, "the listings to value", required=True)
    parser.add_argument(
        "--store", type=Path, help=f"default: {DEFAULT_STORE}, else the one that the model was trained with"
    )
    add_spelling_options(parser)
    parser.add_argument("--out", type=Path, default=Path("predictions.csv"), help="default: %(default)s")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from train.valuation import predict

        valued = predict(
            options.model,
            options.listings,
            store=options.store,
            decimal=options.decimal,
            date_order=options.date_order,
            out=options.out,
            say=say,
        )
        say(f"Valued {count(valued.iloc[:, 1].count(), 'listing')} into {options.out}.")

    return run_command(work)


if __name__ == "__main__":
    raise SystemExit(main())
