"""Every refusal, in the shape that OpenAI's clients read."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.routing import Route

WITH_BODY = (400, 401, 403, 408, 413, 415, 422, 429)
"""What any request with a body may get."""
_CAUSES = {
    400: "The body or a photo cannot be read, or the encoder does not take this input",
    401: "The token is missing or wrong",
    403: "There is no token, and the Host header is not a loopback name",
    404: "There is no such model or listing",
    408: "The body stopped arriving",
    409: "The store's encoder has been replaced since the service started",
    413: "The body is too large",
    415: "The body is not sent as JSON",
    422: "The request does not fit its schema",
    429: "The queue is full",
    503: "The store or the extractor cannot be used",
}


class Problem(BaseModel):
    message: str
    type: str
    column: str | None = Field(None, description="The column at fault, if one is.")


class Refusal(BaseModel):
    error: Problem


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's schema."""
    return {status: {"model": Refusal, "description": _CAUSES[status]} for status in statuses}


def refusal(
    status: int, message: str, headers: Mapping[str, str] | None = None, column: str | None = None
) -> JSONResponse:
    if status >= 500:
        kind = "server_error"
    elif status == 429:
        kind = "rate_limit_error"
    else:
        kind = "invalid_request_error"
    parts = {"message": message, "type": kind, "column": column}
    # JSON can spell half of a character.
    error = {name: text.encode(errors="backslashreplace").decode() for name, text in parts.items() if text}
    return JSONResponse({"error": error}, status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 405:  # Starlette would name only the first route that has this path
            routes = [route for route in app.routes if isinstance(route, Route)]
            matching = [route for route in routes if route.path_regex.match(request.scope["path"])]
            methods = {method for route in matching for method in route.methods or ()}
            return refusal(405, error.detail, {"Allow": ", ".join(sorted(methods or ["GET"]))})
        return refusal(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        """Names the place and never repeats the input, which may be megabytes."""
        if isinstance(error.body, bytes):
            return refusal(415, "The body must be JSON, sent with the header Content-Type: application/json.")
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return refusal(422, f"The body is not valid JSON, at character {first['loc'][-1]}.")
        place = ".".join(str(part)[:60] for part in first["loc"][1:]) or first["loc"][0]
        unnamed = first["type"] == "string_pattern_mismatch"
        cause = "a name cannot be empty or have control characters" if unnamed else first["msg"]
        return refusal(422, f"{place}: {cause}. /docs describes the request.")
