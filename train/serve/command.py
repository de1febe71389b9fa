"""python -m train.serve"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from shared.cli.output import say
from shared.cli.run import run_command
from shared.http.options import add_service_options, service_settings


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m train.serve", description="Value homes over HTTP, and in a web page.", allow_abbrev=False
    )
    option = parser.add_argument
    option("model", type=Path, help="the folder that train wrote; it is read again whenever it changes")
    add_service_options(parser, port=8080)
    option("--extractor", metavar="URL", help="a running `python -m extract.serve` (default: start one if needed)")
    option("--store", type=Path, help="says where the encoders' weights are (default: the model's own)")
    option("--open", action="store_true", help="also open the page in a browser")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from train.serve.server import serve

        serve(
            options.model,
            extractor=options.extractor,
            store=options.store,
            open_page=options.open,
            say=say,
            **service_settings(options),
        )

    return run_command(work)
