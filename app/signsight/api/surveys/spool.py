"""Receive a survey's multipart upload into temporary files that have no name.

The system frees such a file when its last process ends, however that happens. The survey needs the
client's file names, which tell a format, a time and an order, so it gets links with those names.
"""

import asyncio
import errno
import io
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self

from fastapi import Request
from multipart import MultipartError
from starlette.exceptions import HTTPException

from signsight.api.problems import MAX_QUOTED_CHARS
from signsight.api.uploads.body import MAX_FORM_OVERHEAD_BYTES, check_headers, next_chunk
from signsight.api.uploads.budget import Budget, Claim
from signsight.api.uploads.form import MAX_OPTION_PARTS, FormReader, boundary_of
from signsight.errors import InputError, TooLargeError
from signsight.runtime.memory import release_freed_memory
from signsight.settings import Settings, too_many_bytes

FILES, GPS = "files", "gps"  # The form's fields that hold files.

# A field that is no file may have this many bytes. The longest, `state`, needs half of that.
_MAX_OPTION_BYTES = 2**14
# The boundary and the headers of one file in a form are allowed this many bytes.
_PART_OVERHEAD_BYTES = 512
# The part of a file's name before its extension is cut to this many bytes. File systems allow 255
# for the whole name.
_MAX_STEM_BYTES = 200
_EXTENSION = re.compile(r"\.[A-Za-z0-9]{1,8}$")
_NO_ROOM = "The server has no room for the upload. Try again, or give it more space in TMPDIR."


class _File(NamedTuple):
    field: str
    name: str  # As the client sent it.
    content: IO[bytes]


class Spool:
    """One request's files and options. They count against `disk` until the `async with` ends."""

    def __init__(self, settings: Settings, disk: Budget) -> None:
        self._settings, self._open_files = settings, ExitStack()
        self._disk, self._claim = disk, Claim()
        self._files: list[_File] = []
        self._options: list[tuple[str, io.BytesIO]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._disk.release(self._claim)
        await asyncio.to_thread(self._free)

    @property
    def options(self) -> list[tuple[str, str]]:
        """The (name, value) pairs of the fields that are no files. Empty ones are left out."""
        pairs = ((name, each.getvalue().decode(errors="replace")) for name, each in self._options)
        return [(name, value) for name, value in pairs if value]

    async def receive(self, request: Request) -> None:
        """Read the request's form. The disk is written on a thread, since that can block.

        Raises:
            InputError: If the form is malformed, over a limit, or has no field `files`.
            HTTPException: If the upload stalls, the client leaves or the disk is full.
        """
        settings, headers = self._settings, dict(request.scope["headers"])
        max_bytes = check_size(request, settings)
        if not (boundary := boundary_of(headers.get(b"content-type", b""))):
            raise InputError(f"Send multipart/form-data, as in: curl -F {FILES}=@drive.mp4")
        deadline, size, more = time.monotonic() + settings.survey_upload_timeout, 0, True
        try:
            reader = FormReader(boundary, self._begin_part)
            while more:
                chunk, more = await next_chunk(request.receive, settings.stall_timeout, deadline)
                if (size := size + len(chunk)) > max_bytes:
                    raise too_large(settings)
                await asyncio.to_thread(reader.write, chunk)
                self._claim_room_for(size)
            reader.finish()
            self._disk.mark_complete(self._claim)
            await asyncio.to_thread(self._finish)
        except MultipartError:
            raise InputError(
                "The multipart body is malformed or cut short. Let your HTTP client set the "
                "Content-Type and its boundary."
            ) from None
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EMFILE):
                raise HTTPException(503, _NO_ROOM, {"Retry-After": "5"}) from None
            raise

    def link_into(self, folder: Path) -> tuple[list[Path], list[Path]]:
        """Give the files their names in an empty folder, and return those of `files` and `gps`.

        On Linux these are links to this process's open files, which hold no data themselves. Other
        systems have no such links, and get copies.
        """
        paths: dict[str, list[Path]] = {FILES: [], GPS: []}
        taken: set[str] = set()
        for field, name, content in self._files:
            path = folder / _free_name(name or field, taken)
            if (descriptors := Path(f"/proc/{os.getpid()}/fd")).is_dir():
                path.symlink_to(descriptors / str(content.fileno()))
            else:
                with path.open("wb") as copy:
                    content.seek(0)
                    shutil.copyfileobj(content, copy)
            paths[field].append(path)
        return paths[FILES], paths[GPS]

    def _claim_room_for(self, size: int) -> None:
        """Count the upload against the budget. Many small files count as much as a full upload."""
        share_of_files = len(self._files) / self._settings.max_survey_files
        needed = max(size, round(share_of_files * self._settings.max_survey_bytes))
        self._disk.grow(self._claim, needed - self._claim.amount)

    def _free(self) -> None:
        """Close the uploads' temporary files, which can be slow, and release freed heap memory."""
        with suppress(OSError):  # Closing a file tries again to write what a full disk refused.
            self._open_files.close()
        release_freed_memory()

    def _begin_part(self, field: str, filename: str) -> Callable[[bytes], object]:
        """Return the function that takes the content of the form's next part."""
        if field not in (FILES, GPS):
            return self._begin_option(field[:MAX_QUOTED_CHARS], filename)
        if len(self._files) >= self._settings.max_survey_files:
            raise TooLargeError(
                f"The survey has more than {self._settings.max_survey_files} files. Send them in "
                "several requests with `state`, or raise SIGNSIGHT_MAX_SURVEY_FILES."
            )
        content = self._open_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._files.append(_File(field, filename, content))
        return content.write

    def _begin_option(self, field: str, filename: str) -> Callable[[bytes], object]:
        if len(self._options) >= MAX_OPTION_PARTS:
            raise InputError(f"The form has too many fields. Send each file as `{FILES}`.")
        self._options.append((field, value := io.BytesIO()))

        def write(chunk: bytes) -> None:
            if value.tell() + len(chunk) <= _MAX_OPTION_BYTES:
                value.write(chunk)
            elif filename and field != "state":
                raise InputError(
                    f"The form has a file in `{field}`. Send it as `{FILES}` or `gps`."
                )
            else:
                raise TooLargeError(
                    f"`{field}` is over {_MAX_OPTION_BYTES} bytes, which no valid value is."
                )

        return write

    def _finish(self) -> None:
        """Write out the files, and drop the empty part that a browser sends for an unused input."""
        self._files = [each for each in self._files if each.name or each.content.tell()]
        if sum(each.content.tell() for each in self._files) > self._settings.max_survey_bytes:
            raise too_large(self._settings)
        if not any(each.field == FILES for each in self._files):
            raise InputError(
                f"The form has no field `{FILES}`. Send the videos or photos as in: "
                f"curl -F {FILES}=@drive.mp4 -F {GPS}=@drive.gpx"
            )
        for each in self._files:
            each.content.flush()


def check_size(request: Request, settings: Settings) -> int:
    """Refuse a request that announces too large a body, and return the most bytes it may have."""
    overhead = MAX_FORM_OVERHEAD_BYTES + settings.max_survey_files * _PART_OVERHEAD_BYTES
    max_bytes = settings.max_survey_bytes + overhead
    check_headers(dict(request.scope["headers"]), max_bytes, lambda: too_large(settings))
    return max_bytes


def too_large(settings: Settings) -> TooLargeError:
    """Return the error for a survey's upload that is over its limit in bytes."""
    return too_many_bytes("upload", settings.max_survey_bytes, "max_survey_bytes")


def _free_name(sent: str, taken: set[str]) -> str:
    """Return a harmless form of a client's file name that is not in `taken`, and add it there.

    The name loses any folders and control characters, and keeps its extension.
    """
    last = PurePosixPath(sent.replace("\\", "/")).name
    name = "".join(char if char.isprintable() else "_" for char in last)
    extension = found[0] if (found := _EXTENSION.search(name)) else ""
    stem = name.removesuffix(extension).lstrip(".").encode()[:_MAX_STEM_BYTES]
    name = base = stem.decode(errors="ignore") or "file"
    if (name + extension).casefold() in taken:
        name = f"{base} ({len(taken) + 1})"
    while (name + extension).casefold() in taken:
        name += "+"
    taken.add((name + extension).casefold())
    return name + extension
