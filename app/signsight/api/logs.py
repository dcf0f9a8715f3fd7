"""Logs as one JSON object a line. JSON's escapes keep whatever a client sent on that line."""

import json
import logging
import sys
import time
from functools import lru_cache
from typing import Any


def log(level: str, message: str, **fields: Any) -> None:
    """Write a line directly: for a small picture, `logging` would cost a tenth of the request."""
    sys.stdout.write(
        json.dumps({"time": _now(), "level": level, "message": message, **fields}) + "\n"
    )
    sys.stdout.flush()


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


def _now() -> str:
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_timestamp(second)}.{millisecond:03}Z"


@lru_cache(1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
