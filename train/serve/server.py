"""Runs the service until it is told to stop."""

import threading
import webbrowser
from contextlib import closing
from pathlib import Path

from shared.cli.output import Say, silent
from shared.http.limits import Limits
from shared.http.server import listen, run_until_stopped, url_of
from train.compute.scheduler import blas_threads
from train.serve.app import make_app
from train.serve.extractors import Extractors, given_extractor
from train.serve.metrics import Metrics
from train.serve.model_watch import ModelWatch


def serve(
    model: Path | str,
    *,
    host: str = "127.0.0.1",
    port: int = 8080,
    token: str = "",
    extractor: str | None = None,
    store: Path | str | None = None,
    limits: Limits | None = None,
    open_page: bool = False,
    say: Say = silent,
) -> None:
    """Serve as `python -m train.serve` does. SIGTERM or Ctrl-C finishes the requests in hand."""
    token = token.strip()
    limits = limits or Limits()
    metrics = Metrics()
    given = given_extractor(extractor, token) if extractor else None
    extractors = Extractors(given, Path(store) if store else None, limits, say)
    with listen(host, port, token) as listener, closing(extractors), blas_threads(1):
        watch = ModelWatch(Path(model), extractors, metrics, say)
        url = url_of(host, listener)
        say(f"Serving {watch.current.model.id} from {model} at {url}")
        say(f"Open that in a browser to value a home. {url}/docs describes the API.")
        if open_page:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        run_until_stopped(make_app(watch, metrics, token, limits), listener)
    say("Stopped.")
