"""python -m extract.serve"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from extract.command import add_encoder_options
from extract.serve.limits import TOKEN_VARIABLE, Limits
from shared.cli.output import say
from shared.cli.run import run_command
from shared.store.reader import DEFAULT_STORE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m extract.serve",
        description="Keep the encoders loaded, and embed photos and text over HTTP.",
        epilog=f"If {TOKEN_VARIABLE} is set, requests must carry it as a bearer token. Off loopback it must be set.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("--store", type=Path, default=DEFAULT_STORE, help="where uploads go (default: %(default)s)")
    option("--host", default="127.0.0.1", help="default: %(default)s")
    option("--port", type=int, default=8000, help="default: %(default)s; 0 takes any free one")
    add_encoder_options(parser)
    option("--max-body-mib", type=int, default=Limits.body_mib, metavar="N", help="413 past it (default: %(default)s)")
    option(
        "--max-queue", type=int, default=Limits.queue, metavar="N", help="429 past N requests (default: %(default)s)"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from extract.inference.engine import Hardware
        from extract.serve.server import serve

        serve(
            options.store,
            host=options.host,
            port=options.port,
            token=os.environ.get(TOKEN_VARIABLE, ""),
            encoders=options.encoders,
            hardware=Hardware(options.device, options.precision, options.runtime, options.require_gpu),
            limits=Limits(options.max_body_mib, options.max_queue),
            say=say,
        )

    return run_command(work)
