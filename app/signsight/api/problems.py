"""Errors as RFC 9457 problems, or as the Open Inference Protocol wants them under /v2."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import Scope
from typing_extensions import TypedDict

from signsight.errors import InputError, TooLargeError, UnsupportedFormatError

MEDIA_TYPE = "application/problem+json"
FAILED = "The server failed. Its log has the cause."

_EXAMPLES = {
    401: ("The API key is wrong or missing", "Send the API key in the header X-API-Key."),
    404: ("No such model, class or picture", "There is no model `other`."),
    408: ("The upload stalled", "The upload stalled. Send it again."),
    413: (
        "Over a limit",
        "The picture is over 32 MiB. Send a smaller one or raise SIGNSIGHT_MAX_UPLOAD_BYTES.",
    ),
    415: ("Not a format that the service reads", "The file is not a picture that we read."),
    422: (
        "An empty or damaged picture, a missing field, or a bad or unknown parameter",
        "The file is empty. Send the picture's bytes.",
    ),
    503: (
        "Overloaded or shutting down; see Retry-After",
        "The server is busy or shutting down. Try again in a second.",
    ),
}
UPLOAD_ERRORS = (401, 404, 408, 413, 415, 422, 503)


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str


class OverloadedError(HTTPException):
    def __init__(self) -> None:
        super().__init__(503, _EXAMPLES[503][1], {"Retry-After": "1"})


class ClientLeftError(HTTPException):
    """Only the log and the metrics see this."""

    def __init__(self) -> None:
        super().__init__(400, "The client left before it had its answer.")


def too_many_files(limit: int) -> TooLargeError:
    return TooLargeError(
        f"The batch has more than {limit} files. Send fewer or raise SIGNSIGHT_MAX_BATCH_FILES."
    )


def problem(status: int, detail: str) -> Problem:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail}


def status_of(error: InputError) -> int:
    if isinstance(error, TooLargeError):
        return 413
    return 415 if isinstance(error, UnsupportedFormatError) else 422


def error_response(
    scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    if scope["path"].split("/")[1:2] == ["v2"]:
        return JSONResponse({"error": detail}, status, headers)
    return JSONResponse(problem(status, detail), status, headers, MEDIA_TYPE)


def describe(mistakes: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's findings in a sentence, without quoting the input."""
    first = mistakes[0]
    place = ".".join(str(part) for part in first["loc"] if part != "path") or "request"
    return f"Bad {place[:100]}: {first['msg'].removeprefix('Value error, ')}."


def documented(*statuses: int, v2: bool = False) -> dict[int | str, dict[str, Any]]:
    """OpenAPI responses for these errors."""

    def content(status: int, detail: str) -> dict[str, Any]:
        if v2:
            schema = {"type": "object", "required": ["error"]}
            return {"application/json": {"schema": schema, "example": {"error": detail}}}
        reference = {"$ref": "#/components/schemas/Problem"}
        return {MEDIA_TYPE: {"schema": reference, "example": problem(status, detail)}}

    return {
        status: {"description": meaning, "content": content(status, detail)}
        for status, (meaning, detail) in _EXAMPLES.items()
        if status in statuses
    }
