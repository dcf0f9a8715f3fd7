"""Plain ASGI middleware: the request log, the API key, paths, and refusals that get through."""

import asyncio
import hmac
import random
import re
import time
from collections.abc import Awaitable
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from signsight.api.monitoring.logs import RequestLog
from signsight.api.monitoring.metrics import Metrics
from signsight.api.problems import NO_KEY, error_response

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_PROBES = ("/healthz", "/readyz", "/v2/health/live", "/v2/health/ready")
_PUBLIC = frozenset((*_PROBES, "/", "/docs", "/openapi.json"))
_LINGER_SECONDS, _LINGER_IDLE_SECONDS = 30, 2
_CLOSE = (b"connection", b"close")


class Observe:
    """Give each request an id, a log line and its metrics."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log_requests: bool) -> None:
        self._app, self._metrics = app, metrics
        self._log = RequestLog() if log_requests else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, request_id = time.perf_counter(), 500, _request_id(scope)

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            # The route's pattern, not the path: clients must not be able to invent labels.
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.count_request(route, status, seconds)
            if self._log:
                self._log.add(
                    request_id=request_id.decode(),
                    method=scope["method"],
                    path=scope["path"][:200],
                    status=status,
                    duration_ms=round(seconds * 1000, 2),
                )


class Linger:
    """After an early refusal, read and drop the rest of the upload for a while.

    Closing on unread data resets the connection, and a client that sends everything before it
    reads would see that instead of the 413 or 503.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        unread = True

        async def watch() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def answer_then_drain(message: Message) -> None:
            if message["type"] == "http.response.start":
                return await send({**message, "headers": [*message["headers"], _CLOSE]})
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    while unread:
                        await asyncio.wait_for(watch(), _LINGER_IDLE_SECONDS)
            await send({"type": "http.response.body"})

        await self._app(
            scope, watch, lambda message: (answer_then_drain if unread else send)(message)
        )


class IgnoreTrailingSlash:
    """A redirect would lose a proxy's TLS and prefix, and many clients do not follow one."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["path"] = scope["path"].removesuffix("/") or "/"
        await self._app(scope, receive, send)


class RequireKey:
    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.strip().encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_public(scope["path"]) or self._has_key(scope):
            return await self._app(scope, receive, send)
        await error_response(scope, 401, NO_KEY, {"WWW-Authenticate": "Bearer"})(
            scope, receive, send
        )

    def _has_key(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = headers.get("x-api-key") or (token if scheme.lower() == "bearer" else "")
        return bool(given) and hmac.compare_digest(given.encode("latin-1"), self._key)


def is_public(path: str) -> bool:
    return path in _PUBLIC or path.startswith("/static/")


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)
