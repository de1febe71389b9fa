"""python -m train.backtest"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.output import say
from shared.cli.run import run_command
from train.options import add_compute_options, add_reading_options, asked_reading


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.backtest",
        description="Value each period's sales with a model that is fitted on earlier sales alone, and score it.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    add_reading_options(parser)
    option("--every", choices=["month", "quarter", "year"], help="how often to refit (default: as suits the sales)")
    option("--periods", type=int, metavar="N", help="how many of the latest periods to test (default: up to 8)")
    option("--gap", type=int, default=0, metavar="DAYS", help="how long a sale takes to be recorded (default: 0)")
    add_compute_options(parser, "the periods")
    option("--out", type=Path, default=Path("backtest"), help="the folder to write or resume (default: %(default)s)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from train.job import backtest
        from train.report.backtest_report import backtest_lines

        result = backtest(
            **asked_reading(options),
            every=options.every,
            periods=options.periods,
            gap=options.gap,
            device=options.device,
            ray=options.ray,
            out=options.out,
            say=say,
        )
        say("\n".join(backtest_lines(result, options.out)))

    return run_command(work)


if __name__ == "__main__":
    raise SystemExit(main())
