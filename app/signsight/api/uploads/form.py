"""Parse a multipart body into memory as it arrives. Starlette's parser would spool it to disk."""

import io
import re
from typing import NamedTuple
from urllib.parse import unquote

from multipart import MultipartSegment, PushMultipartParser, parse_options_header

from signsight.api.problems import too_many_files

# How many parts a multipart upload may have besides its files. No route has this many options.
_MAX_OPTION_PARTS = 32
# Latin-1 decodes any byte, so a file name in an unknown encoding does not fail the request.
_HEADER_CHARSET = "latin-1"
# Matches `filename*=charset'language'name`. .NET and some Python clients send a file's name in this
# form, and the multipart parser ignores it.
_ENCODED_FILENAME = re.compile(r""";\s*filename\*="?(utf-8|iso-8859-1)'[^']*'([^;"]*)""", re.I)


class Part(NamedTuple):
    """One field of a multipart form. `filename` is empty if the client gave none."""

    name: str
    filename: str
    content: io.BytesIO


def boundary_of(content_type: bytes) -> bytes | None:
    """Return the boundary in a Content-Type header, or None if the body is no multipart form."""
    media_type, options = parse_options_header(content_type.decode(_HEADER_CHARSET))
    return (
        options.get("boundary", "").encode(_HEADER_CHARSET)
        if media_type == "multipart/form-data"
        else None
    )


class FormReader:
    """A streaming parser that appends a form's fields to `parts`.

    Call `write` with each chunk of the body, and then `finish`. Both raise MultipartError if the
    body is malformed.
    """

    def __init__(self, boundary: bytes, parts: list[Part], max_files: int) -> None:
        self._parts, self._max_files = parts, max_files
        self._parser = PushMultipartParser(boundary, header_charset=_HEADER_CHARSET)
        self.finish = self._parser.close

    def write(self, chunk: bytes) -> None:
        """Parse the next chunk of the body. Raises TooLargeError if the form has too many parts."""
        for event in self._parser.parse(chunk) if chunk else ():  # An empty chunk ends the parser.
            if isinstance(event, MultipartSegment):
                if len(self._parts) >= self._max_files + _MAX_OPTION_PARTS:
                    raise too_many_files(self._max_files)
                self._parts.append(Part(_as_utf8(event.name), _filename(event), io.BytesIO()))
            elif event:
                self._parts[-1].content.write(event)


def _filename(segment: MultipartSegment) -> str:
    """Return a part's file name, preferring the percent-encoded `filename*` to `filename`."""
    if encoded := _ENCODED_FILENAME.search(segment.header("Content-Disposition")):
        return unquote(encoded[2], encoded[1])
    return _as_utf8(segment.filename or "")


def _as_utf8(header: str) -> str:
    """Decode again, as UTF-8, a header value that the parser decoded as Latin-1."""
    return header.encode(_HEADER_CHARSET).decode(errors="replace")
