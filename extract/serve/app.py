"""The routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from extract.serve import schemas
from extract.serve.limits import MAX_NAME
from extract.serve.metrics import Metrics
from extract.serve.openai_route import embeddings
from extract.serve.publish_timer import PublishTimer
from extract.serve.upload_route import UploadRoute
from extract.serve.vectors_route import stored_vectors
from extract.serve.warm_encoders import WarmEncoders
from shared.errors import InputError
from shared.http.app import guarded_app, token_scheme
from shared.http.bodies import Health, Vectors, VectorsRequest
from shared.http.errors import WITH_BODY, refusal, refusals
from shared.http.limits import Limits

ListingId = Annotated[
    str, fastapi.Path(max_length=MAX_NAME, pattern=schemas.NAME_PATTERN, description="As in the listings table.")
]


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

    app = guarded_app(token, limits, metrics, title="Homeworth", lifespan=publishing)
    private = token_scheme(token)

    @app.exception_handler(InputError)
    @app.exception_handler(OSError)
    async def store_failed(request: Request, error: Exception) -> Response:
        return refusal(503, f"Nothing was changed. {error}")

    @app.post("/v1/embeddings", dependencies=private, responses=refusals(*WITH_BODY, 404))
    async def embed(request: schemas.EmbeddingsRequest) -> schemas.Embeddings:
        """Vectors for texts and photos, with money in text masked as it is for the store. Nothing is kept."""
        return await embeddings(request, encoders)

    @app.post("/vectors", dependencies=private, responses=refusals(*WITH_BODY, 404))
    async def vectors(request: VectorsRequest) -> Vectors:
        """The very vectors that the store would hold, with their encoders' fingerprints. Nothing is kept."""
        return await stored_vectors(request, encoders)

    @app.get("/v1/models", dependencies=private, responses=refusals(401, 403))
    async def models() -> schemas.Models:
        sources = {name: source for (_, name), (_, source) in encoders.identities.items()}
        return schemas.Models(data=[schemas.Model(id=name, owned_by=source) for name, source in sources.items()])

    @app.put("/listings/{id:path}", dependencies=private, responses=refusals(*WITH_BODY, 404, 409, 503))
    async def put_listing(id: ListingId, listing: schemas.Listing) -> schemas.Stored:
        """Embed a listing's photos and texts into the store, in place of any that were uploaded for it before."""
        id = schemas.as_in_tables(id)
        upload = await listings.put(id, listing.photos, {name: text for name, text in listing.texts.items() if text})
        return schemas.Stored(id=id, photos=len(upload.photos), texts=len(upload.texts))

    @app.delete(
        "/listings/{id:path}", status_code=204, dependencies=private, responses=refusals(401, 403, 404, 422, 429, 503)
    )
    async def delete_listing(id: ListingId) -> None:
        """Remove a listing's photos and texts from the store, wherever they came from."""
        await listings.delete(schemas.as_in_tables(id))

    @app.get("/health", response_model=Health, responses=refusals(403, 503))
    async def health() -> Response | Health:
        return refusal(503, "Uploads cannot be published. /info says why.") if publisher.problem else Health()

    @app.get("/info", dependencies=private, responses=refusals(401, 403, 503))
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

    @app.get("/", include_in_schema=False)
    async def to_docs() -> Response:
        return RedirectResponse("docs")

    return app
