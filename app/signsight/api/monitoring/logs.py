"""Logs as one JSON object a line. JSON's escapes keep whatever a client sent on that line."""

import asyncio
import json
import logging
import sys
import time
from functools import lru_cache
from typing import Any

_ATOMIC_BYTES = 4096  # In a pipe, a longer write could mix with another worker's.


def log(level: str, message: str, **fields: Any) -> None:
    """Write a line directly: for a small picture, `logging` would cost a tenth of the request."""
    _write(_line(level, message, fields))


class RequestLog:
    """The lines of one step of the event loop share a system call."""

    def __init__(self) -> None:
        self._unwritten = ""

    def add(self, **fields: Any) -> None:
        line = _line("info", "request", fields)
        if len(self._unwritten) + len(line) > _ATOMIC_BYTES:
            self._flush()
        if not self._unwritten:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unwritten += line

    def _flush(self) -> None:
        lines, self._unwritten = self._unwritten, ""
        _write(lines)


class JsonHandler(logging.Handler):
    """Brings the libraries' messages into the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        log(record.levelname.lower(), self.format(record).strip(), logger=record.name)


def logging_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": JsonHandler}},
        "root": {"handlers": ["json"], "level": level.upper()},
        # These would quote damaged uploads.
        "loggers": {name: {"level": "CRITICAL"} for name in ("PIL", "python_multipart")},
    }


def _line(level: str, message: str, fields: dict[str, Any]) -> str:
    entry = {"time": _now(), "level": level, "message": message, **fields}
    return json.dumps(entry) + "\n"


def _write(lines: str) -> None:
    sys.stdout.write(lines)
    sys.stdout.flush()


def _now() -> str:
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_timestamp(second)}.{millisecond:03}Z"


@lru_cache(1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
