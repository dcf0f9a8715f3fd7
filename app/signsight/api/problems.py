"""The service's error messages and the JSON bodies that carry them.

An error is an RFC 9457 "problem details" object. Under /v2 it is `{"error": ...}` instead, as the
Open Inference Protocol requires.
"""

from collections.abc import Iterable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import Scope
from typing_extensions import TypedDict

from signsight.errors import InputError, TooLargeError, UnsupportedFormatError

# An error message quotes at most this many characters of a client's text, so that it stays short.
MAX_QUOTED_CHARS = 100

MEDIA_TYPE = "application/problem+json"
SERVER_FAILED = "The server failed. Its log has the cause."
NO_KEY = "The API key is wrong or missing. Send it in the header X-API-Key."
STALLED = "The upload stalled or was too slow. Send it again."
COMPRESSED = "Send the body uncompressed, with no Content-Encoding."
BUSY = "The server is busy or shutting down. Try again in a second."
CAPTURE_OFF = "This server stores no pictures. To take feedback, set SIGNSIGHT_CAPTURE_DIR."
NOT_STORED = (
    "The feedback could not be stored. The capture folder has reached SIGNSIGHT_CAPTURE_MAX_BYTES, "
    "or its disk has failed. The server's log has the cause."
)

_STATUS_DESCRIPTIONS = {
    401: "The API key is wrong or missing",
    403: "The server has no capture folder",
    404: "No such model, or nothing of that name in it",
    408: "The upload stalled",
    413: "Over a limit",
    415: "Not a format that the service reads, or a compressed body",
    422: "A bad or unknown parameter, or a body that cannot be used",
    503: "Overloaded or shutting down; see Retry-After",
    507: "The capture folder is full, or its disk has failed",
}
# The HTTP statuses with which a route that takes pictures can refuse a request.
UPLOAD_ERRORS = (401, 404, 408, 413, 415, 422, 503)


class Problem(TypedDict):
    """An error in the format of RFC 9457. `detail` names the cause and the remedy."""

    type: str
    title: str
    status: int
    detail: str


class OverloadedError(HTTPException):
    """A 503 that asks the client to try again in a second."""

    def __init__(self) -> None:
        super().__init__(503, BUSY, {"Retry-After": "1"})


class ClientLeftError(HTTPException):
    """The client disconnected before its answer. Only the log and the metrics see this 400."""

    def __init__(self) -> None:
        super().__init__(400, "The client left before it had its answer.")


def too_many_files(limit: int) -> TooLargeError:
    """Return the error for a batch with more than `limit` files."""
    return TooLargeError(
        f"The batch has more than {limit} files. Send fewer or raise SIGNSIGHT_MAX_BATCH_FILES."
    )


def problem(status: int, detail: str) -> Problem:
    """Return the RFC 9457 body for an HTTP status and its explanation."""
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail}


def status_of(error: InputError) -> int:
    """Return the HTTP status for one of the library's input errors."""
    if isinstance(error, TooLargeError):
        return 413
    return 415 if isinstance(error, UnsupportedFormatError) else 422


def error_response(
    scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    """Return an error response in the format that the request's path calls for."""
    body, media_type = error_body(scope["path"], status, detail)
    return JSONResponse(body, status, headers, media_type)


def error_body(path: str, status: int, detail: str) -> tuple[Mapping[str, object], str]:
    """Return an error's JSON body and media type, which differ for paths under /v2."""
    if path.split("/")[1:2] == ["v2"]:
        return {"error": detail}, "application/json"
    return problem(status, detail), MEDIA_TYPE


def unknown_parameter(name: str, known: Iterable[str]) -> InputError:
    """Return the error for a parameter that a route does not have, listing the `known` ones."""
    names = ", ".join(known) or "none"
    return InputError(
        f"`{name[:MAX_QUOTED_CHARS]}` is no parameter of this route. It has: {names}."
    )


def describe(errors: Sequence[Mapping[str, Any]]) -> str:
    """Describe the first of Pydantic's validation errors, without quoting the input."""
    first = errors[0]
    place = ".".join(str(part) for part in first["loc"] if part != "path") or "request"
    return f"Bad {place[:MAX_QUOTED_CHARS]}: {first['msg'].removeprefix('Value error, ')}."


def documented(*statuses: int, v2: bool = False) -> dict[int | str, dict[str, Any]]:
    """Return the OpenAPI `responses` that describe these error statuses.

    With `v2`, the bodies have the Open Inference Protocol's format. The examples are added later,
    by `signsight.api.openapi`.
    """

    def content() -> dict[str, Any]:
        if v2:
            return {"application/json": {"schema": {"type": "object", "required": ["error"]}}}
        return {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}

    return {
        status: {"description": _STATUS_DESCRIPTIONS[status], "content": content()}
        for status in statuses
    }
