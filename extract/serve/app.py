"""The routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from extract.serve import schemas
from extract.serve.errors import handle_errors, refusal
from extract.serve.guard import DOCS_FILES, Guard
from extract.serve.limits import MAX_NAME, Limits
from extract.serve.metrics import Metrics
from extract.serve.openai_route import embeddings
from extract.serve.publish_timer import PublishTimer
from extract.serve.upload_route import UploadRoute
from extract.serve.warm_encoders import WarmEncoders

_REFUSALS = {
    400: "A photo cannot be read, or the encoder does not take this input",
    401: "The token is missing or wrong",
    403: "There is no token, and the Host header is not a loopback name",
    404: "There is no such model or listing",
    408: "The body stopped arriving",
    409: "The store's encoder has been replaced since the service started",
    413: "The body is too large",
    415: "The body is not sent as JSON",
    422: "The request does not fit its schema",
    429: "The queue is full",
    503: "The store cannot be read or written",
}
_WITH_BODY = (400, 401, 403, 404, 408, 413, 415, 422, 429)
_PLAIN_TEXT: dict[str, Any] = {"content": {"text/plain": {}}}
ListingId = Annotated[
    str, fastapi.Path(max_length=MAX_NAME, pattern=schemas.NAME_PATTERN, description="As in the listings table.")
]


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": schemas.Refusal, "description": _REFUSALS[status]} for status in statuses}


def make_app(
    store: Path, encoders: WarmEncoders, publisher: PublishTimer, metrics: Metrics, token: str, limits: Limits
) -> FastAPI:
    listings = UploadRoute(store, encoders, publisher)
    metrics.unpublished.set_function(listings.queue.__len__)
    if len(listings.queue):
        publisher.wake()

    @asynccontextmanager
    async def publishing(app: FastAPI) -> AsyncIterator[None]:
        running = asyncio.create_task(publisher.run())
        yield
        publisher.close()
        await running

    # Its page of docs loads nothing from another host.
    app = FastAPIOffline(title="Homeworth", version="1", redoc_url=None, static_url=DOCS_FILES, lifespan=publishing)
    app.add_middleware(Guard, token=token, limits=limits, metrics=metrics)
    handle_errors(app)
    # This only describes the token. The guard checks it, before any body is read.
    private = [fastapi.Depends(HTTPBearer(auto_error=False))] if token else []

    @app.post("/v1/embeddings", dependencies=private, responses=_refusals(*_WITH_BODY))
    async def embed(request: schemas.EmbeddingsRequest) -> schemas.Embeddings:
        """Vectors for texts and photos, with money in text masked as it is for the store. Nothing is kept."""
        return await embeddings(request, encoders)

    @app.get("/v1/models", dependencies=private, responses=_refusals(401, 403))
    async def models() -> schemas.Models:
        sources = {name: source for (_, name), (_, source) in encoders.identities.items()}
        return schemas.Models(data=[schemas.Model(id=name, owned_by=source) for name, source in sources.items()])

    @app.put("/listings/{id:path}", dependencies=private, responses=_refusals(*_WITH_BODY, 409, 503))
    async def put_listing(id: ListingId, listing: schemas.Listing) -> schemas.Stored:
        """Embed a listing's photos and texts into the store, in place of any that were uploaded for it before."""
        id = schemas.as_in_tables(id)
        upload = await listings.put(id, listing.photos, {name: text for name, text in listing.texts.items() if text})
        return schemas.Stored(id=id, photos=len(upload.photos), texts=len(upload.texts))

    @app.delete(
        "/listings/{id:path}", status_code=204, dependencies=private, responses=_refusals(401, 403, 404, 422, 429, 503)
    )
    async def delete_listing(id: ListingId) -> None:
        """Remove a listing's photos and texts from the store, wherever they came from."""
        await listings.delete(schemas.as_in_tables(id))

    @app.get("/health", response_model=schemas.Health, responses=_refusals(403, 503))
    async def health() -> Response | schemas.Health:
        return refusal(503, "Uploads cannot be published. /info says why.") if publisher.problem else schemas.Health()

    @app.get("/info", dependencies=private, responses=_refusals(401, 403, 503))
    def info() -> schemas.Info:
        engine = encoders.engine
        loaded = [
            schemas.EncoderInfo(name=name, embeds=kind, source=source, fingerprint=asdict(fingerprint), **asdict(mode))
            for (kind, name), (fingerprint, source) in encoders.identities.items()
            if (mode := engine.modes.get(f"{name} on {kind}"))
        ]
        return schemas.Info(
            store=str(store),
            device=engine.where,
            encoders=loaded,
            unavailable=engine.unavailable,
            limits=asdict(limits),
            unpublished_changes=len(listings.queue),
            last_publish_seconds=publisher.seconds,
            publish_problem=publisher.problem or None,
        )

    @app.get("/metrics", dependencies=private, responses={200: _PLAIN_TEXT, **_refusals(401, 403, 503)})
    def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get("/", include_in_schema=False)
    async def to_docs() -> Response:
        return RedirectResponse("docs")

    return app
