"""Read request bodies into memory, refusing as soon as a limit is passed."""

import asyncio
import io
import time

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import Message

from signsight.api import metrics
from signsight.api.budget import Claim
from signsight.api.form import Upload, boundary_of, uploads_in
from signsight.errors import InputError, TooLargeError
from signsight.settings import MIB, Settings, too_many_bytes

_FORM_ALLOWANCE = MIB // 4  # For boundaries, part headers and other fields.


class Body:
    def __init__(self, request: Request, settings: Settings, claim: Claim) -> None:
        self._receive, self._settings, self._claim = request.receive, settings, claim
        headers = dict(request.scope["headers"])
        self.announced = int(headers.get(b"content-length", 0))
        self._boundary = boundary_of(headers.get(b"content-type", b"").decode("latin-1"))

    async def picture(self) -> bytes | memoryview:
        """The multipart field `file`, or else the body itself."""
        if not self._boundary:
            return await self.whole("picture", "max_upload_bytes")
        body = await self.whole("picture", "max_upload_bytes", _FORM_ALLOWANCE)
        first, *others = uploads_in(body, self._boundary, "file", most=1)
        if others:
            raise InputError("The form has several fields `file`. Send one, or use /predict/batch.")
        return first.content

    async def pictures(self) -> list[Upload]:
        """The multipart field `files`."""
        if not self._boundary:
            raise InputError("Send multipart/form-data, with each picture in a field `files`.")
        settings = self._settings
        body = await self.whole("batch", "max_batch_bytes", _FORM_ALLOWANCE)
        uploads = uploads_in(body, self._boundary, "files", settings.max_batch_files)
        if len(uploads) > settings.max_batch_files:
            raise too_many_files(settings.max_batch_files)
        if sum(len(upload.content) for upload in uploads) > settings.max_batch_bytes:
            raise too_many_bytes("batch", settings.max_batch_bytes, "max_batch_bytes")
        return uploads

    async def whole(self, what: str, setting: str, allowance: int = 0) -> bytes:
        """The body, if it is within the limit in `setting`."""
        limit: int = getattr(self._settings, setting)
        if self.announced > limit + allowance:
            raise too_many_bytes(what, limit, setting)
        content, started, more = io.BytesIO(), time.monotonic(), True
        while more:
            message = await self._next_chunk(started)
            chunk, more = message["body"], message.get("more_body", False)
            if content.tell() + len(chunk) > limit + allowance:
                raise too_many_bytes(what, limit, setting)
            self._claim.grow(len(chunk) * 9 // 8)  # A buffer grows ahead of its content.
            content.write(chunk)
        metrics.time_stage("upload", time.monotonic() - started)
        return content.getvalue()

    async def _next_chunk(self, started: float) -> Message:
        time_left = self._settings.upload_timeout - (time.monotonic() - started)
        try:
            async with asyncio.timeout(min(self._settings.stall_timeout, time_left)):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, "The upload stalled or was too slow. Send it again.") from None
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The client left before the upload was complete.")
        return message


def too_many_files(limit: int) -> TooLargeError:
    return TooLargeError(
        f"The batch has more than {limit} files. Send fewer or raise SIGNSIGHT_MAX_BATCH_FILES."
    )
