"""Serves the page, under a policy that lets it load and run nothing but its own files."""

from pathlib import Path

from fastapi import FastAPI, Response
from starlette.exceptions import HTTPException

from shared.http.guard import PAGE_FILES

_FOLDER = Path(__file__).with_name("page")
# Not asked of the system, as Windows may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
_PAGE_POLICY = f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'"
SHEET_POLICY = f"{_NOTHING_ELSE}; style-src 'unsafe-inline'; img-src data:"
_SHEET_FRAME = "sheet-frame.html"


def policy_headers(policy: str) -> dict[str, str]:
    return {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
    }


def add_page(app: FastAPI) -> None:
    files = {path.name: path for path in _FOLDER.iterdir() if path.suffix in _TYPES}

    @app.get(PAGE_FILES + "/{name}", include_in_schema=False)
    def page_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        policy = SHEET_POLICY if name == _SHEET_FRAME else f"{_PAGE_POLICY}; frame-src 'self'"
        return Response(files[name].read_bytes(), headers=policy_headers(policy), media_type=_TYPES[files[name].suffix])

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return page_file("index.html")
