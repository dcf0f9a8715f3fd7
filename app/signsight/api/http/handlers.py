"""Turn whatever a route raises into a problem."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from signsight.api.problems import FAILED, describe, error_response, status_of
from signsight.errors import InputError


async def _bad_path(request: Request, error: RequestValidationError) -> Response:
    return error_response(request.scope, 422, describe(error.errors()))


async def refusal(request: Request, error: InputError | HTTPException) -> Response:
    if isinstance(error, InputError):
        return error_response(request.scope, status_of(error), str(error))
    detail = error.detail
    if detail == HTTPStatus(error.status_code).phrase:  # From the router, with no advice.
        detail = f"{detail}. The routes and their methods are listed at /docs."
    return error_response(request.scope, error.status_code, detail, error.headers)


async def _failed(request: Request, _: Exception) -> Response:
    return error_response(request.scope, 500, FAILED)


HANDLERS: dict[Any, Any] = {
    InputError: refusal,
    RequestValidationError: _bad_path,
    HTTPException: refusal,
    Exception: _failed,
}
