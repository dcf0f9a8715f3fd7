"""What a worker and its survey process send each other, over one socket.

The worker sends a pickled `Job`. The process answers with messages, each of which is a line of JSON
followed by as many bytes as that line announces. Any number of "progress" messages come first.
"""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from signsight.picture import PixelLimits
from signsight.runtime.session import Provider

Format: TypeAlias = Literal["geojson", "zip", "events"]


class Job(NamedTuple):
    """One request's survey.

    Attributes:
        files: The videos and photos, under the names that the client gave them.
        gps: The tracks.
        options: Further keyword arguments of `signsight.survey`.
        format: The form of the reply.
        model: The name of a shipped model, or else the pickled model.
        provider: Where the networks run.
        pixel_limits: The largest photos to decode.
        max_seconds: How long the videos may play in all.
    """

    files: list[Path]
    gps: list[Path]
    options: dict[str, Any]
    format: Format
    model: str | bytes
    provider: Provider
    pixel_limits: PixelLimits
    max_seconds: int


class Message(NamedTuple):
    """One message of the survey process.

    Attributes:
        kind: What the body is. "progress" has a line of the event stream, and "reply" the rest of
            the HTTP response. "refusal" has the cause for the client, and "failure" for the log.
        body: Those bytes.
        status: The HTTP status of a refusal.
        is_scanned: Whether all frames have been searched.
    """

    kind: Literal["progress", "reply", "refusal", "failure"]
    body: bytes
    status: int = 200
    is_scanned: bool = False

    def encoded(self) -> bytes:
        """Return the message as it is sent. In its first line, the body's length stands for it."""
        return json_line(self._asdict() | {"body": len(self.body)}) + self.body


def json_line(content: object) -> bytes:
    """Return JSON data as one line."""
    return json.dumps(content, separators=(",", ":")).encode() + b"\n"
