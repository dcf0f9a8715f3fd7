"""FastAPI exception handlers, which turn whatever a route raises into a JSON error response."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from signsight.api.problems import SERVER_FAILED, describe, error_response, status_of
from signsight.errors import InputError


async def _invalid_path_parameter(request: Request, error: RequestValidationError) -> Response:
    """Answer 422 for a parameter that FastAPI rejected, such as a class id that is no number."""
    return error_response(request.scope, 422, describe(error.errors()))


async def _client_error(request: Request, error: InputError | HTTPException) -> Response:
    """Answer a refused request with the error's status and message."""
    if isinstance(error, InputError):
        return error_response(request.scope, status_of(error), str(error))
    detail = error.detail
    # The router's own 404 and 405 carry only the status phrase, so they get advice here.
    if detail == HTTPStatus(error.status_code).phrase:
        detail = f"{detail}. The routes and their methods are listed at /docs."
    return error_response(request.scope, error.status_code, detail, error.headers)


async def _server_error(request: Request, _: Exception) -> Response:
    """Answer 500 for an unexpected exception, without showing its cause to the client."""
    return error_response(request.scope, 500, SERVER_FAILED)


HANDLERS: dict[Any, Any] = {
    InputError: _client_error,
    RequestValidationError: _invalid_path_parameter,
    HTTPException: _client_error,
    Exception: _server_error,
}
