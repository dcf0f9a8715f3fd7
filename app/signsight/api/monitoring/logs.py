"""Write the service's log to standard output, as one JSON object on each line.

JSON's escapes keep whatever a client sent on that one line. Each line is written in one piece, so
that the lines of several workers do not mix.
"""

import asyncio
import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

# A pipe keeps a write of up to this many bytes in one piece, even if other workers write too.
_MAX_WRITE_BYTES = 4096


def log(level: str, message: str, **fields: Any) -> None:
    """Write one log line with the time, level, message and any further fields."""
    _write(_line(level, message, fields))


class RequestLog:
    """Writes the lines of all requests that end in one turn of the event loop together.

    A system call for each line, or the `logging` module, would each add about 5% to a request for
    a small crop.
    """

    def __init__(self) -> None:
        self._unwritten = ""

    def add(self, fields: dict[str, Any]) -> None:
        """Queue one request's line. Call this on the event loop."""
        line = _line("info", "request", fields)
        if len(self._unwritten) + len(line) > _MAX_WRITE_BYTES:
            self._flush()
        if not self._unwritten:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unwritten += line

    def _flush(self) -> None:
        lines, self._unwritten = self._unwritten, ""
        _write(lines)


class JsonHandler(logging.Handler):
    """Writes the records of the `logging` module, such as uvicorn's, as JSON lines too."""

    def emit(self, record: logging.LogRecord) -> None:
        """Write a record, with any traceback, as one line."""
        log(record.levelname.lower(), self.format(record).strip(), logger=record.name)


def logging_config(level: str) -> dict[str, Any]:
    """Return a `logging.config.dictConfig` that writes records from `level` up as JSON lines."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": JsonHandler}},
        "root": {"handlers": ["json"], "level": level.upper()},
        # These libraries are silenced, because their messages quote parts of damaged uploads.
        "loggers": {name: {"level": "CRITICAL"} for name in ("PIL", "python_multipart")},
    }


def _line(level: str, message: str, fields: dict[str, Any]) -> str:
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return json.dumps({"time": now, "level": level, "message": message, **fields}) + "\n"


def _write(lines: str) -> None:
    sys.stdout.write(lines)
    sys.stdout.flush()
