"""Every refusal, in the shape that OpenAI's clients read."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.routing import Route

from shared.errors import InputError


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    if status >= 500:
        kind = "server_error"
    elif status == 429:
        kind = "rate_limit_error"
    else:
        kind = "invalid_request_error"
    printable = message.encode(errors="backslashreplace").decode()  # JSON can spell half of a character
    return JSONResponse({"error": {"message": printable, "type": kind}}, status, headers)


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
        place = ".".join(str(part)[:60] for part in first["loc"][1:]) or first["loc"][0]
        unnamed = first["type"] == "string_pattern_mismatch"
        cause = "a name cannot be empty or have control characters" if unnamed else first["msg"]
        return refusal(422, f"{place}: {cause}. /docs describes the request.")

    @app.exception_handler(InputError)
    @app.exception_handler(OSError)
    async def store_failed(request: Request, error: Exception) -> JSONResponse:
        return refusal(503, f"Nothing was changed. {error}")
