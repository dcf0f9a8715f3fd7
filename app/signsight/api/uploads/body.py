"""Read a request's body into memory, and refuse it as soon as it exceeds a limit.

The body is a picture file, a multipart form, or a message of the Open Inference Protocol. Its bytes
are counted as they arrive, against the request's size limit and the worker's memory budget.
"""

import asyncio
import io
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from fastapi import Request
from multipart import MultipartError
from starlette.exceptions import HTTPException
from starlette.types import Receive

from signsight.api.problems import (
    COMPRESSED,
    MAX_QUOTED_CHARS,
    STALLED,
    ClientLeftError,
    OverloadedError,
    too_many_files,
)
from signsight.api.service import service_of
from signsight.api.uploads.budget import Claim
from signsight.api.uploads.form import MAX_OPTION_PARTS, FormReader, boundary_of
from signsight.errors import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.decode import FOR_VIDEOS
from signsight.settings import MIB, Settings, too_many_bytes

# Bytes by which a multipart upload may exceed the size limit for its files, to allow for
# boundaries, headers and options.
MAX_FORM_OVERHEAD_BYTES = MIB // 4
# A multipart form's field that is no file is cut to this many bytes, which is more than any request
# option needs.
_MAX_OPTION_BYTES = 256


class _Limit(NamedTuple):
    """A limit on a body's size: what its error calls the body, and the setting that holds it."""

    subject: str
    setting: str
    is_one_file: bool = False


PICTURE_LIMIT = _Limit("picture", "max_upload_bytes", is_one_file=True)
_BATCH_LIMIT = _Limit("batch", "max_batch_bytes")
_TENSORS_LIMIT = _Limit("request", "max_batch_bytes")


class _Part(NamedTuple):
    """One field of a multipart form. `filename` is empty if the client gave none."""

    name: str
    filename: str
    content: io.BytesIO


class Form(NamedTuple):
    """An upload's picture files, their names, and its other fields as (name, value) pairs."""

    files: list[bytes]
    filenames: list[str]
    options: list[tuple[str, str]]


class Upload:
    """A context manager that reads one request's body.

    The body counts against the worker's memory budget until the `with` block ends.
    """

    def __init__(self, request: Request) -> None:
        self._receive, self._service = request.receive, service_of(request)
        self._settings = self._service.settings
        self._headers: dict[bytes, bytes] = dict(request.scope["headers"])
        self._boundary = boundary_of(self._headers.get(b"content-type", b""))
        self._claim = Claim()
        self._parts: list[_Part] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._parts.clear()
        self._service.budget.release(self._claim)
        # The memory budget cancels a request to make room, and so does the end of a shutdown.
        if error_type is asyncio.CancelledError:
            raise OverloadedError from None

    async def picture(self) -> Form:
        """Read one picture, from the multipart field `file` or else from the raw body."""
        if not self._boundary:
            return Form([await self._body(PICTURE_LIMIT)], [""], [])
        form = await self._form(self._boundary, "file", PICTURE_LIMIT)
        if len(form.files) > 1:
            raise InputError("The form has several fields `file`. Send one, or use /predict/batch.")
        return form

    async def pictures(self) -> Form:
        """Read a batch of pictures from the repeated multipart field `files`."""
        if not self._boundary:
            raise InputError("Send multipart/form-data, with each picture in a field `files`.")
        settings = self._settings
        form = await self._form(self._boundary, "files", _BATCH_LIMIT)
        if len(form.files) > settings.max_batch_files:
            raise too_many_files(settings.max_batch_files)
        if sum(map(len, form.files)) > settings.max_batch_bytes:
            raise too_large(_BATCH_LIMIT, settings)
        return form

    async def tensors(self) -> bytes:
        """Read the body of an Open Inference Protocol request."""
        return await self._body(_TENSORS_LIMIT)

    async def _body(self, limit: _Limit) -> bytes:
        """Read the whole body as raw bytes, within `limit`."""
        with io.BytesIO() as content:
            await self._stream(content.write, limit)
            return content.getvalue()

    async def _form(self, boundary: bytes, field: str, limit: _Limit) -> Form:
        """Read a multipart form whose picture files are in the parts named `field`."""
        try:
            reader = FormReader(boundary, self._begin_part)
            await self._stream(reader.write, limit, MAX_FORM_OVERHEAD_BYTES)
            reader.finish()
        except MultipartError:
            raise InputError(
                "The multipart body is malformed or cut short. Let your HTTP client set the "
                "Content-Type and its boundary, or send the picture as the raw body."
            ) from None
        return _files_and_options(self._parts, field)

    def _begin_part(self, name: str, filename: str) -> Callable[[bytes], object]:
        """Add a part to the form, and return the function that takes its content."""
        if len(self._parts) >= self._settings.max_batch_files + MAX_OPTION_PARTS:
            raise too_many_files(self._settings.max_batch_files)
        self._parts.append(part := _Part(name, filename, io.BytesIO()))
        return part.content.write

    async def _stream(
        self, write: Callable[[bytes], object], limit: _Limit, overhead: int = 0
    ) -> None:
        """Pass each chunk of the body to `write`, enforcing the limits on size, time and memory.

        The body may exceed `limit` by `overhead` bytes.
        """
        max_bytes: int = getattr(self._settings, limit.setting) + overhead
        announced = check_headers(
            self._headers, max_bytes, lambda: too_large(limit, self._settings)
        )
        # One file's size tells which queue it will join, so a full queue can refuse it unread.
        if limit.is_one_file:
            self._service.scheduler.check_room(announced - overhead)
        started, size, more = time.monotonic(), 0, True
        deadline = started + self._settings.upload_timeout
        while more:
            chunk, more = await next_chunk(self._receive, self._settings.stall_timeout, deadline)
            if (size := size + len(chunk)) > max_bytes:
                raise too_large(limit, self._settings)
            self._service.budget.grow(self._claim, len(chunk))
            write(chunk)
        self._service.budget.mark_complete(self._claim)
        self._service.metrics.time_stage("upload", time.monotonic() - started)


def check_headers(
    headers: dict[bytes, bytes], max_bytes: int, too_large: Callable[[], TooLargeError]
) -> int:
    """Refuse a body that is compressed or too large, and return its announced size or 0."""
    announced = int(headers.get(b"content-length", 0))
    if announced > max_bytes:
        raise too_large()
    if headers.get(b"content-encoding", b"identity").lower() != b"identity":
        raise UnsupportedFormatError(COMPRESSED)
    return announced


async def next_chunk(receive: Receive, stall_timeout: float, deadline: float) -> tuple[bytes, bool]:
    """Return a body's next chunk, and whether more follow.

    Raises:
        HTTPException: If the client leaves, sends nothing for `stall_timeout` seconds, or is still
            sending at the `deadline`, which is a value of `time.monotonic`.
    """
    try:
        async with asyncio.timeout(min(stall_timeout, deadline - time.monotonic())):
            message = await receive()
    except TimeoutError:
        raise HTTPException(408, STALLED) from None
    if message["type"] == "http.disconnect":
        raise ClientLeftError
    return message["body"], message.get("more_body", False)


def too_large(limit: _Limit, settings: Settings) -> TooLargeError:
    """Return the error for a body that exceeds `limit`."""
    error = too_many_bytes(limit.subject, getattr(settings, limit.setting), limit.setting)
    # The message includes advice on videos, because most videos are refused for their size before
    # their format is known.
    return TooLargeError(f"{error} {FOR_VIDEOS}") if limit.is_one_file else error


def _files_and_options(parts: list[_Part], field: str) -> Form:
    """Split a form's parts into files, which are those named `field`, and options."""
    form = Form([], [], [])
    for part in parts:
        content = part.content.getvalue()
        if part.name == field:
            form.files.append(content)
            form.filenames.append(part.filename)
        else:
            form.options.append((part.name, content[:_MAX_OPTION_BYTES].decode(errors="replace")))
    if not form.files:
        instead = f", but has `{parts[0].name[:MAX_QUOTED_CHARS]}`" if parts else ""
        raise InputError(
            f"The form has no field `{field}`{instead}. "
            f"Send the picture as in: curl -F {field}=@sign.jpg"
        )
    return form
