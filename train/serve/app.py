"""The routes."""

import asyncio
import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.routing import Route

from shared.errors import InputError, Option
from shared.http.app import guarded_app, token_scheme
from shared.http.errors import WITH_BODY, refusal, refusals
from shared.http.guard import carries
from shared.http.limits import Limits
from train.serve import schemas
from train.serve.description import ModelDescription, columns_schema
from train.serve.embedder import ExtractorDown
from train.serve.known_sales import MAX_FOUND
from train.serve.metrics import Metrics
from train.serve.model_watch import ModelWatch
from train.serve.page_files import SHEET_POLICY, add_page, policy_headers
from train.serve.valuer import Valuer

_FARTHEST = 1e9
Words = Annotated[str, Query(max_length=200, description="Of an id, a parcel number or an address.")]
Most = Annotated[int, Query(ge=1, le=MAX_FOUND)]
Coordinate = Annotated[float, Query(ge=-_FARTHEST, le=_FARTHEST)]


def make_app(watch: ModelWatch, metrics: Metrics, token: str, limits: Limits) -> FastAPI:
    @asynccontextmanager
    async def watching(app: FastAPI) -> AsyncIterator[None]:
        running = asyncio.create_task(watch.run())
        yield
        running.cancel()

    app = guarded_app(token, limits, metrics, title="Homeworth valuations", lifespan=watching)
    valuer = Valuer(metrics)
    with_body: dict[str, Any] = {"dependencies": token_scheme(token), "responses": refusals(*WITH_BODY, 503)}
    with_query: dict[str, Any] = {"dependencies": token_scheme(token), "responses": refusals(401, 403, 422)}

    @app.post("/v1/valuations", **with_body)
    async def valuations(request: schemas.ValuationsRequest) -> schemas.Valuations:
        """A value for each home, in order. Nothing is stored."""
        with watch.using() as served:
            return await valuer.value(served, request)

    @app.post("/v1/history", **with_body)
    async def history(request: schemas.HomeRequest) -> schemas.History:
        """What one home, as it is now, would have been worth at dates across the training sales."""
        with watch.using() as served:
            return await valuer.history(served, request)

    @app.post("/v1/sheet", response_model=None, **with_body | _html_answer(with_body["responses"]))
    async def sheet(request: schemas.HomeRequest) -> Response:
        """One home's printable sheet."""
        with watch.using() as served:
            return HTMLResponse(await valuer.sheet(served, request), headers=policy_headers(SHEET_POLICY))

    @app.post("/v1/table", **with_body)
    async def table(request: schemas.TableRequest) -> schemas.ValuedTable:
        """The values of a whole table, which is read as train.predict reads one. Its homes have no photos."""
        with watch.using() as served:
            return await valuer.table(served, request)

    @app.get("/v1/model", **with_query)
    async def model() -> ModelDescription:
        """The model being served: its columns, their levels and usual ranges, and its scores."""
        return watch.current.description

    @app.get("/v1/sales", **with_query)
    def sales(q: Words = "", most: Most = 10) -> schemas.KnownSales:
        """Training sales that match all the words: exact matches first, and then the latest."""
        served = watch.current
        return schemas.KnownSales(model=served.model.id, sales=served.sales.find(q, most))

    @app.get("/v1/sales/nearest", **with_query)
    def nearest_sales(latitude: Coordinate, longitude: Coordinate, most: Most = 10) -> schemas.KnownSales:
        served = watch.current
        return schemas.KnownSales(model=served.model.id, sales=served.sales.nearest(latitude, longitude, most))

    @app.get("/v1/sales/map", **with_query)
    def sales_map() -> schemas.SalesMap:
        return watch.current.sales.map

    @app.get("/health", response_model=schemas.Health, responses=refusals(403, 503))
    async def health() -> Response | schemas.Health:
        served = watch.current
        if served.extractor and not served.extractor.running:
            return refusal(503, "The extractor has stopped, and is being started again.")
        return schemas.Health(model=served.model.id)

    _handle_failures(app)
    _add_schema(app, watch, token)
    add_page(app)
    return app


def _html_answer(refused: dict[int | str, Any]) -> dict[str, Any]:
    page = {"description": "A page with no script.", "content": {"text/html": {"schema": {"type": "string"}}}}
    return {"responses": {200: page, **refused}}


def _handle_failures(app: FastAPI) -> None:
    def as_field(option: Option) -> str:
        field = f'"{option.name}"'
        if option.name == "role":  # which is settled in training
            return option.as_flag()
        return f'{field}: "{option.value}"' if option.value else field

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        return refusal(422, f"{error.problem} {error.remedy(as_field)}".rstrip(), column=error.column)

    @app.exception_handler(ExtractorDown)
    async def no_extractor(request: Request, error: ExtractorDown) -> Response:
        return refusal(503, str(error), {"Retry-After": "5"})


def _add_schema(app: FastAPI, watch: ModelWatch, token: str) -> None:
    """The schema is open to all, so it names the model's columns and levels only to those who may see them."""

    async def schema(request: Request) -> Response:
        whole = copy.deepcopy(app.openapi())
        if not token or carries(request.headers, token):
            home = whole["components"]["schemas"][schemas.Home.__name__]
            home["properties"]["columns"] = columns_schema(watch.current.description)
        return JSONResponse(whole)

    app.router.routes.insert(0, Route(app.openapi_url or "", schema, include_in_schema=False))
