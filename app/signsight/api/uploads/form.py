"""Parse a multipart body as it arrives. Starlette's parser would spool it before any limit."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias
from urllib.parse import unquote

from multipart import MultipartSegment, PushMultipartParser, parse_options_header

# How many parts a multipart upload may have besides its files. No route has this many options.
MAX_OPTION_PARTS = 32
# This many parsed Content-Type headers are kept, since a client repeats the one of a raw body.
_MAX_CACHED_CONTENT_TYPES = 8
# Latin-1 decodes any byte, so a file name in an unknown encoding does not fail the request.
_HEADER_CHARSET = "latin-1"
# Matches `filename*=charset'language'name`. .NET and some Python clients send a file's name in this
# form, and the multipart parser ignores it.
_ENCODED_FILENAME = re.compile(r""";\s*filename\*="?(utf-8|iso-8859-1)'[^']*'([^;"]*)""", re.I)

# A function that is given a part's field name and its file name, which may be empty. It returns the
# function that takes the part's content, piece by piece.
BeginPart: TypeAlias = Callable[[str, str], Callable[[bytes], object]]


@lru_cache(_MAX_CACHED_CONTENT_TYPES)
def boundary_of(content_type: bytes) -> bytes | None:
    """Return the boundary in a Content-Type header, or None if the body is no multipart form."""
    media_type, options = parse_options_header(content_type.decode(_HEADER_CHARSET))
    return (
        options.get("boundary", "").encode(_HEADER_CHARSET)
        if media_type == "multipart/form-data"
        else None
    )


class FormReader:
    """A streaming parser that calls `begin_part` for each field of a form.

    Call `write` with each chunk of the body, and then `finish`. Both raise MultipartError if the
    body is malformed.
    """

    def __init__(self, boundary: bytes, begin_part: BeginPart) -> None:
        self._begin_part = begin_part
        self._parser = PushMultipartParser(boundary, header_charset=_HEADER_CHARSET)
        self.finish = self._parser.close

    def write(self, chunk: bytes) -> None:
        """Parse the next chunk of the body."""
        for event in self._parser.parse(chunk) if chunk else ():  # An empty chunk ends the parser.
            if isinstance(event, MultipartSegment):
                self._write_part = self._begin_part(_as_utf8(event.name), _filename(event))
            elif event:
                self._write_part(event)


def _filename(segment: MultipartSegment) -> str:
    """Return a part's file name, preferring the percent-encoded `filename*` to `filename`."""
    if encoded := _ENCODED_FILENAME.search(segment.header("Content-Disposition")):
        return unquote(encoded[2], encoded[1])
    return _as_utf8(segment.filename or "")


def _as_utf8(header: str) -> str:
    """Decode again, as UTF-8, a header value that the parser decoded as Latin-1."""
    return header.encode(_HEADER_CHARSET).decode(errors="replace")
