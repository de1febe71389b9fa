"""Runs the service until it is told to stop."""

import gc
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn

from extract.inference.engine import Hardware
from extract.serve.app import make_app
from extract.serve.guard import is_loopback
from extract.serve.limits import TOKEN_VARIABLE, Limits
from extract.serve.metrics import Metrics
from extract.serve.publish_timer import PublishTimer
from extract.serve.warm_encoders import WarmEncoders
from extract.writing.publish import check_writable
from shared.cli.output import Say, silent
from shared.errors import InputError, Option
from shared.store.reader import DEFAULT_STORE

_IDLE_SECONDS = 75  # longer than clients and proxies keep a connection, so that it is never closed under them


def serve(
    store: Path | str = DEFAULT_STORE,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str = "",
    encoders: Sequence[str] | None = None,
    hardware: Hardware | None = None,
    limits: Limits | None = None,
    say: Say = silent,
) -> None:
    """Serve as `python -m extract.serve` does. SIGTERM or Ctrl-C finishes the requests in hand, and publishes."""
    path = Path(store)
    token = token.strip()
    metrics = Metrics()
    check_writable(path)
    with _listener(host, port, token) as listener:
        say("Loading the encoders.")
        loaded = WarmEncoders(path, encoders, hardware or Hardware(), metrics, say)
        publisher = PublishTimer(path, metrics, say)
        gc.collect()
        gc.freeze()  # or every full collection walks the libraries' objects, while all requests wait
        app = make_app(path, loaded, publisher, metrics, token, limits or Limits())
        config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=_IDLE_SECONDS, ws="none")
        url_host = f"[{host}]" if ":" in host else host
        url = f"http://{url_host}:{listener.getsockname()[1]}"
        say(f"Serving {', '.join(loaded.names())} on {loaded.engine.where} at {url}")
        say(f"Uploads go to {path}. {url}/docs describes the API.")
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has drained
            uvicorn.Server(config).run([listener])
    if publisher.problem:
        raise OSError(f"The uploads are safe, and wait for the next start or batch run: {publisher.problem}")
    say("Stopped.")


def _listener(host: str, port: int, token: str) -> socket.socket:
    """Made first, so that a wrong address is refused before the encoders take their time."""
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
