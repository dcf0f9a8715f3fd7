"""Write the service's log to standard output, as one JSON object on each line.

JSON's escapes keep whatever a client sent on that one line. Each line is written in one piece, so
that the lines of several workers do not mix.
"""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any


def log(level: str, message: str, **fields: Any) -> None:
    """Write one log line with the time, level, message and any further fields.

    This bypasses the `logging` module, which would add about 5% to a request for a small crop.
    """
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    sys.stdout.write(json.dumps({"time": now, "level": level, "message": message, **fields}) + "\n")
    sys.stdout.flush()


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
