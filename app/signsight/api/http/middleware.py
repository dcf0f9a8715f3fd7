"""ASGI middleware that applies to every route.

`Observe` logs and counts requests, `RequireKey` checks the API key, `IgnoreTrailingSlash`
normalizes paths, and `DrainUpload` makes sure that a client receives an early error response.
"""

import asyncio
import hmac
import random
import re
import time
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from signsight.api.monitoring.logs import RequestLog
from signsight.api.monitoring.metrics import Metrics
from signsight.api.problems import NO_KEY, error_response

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_PROBE_PATHS = ("/healthz", "/readyz", "/v2/health/live", "/v2/health/ready")
_PUBLIC_PATHS = frozenset((*_PROBE_PATHS, "/", "/docs", "/openapi.json", "/translations"))
# Seconds for which the rest of a refused upload is read and discarded. The limit keeps an endless
# upload from holding its connection.
_MAX_DRAIN_SECONDS = 30
# Seconds of silence after which the client of a refused upload is assumed to have stopped sending.
_MAX_DRAIN_IDLE_SECONDS = 2
# Characters of a request's path that are logged, so that a client cannot flood the log.
_MAX_LOGGED_PATH_CHARS = 200
_CLOSE_HEADER = (b"connection", b"close")


class Observe:
    """Gives each request an X-Request-ID header and a log line, and counts it in the metrics."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log_requests: bool) -> None:
        self._app, self._metrics = app, metrics
        self._log = RequestLog() if log_requests else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the request with an id, and then log it and record its metrics."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, request_id = time.perf_counter(), 500, _request_id(scope)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            # The metric's label is the route's pattern. With the raw path, clients could create any
            # number of time series.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.count_request(route, status, seconds)
            if self._log:
                self._log.add(
                    {
                        "request_id": request_id.decode(),
                        "method": scope["method"],
                        "path": _logged_path(scope["path"]),
                        "status": status,
                        "duration_ms": round(seconds * 1000, 2),
                    }
                )


class DrainUpload:
    """Reads and discards the rest of an upload that was answered before it had fully arrived.

    Closing a socket with unread data resets the connection. A client that sends everything before
    it reads would then see the reset instead of the 413 or 503.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the request, and then read what is left of its upload before the reply ends."""
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        is_body_unread = True

        async def receive_and_track() -> Message:
            nonlocal is_body_unread
            message = await receive()
            is_body_unread = message.get("more_body", False)
            return message

        async def send_then_drain(message: Message) -> None:
            if not is_body_unread:
                return await send(message)
            if message["type"] == "http.response.start":
                return await send({**message, "headers": [*message["headers"], _CLOSE_HEADER]})
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(_MAX_DRAIN_SECONDS):
                    while is_body_unread:
                        await asyncio.wait_for(receive_and_track(), _MAX_DRAIN_IDLE_SECONDS)
            await send({"type": "http.response.body"})

        await self._app(scope, receive_and_track, send_then_drain)


class IgnoreTrailingSlash:
    """Treats a path with a trailing slash as the path without it.

    The usual redirect would lose a proxy's TLS and path prefix, and many clients do not follow it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on without the slash at the end of its path."""
        if scope["type"] == "http":
            scope["path"] = scope["path"].removesuffix("/") or "/"
        await self._app(scope, receive, send)


class RequireKey:
    """Answers 401 unless a request carries the API key or asks for a public path."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.strip().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on if it has the key or needs none, and else refuse it."""
        if scope["type"] != "http" or is_public(scope["path"]) or self._has_key(scope):
            return await self._app(scope, receive, send)
        await error_response(scope, 401, NO_KEY, {"WWW-Authenticate": "Bearer"})(
            scope, receive, send
        )

    def _has_key(self, scope: Scope) -> bool:
        """Compare the X-API-Key header, or else the bearer token, with the key in constant time."""
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = headers.get("x-api-key") or (token if scheme.lower() == "bearer" else "")
        return bool(given) and hmac.compare_digest(given.encode("latin-1"), self._key)


def is_public(path: str) -> bool:
    """Tell whether a path is served without the API key, as the probes, page and API docs are."""
    return path in _PUBLIC_PATHS or path.startswith(("/static/", "/translations/"))


def _logged_path(path: str) -> str:
    """Return the start of a path, up to any option's value.

    The query is never logged, since it may hold a location. A mistyped one ends up in the path.
    """
    return path[:_MAX_LOGGED_PATH_CHARS].partition("=")[0]


def _request_id(scope: Scope) -> bytes:
    """Return the client's X-Request-ID if it is well-formed, or else a random id."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)
