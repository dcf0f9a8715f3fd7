"""uvicorn's HTTP/1.1 protocol class, extended with what uvicorn has no setting for.

`Connection` limits the size of a request's headers (431) and the time that they may take (408). It
also declines offers to upgrade to HTTP/2, where uvicorn would lose the request's body. The base
class is private to uvicorn, which is why pyproject.toml pins uvicorn's version.
"""

import asyncio
import json
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from signsight.api.problems import MEDIA_TYPE, problem

# The most bytes that a request line and its headers may take. The limit bounds a client's use of
# memory, and leaves room for large cookies and tokens.
_MAX_HEADER_BYTES = 64 * 1024
_SLOW_HEADERS = "The headers took too long. Send them again."


class Connection(HttpToolsProtocol):
    """One client's connection. The `on_*` methods are callbacks of the httptools parser.

    Args:
        header_timeout: Seconds that a request's headers may take to arrive.
    """

    def __init__(self, *arguments: Any, header_timeout: float, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._header_timeout = header_timeout
        self._header_timer: asyncio.TimerHandle | None = None
        # Each piece of a body resets this allowance, so it also bounds chunk headers and trailers.
        self._header_bytes_left = _MAX_HEADER_BYTES
        self._is_in_headers = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Buffer the connection's writes, and close it if no request begins in time."""
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _CorkedTransport(transport, self.loop))
        self._header_timer = self.loop.call_later(self._header_timeout, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        """Cancel the timers of the closed connection."""
        self._stop_timers()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """Feed received bytes to the parser, and answer 431 once the headers exceed their limit."""
        rest = memoryview(data)
        while rest and not self.transport.is_closing():
            piece, rest = rest[: self._header_bytes_left], rest[self._header_bytes_left :]
            self._header_bytes_left -= len(piece)
            self._parse(piece)
            if not self._header_bytes_left:
                self._refuse(
                    431, f"The headers are over {_MAX_HEADER_BYTES // 1024} KiB. Send fewer."
                )
        # Most headers arrive in one piece, and so need no timer.
        if self._is_in_headers and not self._header_timer:
            self._header_timer = self.loop.call_later(
                self._header_timeout, self._refuse, 408, _SLOW_HEADERS
            )

    def on_message_begin(self) -> None:
        """Note that the headers of a new request have begun."""
        super().on_message_begin()
        self._stop_timers()
        self._is_in_headers = True

    def on_headers_complete(self) -> None:
        """Stop the header timeout, and let uvicorn start the request."""
        self._stop_timers()
        self._is_in_headers, self._header_bytes_left = False, _MAX_HEADER_BYTES
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Pass on a piece of the body, which does not count towards the header limit."""
        self._header_bytes_left = _MAX_HEADER_BYTES
        super().on_body(body)

    def _should_upgrade(self) -> bool:
        """Tell uvicorn not to start a request that offers a protocol upgrade.

        The parser skips such a request's body, so `_decline_upgrade` parses the request again.
        """
        return True

    def _parse(self, data: bytes | memoryview) -> None:
        """Parse bytes of a request, declining an upgrade and answering invalid HTTP with 400."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            self._decline_upgrade(rest=data[upgrade.args[0] :])
        except httptools.HttpParserError:
            self._refuse(400, "The request is not valid HTTP/1.1.")

    def _decline_upgrade(self, rest: bytes | memoryview) -> None:
        """Parse the current request again without its Upgrade header, as plain HTTP/1.1.

        Java's client and `curl --http2` send that header to offer HTTP/2. The parser also reports a
        CONNECT request as an upgrade, and that is refused.

        Args:
            rest: The received bytes that follow the headers.
        """
        kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        if len(kept) == len(self.headers):
            return self._refuse(400, "This server is no proxy.")
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (method, self.url, version), *kept, b"", rest]
        self.parser = httptools.HttpRequestParser(self)
        self._parse(b"\r\n".join(lines))

    def _refuse(self, status: int, detail: str) -> None:
        """Write an error response directly to the socket, and close the connection."""
        if self.transport.is_closing():
            return
        body = json.dumps(problem(status, detail))
        head = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(STATUS_LINE[status] + f"{head}\r\n\r\n{body}".encode())
        self.transport.close()

    def _stop_timers(self) -> None:
        """Cancel the header timeout and uvicorn's keep-alive timeout."""
        self._unset_keepalive_if_required()
        if self._header_timer:
            self._header_timer.cancel()
            self._header_timer = None


class _CorkedTransport:
    """Wraps a transport so that all writes of one event loop iteration are sent together.

    A response's headers and body then take one system call instead of two. Without this buffer, a
    request for a small crop takes about 9% more CPU time.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._unsent: list[bytes] = []
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        """Buffer `data` until the event loop's next iteration."""
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(data)

    def close(self) -> None:
        """Send what is buffered, and close the connection."""
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if unsent and not self.is_closing():
            self._transport.writelines(unsent)
