"""python -m extract.serve"""

import argparse
import os
import signal
import threading
from collections.abc import Sequence
from pathlib import Path

from extract.command import add_encoder_options
from shared.cli.output import say
from shared.cli.run import run_command
from shared.http.options import add_service_options, service_settings
from shared.store.reader import DEFAULT_STORE


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m extract.serve",
        description="Keep the encoders loaded, and embed photos and text over HTTP.",
        allow_abbrev=False,
    )
    option = parser.add_argument
    option("--store", type=Path, default=DEFAULT_STORE, help="where uploads go (default: %(default)s)")
    add_service_options(parser, port=8000)
    add_encoder_options(parser)
    option("--attached", action="store_true", help="stop when standard input closes, as when a parent process dies")
    return parser


def _stop_when_input_closes() -> None:
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)

    def work() -> None:
        from extract.inference.engine import Hardware
        from extract.serve.server import serve

        if options.attached:
            threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        hardware = Hardware(options.device, options.precision, options.runtime, options.require_gpu)
        serve(options.store, encoders=options.encoders, hardware=hardware, say=say, **service_settings(options))

    return run_command(work)
