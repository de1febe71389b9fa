"""Runs the service until it is told to stop."""

from collections.abc import Sequence
from pathlib import Path

from extract.inference.engine import Hardware
from extract.serve.app import make_app
from extract.serve.metrics import Metrics
from extract.serve.publish_timer import PublishTimer
from extract.serve.warm_encoders import WarmEncoders
from extract.writing.publish import check_writable
from shared.cli.output import Say, silent
from shared.http.limits import Limits
from shared.http.server import listen, run_until_stopped, url_of
from shared.store.reader import DEFAULT_STORE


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
    with listen(host, port, token) as listener:
        say("Loading the encoders.")
        loaded = WarmEncoders(path, encoders, hardware or Hardware(), metrics, say)
        publisher = PublishTimer(path, metrics, say)
        app = make_app(path, loaded, publisher, metrics, token, limits or Limits())
        url = url_of(host, listener)
        say(f"Serving {', '.join(loaded.names())} on {loaded.engine.where} at {url}")
        say(f"Uploads go to {path}. {url}/docs describes the API.")
        run_until_stopped(app, listener)
    if publisher.problem:
        raise OSError(f"The uploads are safe, and wait for the next start or batch run: {publisher.problem}")
    say("Stopped.")
