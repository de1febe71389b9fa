"""Listens, and serves until it is told to stop."""

import gc
import re
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from shared.errors import InputError, Option
from shared.http.guard import is_loopback
from shared.http.limits import TOKEN_VARIABLE

_IDLE_SECONDS = 75  # longer than clients and proxies keep a connection, so that it is never closed under them


def listen(host: str, port: int, token: str) -> socket.socket:
    """Made first, so that a wrong address is refused before anything is loaded."""
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"{TOKEN_VARIABLE} must be printable ASCII without spaces, as it goes into a header.")
    if not 0 <= port < 1 << 16:
        raise InputError(f"--port must be from 0 to 65535, and is {port}.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        if not token and not is_loopback(str(address[0])):
            raise InputError(
                f"Other machines could reach {host}, so the service needs a token.",
                f"Set {TOKEN_VARIABLE} to a long random text, such as `openssl rand -hex 24` prints, or leave out ",
                Option("host"),
                ".",
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}.",
            "Choose another ",
            Option("host"),
            " or ",
            Option("port"),
            ".",
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms behind its headers
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    url_host = f"[{host}]" if ":" in host else host
    return f"http://{url_host}:{listener.getsockname()[1]}"


def run_until_stopped(app: ASGIApp, listener: socket.socket) -> None:
    """SIGTERM or Ctrl-C stops new connections, and finishes the requests in hand."""
    gc.collect()
    gc.freeze()  # or every full collection walks the libraries' objects, while all requests wait
    config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=_IDLE_SECONDS, ws="none")
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has drained
        uvicorn.Server(config).run([listener])
