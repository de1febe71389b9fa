"""python -m train.monitor"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.options import add_listings_option, add_spelling_options
from shared.cli.output import say
from shared.cli.run import run_command
from shared.store.reader import DEFAULT_STORE
from train.options import add_group_option


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.monitor",
        description="Test a trained model on later sales, or on listings without prices, and raise alerts.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("model", type=Path, help="the folder that train wrote")
    add_listings_option(parser, "later sales, or listings without prices", required=True)
    option("--against", type=Path, metavar="OLD_MODEL", help="an earlier model to compare it with")
    add_group_option(parser)
    option("--target", metavar="COLUMN", help="the column with the prices (default: as in training)")
    option("--store", type=Path, help=f"default: {DEFAULT_STORE}, else the one that the model was trained with")
    add_spelling_options(parser)
    option("--fail-on-alert", action="store_true", help="exit with 1 if there is an alert")
    option("--out", type=Path, default=Path("monitor"), help="the folder to write (default: %(default)s)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(arguments))
    fail_on_alert = options.pop("fail_on_alert")
    alerts = []

    def work() -> None:
        from train.job import monitor
        from train.report.monitor_report import monitor_lines

        found = monitor(**options, say=say)
        say("\n".join(monitor_lines(found, options["out"])))
        alerts.extend(found.alerts)

    return run_command(work) or int(fail_on_alert and bool(alerts))


if __name__ == "__main__":
    raise SystemExit(main())
