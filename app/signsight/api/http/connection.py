"""uvicorn's HTTP connection, with limits for the headers and no upgrade to other protocols."""

import asyncio
import json
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from signsight.api.problems import MEDIA_TYPE, problem

LONGEST_HEAD = 64 * 1024
BODY_HAS_ARRIVED = "signsight.body_has_arrived"  # A key of the scope: reading cannot stall.


class Connection(HttpToolsProtocol):
    def __init__(self, *arguments: Any, head_timeout: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._head_timeout = head_timeout
        self._head_timer: asyncio.TimerHandle | None = None
        self._is_in_head = False
        self._room = LONGEST_HEAD  # For what comes before the next piece of a body.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _Corked(transport, self.loop))
        self._head_timer = self.loop.call_later(self._head_timeout, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timers()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and not self.transport.is_closing():
            piece, rest = rest[: self._room], rest[self._room :]
            self._room -= len(piece)
            self._parse(piece)
            if not self._room:
                self._refuse(431, f"The headers are over {LONGEST_HEAD // 1024} KiB. Send fewer.")
        if self._is_in_head and not self._head_timer:  # Most heads come whole, and need no timer.
            self._head_timer = self.loop.call_later(
                self._head_timeout, self._refuse, 408, "The headers took too long. Send them again."
            )

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._stop_timers()
        self._is_in_head = True

    def on_headers_complete(self) -> None:
        self._stop_timers()
        self._room, self._is_in_head = LONGEST_HEAD, False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._room = LONGEST_HEAD
        super().on_body(body)

    def on_message_complete(self) -> None:
        cast(dict[str, Any], self.scope)[BODY_HAS_ARRIVED] = True
        super().on_message_complete()

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from starting a request whose body the parser is about to skip."""
        return True

    def _parse(self, data: bytes | memoryview) -> None:
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(rest=data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._refuse(400, "The request is not valid HTTP/1.1.")

    def _decline_upgrade(self, rest: bytes | memoryview) -> None:
        """Java and `curl --http2` offer HTTP/2 this way. Read the request as if they had not."""
        kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        if len(kept) == len(self.headers):
            return self._refuse(400, "This server is no proxy.")
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (method, self.url, version), *kept, b"", rest]
        self.parser = httptools.HttpRequestParser(self)
        self._parse(b"\r\n".join(lines))

    def _refuse(self, status: int, detail: str) -> None:
        if self.transport.is_closing():
            return
        body = json.dumps(problem(status, detail))
        head = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(STATUS_LINE[status] + f"{head}\r\n\r\n{body}".encode())
        self.transport.close()

    def _stop_timers(self) -> None:
        self._unset_keepalive_if_required()
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None


class _Corked:
    """A transport that sends a reply's head and body together, which saves a system call."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._unsent: list[bytes] = []
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if unsent and not self.is_closing():
            self._transport.writelines(unsent)
