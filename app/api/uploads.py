"""Read request bodies into memory, refusing as soon as a limit is passed."""

import asyncio
import io
import time
from collections.abc import Callable
from contextlib import closing

from fastapi import Request
from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException

from app.api import metrics
from app.api.budget import Claim
from app.api.form import Form, Upload
from app.recognition.errors import InputError, TooLargeError
from app.settings import MIB, Settings, too_many_bytes

_FORM_ALLOWANCE = MIB // 4  # For boundaries, part headers and other fields.


class Body:
    def __init__(self, request: Request, settings: Settings, claim: Claim) -> None:
        self._request, self._settings, self._claim = request, settings, claim

    async def picture(self) -> bytes:
        """The multipart field `file`, or else the body itself."""
        boundary = self._boundary()
        if not boundary:
            return await self.whole("picture", "max_upload_bytes")
        with closing(Form(boundary, "file", 1, _several_files)) as form:
            await self._stream(form.write, "picture", "max_upload_bytes", _FORM_ALLOWANCE)
        return form.finish()[0].content.getvalue()

    async def pictures(self) -> list[Upload]:
        """The multipart field `files`."""
        boundary = self._boundary()
        if not boundary:
            raise InputError("Send multipart/form-data, with each picture in a field `files`.")
        limit = self._settings.max_batch_files
        with closing(Form(boundary, "files", limit, too_many_files)) as form:
            await self._stream(form.write, "batch", "max_batch_bytes", _FORM_ALLOWANCE)
        uploads = form.finish()
        if sum(upload.content.tell() for upload in uploads) > self._settings.max_batch_bytes:
            raise too_many_bytes("batch", self._settings.max_batch_bytes, "max_batch_bytes")
        return uploads

    async def whole(self, what: str, setting: str) -> bytes:
        content = io.BytesIO()
        await self._stream(content.write, what, setting, 0)
        return content.getvalue()

    def _boundary(self) -> bytes | None:
        content_type = self._request.headers.get("content-type", "")
        if not content_type.lower().startswith("multipart/form-data"):
            return None
        return parse_options_header(content_type)[1].get(b"boundary")

    async def _stream(
        self, write: Callable[[bytes], object], what: str, setting: str, allowance: int
    ) -> None:
        settings, headers = self._settings, self._request.headers
        limit: int = getattr(settings, setting)
        if int(headers.get("content-length", 0)) > limit + allowance:
            raise too_many_bytes(what, limit, setting)
        received, started = 0, time.monotonic()
        while True:
            time_left = settings.upload_timeout - (time.monotonic() - started)
            try:
                async with asyncio.timeout(min(settings.stall_timeout, time_left)):
                    message = await self._request.receive()
            except TimeoutError:
                raise HTTPException(
                    408, "The upload stalled or was too slow. Send it again."
                ) from None
            if message["type"] == "http.disconnect":
                raise HTTPException(400, "The client left before the upload was complete.")
            received += len(message["body"])
            if received > limit + allowance:
                raise too_many_bytes(what, limit, setting)
            self._claim.grow(len(message["body"]) * 9 // 8)  # A buffer grows ahead of its content.
            write(message["body"])
            if not message.get("more_body"):
                return metrics.time_stage("upload", time.monotonic() - started)


def _several_files(_: int) -> InputError:
    return InputError("The form has several fields `file`. Send one, or use /predict/batch.")


def too_many_files(limit: int) -> TooLargeError:
    return TooLargeError(
        f"The batch has more than {limit} files. Send fewer or raise SIGNSIGHT_MAX_BATCH_FILES."
    )
