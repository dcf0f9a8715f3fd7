"""Read a request's body into memory, refusing as soon as a limit is passed."""

import asyncio
import io
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from fastapi import Request
from multipart import MultipartError
from starlette.exceptions import HTTPException
from starlette.types import Message

from signsight.api.http.connection import BODY_HAS_ARRIVED
from signsight.api.problems import (
    COMPRESSED,
    STALLED,
    ClientLeftError,
    OverloadedError,
    too_many_files,
)
from signsight.api.service import service_of
from signsight.api.uploads.budget import Claim
from signsight.api.uploads.form import FormReader, Part, boundary_of
from signsight.errors import InputError, TooLargeError, UnsupportedFormatError
from signsight.picture.decode import FOR_VIDEOS
from signsight.settings import MIB, Settings, too_many_bytes

_FORM_ALLOWANCE = MIB // 4  # For boundaries, part headers and options.
_LONGEST_OPTION = 256


class _Limit(NamedTuple):
    subject: str
    setting: str
    is_one_file: bool = False


PICTURE = _Limit("picture", "max_upload_bytes", is_one_file=True)
_BATCH, _TENSORS = _Limit("batch", "max_batch_bytes"), _Limit("request", "max_batch_bytes")


class Form(NamedTuple):
    files: list[bytes]
    filenames: list[str]
    options: list[tuple[str, str]]


class Upload:
    """Holds its part of the worker's memory until the `with` block ends."""

    def __init__(self, request: Request) -> None:
        self._receive, self._service = request.receive, service_of(request)
        self._scope, self._settings = request.scope, self._service.settings
        self._headers: dict[bytes, bytes] = dict(request.scope["headers"])
        self._boundary = boundary_of(self._headers.get(b"content-type", b""))
        self._claim = Claim()
        self._parts: list[Part] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._parts.clear()
        self._service.budget.release(self._claim)
        if error_type is asyncio.CancelledError:  # By the budget, or by the end of a shutdown.
            raise OverloadedError from None

    async def picture(self) -> Form:
        """The multipart field `file`, or else the body itself."""
        if not self._boundary:
            return Form([await self._body(PICTURE)], [""], [])
        form = await self._form(self._boundary, "file", PICTURE)
        if len(form.files) > 1:
            raise InputError("The form has several fields `file`. Send one, or use /predict/batch.")
        return form

    async def pictures(self) -> Form:
        """The multipart field `files`."""
        if not self._boundary:
            raise InputError("Send multipart/form-data, with each picture in a field `files`.")
        settings = self._settings
        form = await self._form(self._boundary, "files", _BATCH)
        if len(form.files) > settings.max_batch_files:
            raise too_many_files(settings.max_batch_files)
        if sum(map(len, form.files)) > settings.max_batch_bytes:
            raise too_large(_BATCH, settings)
        return form

    async def tensors(self) -> bytes:
        """The body of a request of the Open Inference Protocol."""
        return await self._body(_TENSORS)

    async def _body(self, limit: _Limit) -> bytes:
        with io.BytesIO() as content:
            await self._stream(content.write, limit)
            return content.getvalue()

    async def _form(self, boundary: bytes, field: str, limit: _Limit) -> Form:
        try:
            reader = FormReader(boundary, self._parts, self._settings.max_batch_files)
            await self._stream(reader.write, limit, _FORM_ALLOWANCE)
            reader.finish()
        except MultipartError:
            raise InputError(
                "The multipart body is malformed or cut short. Let your HTTP client set the "
                "Content-Type and its boundary, or send the picture as the raw body."
            ) from None
        return _files_and_options(self._parts, field)

    async def _stream(
        self, write: Callable[[bytes], object], limit: _Limit, allowance: int = 0
    ) -> None:
        most: int = getattr(self._settings, limit.setting) + allowance
        announced = int(self._headers.get(b"content-length", 0))
        if announced > most:
            raise too_large(limit, self._settings)
        if self._headers.get(b"content-encoding", b"identity").lower() != b"identity":
            raise UnsupportedFormatError(COMPRESSED)
        if limit.is_one_file:  # Its queue is known already, so a refusal can spare the upload.
            self._service.scheduler.check_room(announced - allowance)
        started, size, more = time.monotonic(), 0, True
        while more:
            has_arrived = BODY_HAS_ARRIVED in self._scope
            message = await (self._receive() if has_arrived else self._receive_in_time(started))
            if message["type"] == "http.disconnect":
                raise ClientLeftError
            chunk, more = message["body"], message.get("more_body", False)
            if (size := size + len(chunk)) > most:
                raise too_large(limit, self._settings)
            self._service.budget.grow(self._claim, len(chunk))
            write(chunk)
        self._service.budget.mark_complete(self._claim)
        self._service.metrics.time_stage("upload", time.monotonic() - started)

    async def _receive_in_time(self, started: float) -> Message:
        time_left = self._settings.upload_timeout - (time.monotonic() - started)
        try:
            async with asyncio.timeout(min(self._settings.stall_timeout, time_left)):
                return await self._receive()
        except TimeoutError:
            raise HTTPException(408, STALLED) from None


def too_large(limit: _Limit, settings: Settings) -> TooLargeError:
    error = too_many_bytes(limit.subject, getattr(settings, limit.setting), limit.setting)
    # Most videos are refused for their size, before their first bytes can tell what they are.
    return TooLargeError(f"{error} {FOR_VIDEOS}") if limit.is_one_file else error


def _files_and_options(parts: list[Part], field: str) -> Form:
    """The parts named `field` are files. The others are options, and are checked as such."""
    form = Form([], [], [])
    for part in parts:
        content = part.content.getvalue()
        if part.name == field:
            form.files.append(content)
            form.filenames.append(part.filename)
        else:
            form.options.append((part.name, content[:_LONGEST_OPTION].decode(errors="replace")))
    if not form.files:
        instead = f", but has `{parts[0].name[:100]}`" if parts else ""
        raise InputError(
            f"The form has no field `{field}`{instead}. "
            f"Send the picture as in: curl -F {field}=@sign.jpg"
        )
    return form
