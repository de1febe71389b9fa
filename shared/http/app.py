"""An app with its guard, its errors, its page of docs and /metrics."""

from collections.abc import Sequence
from typing import Any

from fastapi import Depends, FastAPI, Response, params
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from shared.http.errors import handle_errors, refusals
from shared.http.guard import DOCS_FILES, Guard
from shared.http.limits import Limits
from shared.http.metrics import RequestMetrics


def token_scheme(token: str) -> Sequence[params.Depends]:
    """This only describes the token. The guard checks it, before any body is read."""
    return [Depends(HTTPBearer(auto_error=False))] if token else []


def guarded_app(token: str, limits: Limits, metrics: RequestMetrics, **settings: Any) -> FastAPI:
    # Its page of docs loads nothing from another host.
    app = FastAPIOffline(version="1", redoc_url=None, static_url=DOCS_FILES, **settings)
    app.add_middleware(Guard, token=token, limits=limits, metrics=metrics)
    handle_errors(app)
    answers: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}, **refusals(401, 403)}

    @app.get("/metrics", dependencies=token_scheme(token), responses=answers)
    def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app
