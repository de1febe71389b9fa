"""Decides, before a body is read, whether a request may come in and whether there is room for it."""

import asyncio
import hmac
import ipaddress
import time
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared.http.errors import refusal
from shared.http.limits import TOKEN_VARIABLE, Limits
from shared.http.metrics import RequestMetrics

DOCS_FILES = "/docs/files"
PAGE_FILES = "/page"
_OPEN = {"/", "/health", "/docs", "/openapi.json"}  # a health check and a browser carry no token
_OPEN_FOLDERS = (f"{DOCS_FILES}/", f"{PAGE_FILES}/")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def carries(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())


class Guard:
    def __init__(self, app: ASGIApp, token: str, limits: Limits, metrics: RequestMetrics) -> None:
        self._app = app
        self._token = token
        self._limits = limits
        self._metrics = metrics
        self._in_hand: dict[object, int] = {}
        """The bytes that each request has claimed."""
        metrics.queue.set_function(self._in_hand.__len__)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start = time.perf_counter()
        status = 500
        headers = Headers(scope=scope)
        request = object()

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check_access(scope["path"], headers)
            if scope["method"] in ("POST", "PUT", "DELETE"):
                self._claim(request, int(headers.get("content-length", 0)))
                receive = self._metered(request, receive)
            await self._app(scope, receive, noting_status)
        except HTTPException as error:
            await refusal(error.status_code, error.detail, error.headers)(scope, receive, noting_status)
        finally:
            self._in_hand.pop(request, None)
            self._metrics.count(scope["path"], status, time.perf_counter() - start)
        return None

    def _check_access(self, path: str, headers: Headers) -> None:
        if not self._token:
            # A web page can point its own name at 127.0.0.1, and so reach the service through the user's browser.
            with suppress(ValueError):
                if is_loopback(urlsplit(f"//{headers.get('host', 'localhost')}").hostname or ""):
                    return
            raise HTTPException(403, f"Without {TOKEN_VARIABLE}, the service answers only to a loopback name.")
        if not carries(headers, self._token) and path not in _OPEN and not path.startswith(_OPEN_FOLDERS):
            fault = "wrong" if " " in headers.get("authorization", "") else "missing"
            message = f"The token is {fault}. Send {TOKEN_VARIABLE} as Authorization: Bearer TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _claim(self, request: object, size: int) -> None:
        largest = self._limits.body_mib << 20
        if size > largest:
            message = f"The body is over {self._limits.body_mib} MiB. Send less at once, or raise --max-body-mib."
            raise HTTPException(413, message)
        others = [claimed for other, claimed in self._in_hand.items() if other is not request]
        if len(others) >= self._limits.queue or sum(others) + size > 2 * largest:
            raise HTTPException(429, "The queue is full. Try again shortly.", {"Retry-After": "1"})
        self._in_hand[request] = size

    def _metered(self, request: object, receive: Receive) -> Receive:
        """A body that comes in chunks has not said how long it is."""
        arrived = 0

        async def metered() -> Message:
            nonlocal arrived
            try:
                async with asyncio.timeout(self._limits.stall_seconds):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The body stopped arriving.", {"Connection": "close"}) from None
            arrived += len(message.get("body", b""))
            if arrived > self._in_hand[request]:
                self._claim(request, arrived)
            return message

        return metered
