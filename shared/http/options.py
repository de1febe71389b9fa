"""The options that both services take."""

import argparse
import os
from typing import Any

from shared.http.limits import TOKEN_VARIABLE, Limits


def add_service_options(parser: argparse.ArgumentParser, port: int) -> None:
    parser.epilog = (
        f"If {TOKEN_VARIABLE} is set, requests must carry it as a bearer token. Off loopback it must be set."
    )
    option = parser.add_argument
    option("--host", default="127.0.0.1", help="default: %(default)s")
    option("--port", type=int, default=port, help="default: %(default)s; 0 takes any free one")
    option("--max-body-mib", type=int, default=Limits.body_mib, metavar="N", help="413 past it (default: %(default)s)")
    option(
        "--max-queue", type=int, default=Limits.queue, metavar="N", help="429 past N requests (default: %(default)s)"
    )


def service_settings(options: argparse.Namespace) -> dict[str, Any]:
    """As arguments of either service's `serve`."""
    return {
        "host": options.host,
        "port": options.port,
        "token": os.environ.get(TOKEN_VARIABLE, ""),
        "limits": Limits(options.max_body_mib, options.max_queue),
    }
