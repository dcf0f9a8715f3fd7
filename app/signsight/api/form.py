"""Find one field in a multipart body, without copying it.

Starlette's reader spools uploads to disk, and python-multipart beneath it takes as long for the
headers of a part as the network takes for a picture.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from signsight.errors import InputError

_DISPOSITION = re.compile(rb"\r\ncontent-disposition:(.*)", re.IGNORECASE)
_OPTION = re.compile(rb';\s*(\w+)=(?:"((?:[^"\\]|\\.)*+)"|([^;\s]*))')
_LONGEST_HEAD, _MOST_OTHER_FIELDS = 8192, 64


class Upload(NamedTuple):
    filename: str
    content: bytes | memoryview


def boundary_of(content_type: str) -> bytes | None:
    if not content_type.lower().startswith("multipart/form-data"):
        return None
    return _options(content_type[:_LONGEST_HEAD].encode("latin-1")).get(b"boundary")


def uploads_in(body: bytes, boundary: bytes, field: str, most: int) -> list[Upload]:
    """The parts named `field`. It stops at one more than `most`."""
    uploads, wanted = [], field.encode()
    for number, (head, content) in enumerate(_parts(body, boundary), 1):
        disposition = _DISPOSITION.search(head)
        options = _options(disposition[1]) if disposition else {}
        if options.get(b"name") == wanted:
            uploads.append(Upload(options.get(b"filename", b"").decode(errors="replace"), content))
        if len(uploads) > most:
            break
        if number - len(uploads) > _MOST_OTHER_FIELDS:
            raise InputError(f"The form has too many fields besides `{field}`.")
    if not uploads:
        raise InputError(
            f"The form has no field `{field}`. "
            f"Send the picture under that name, as in: curl -F {field}=@sign.jpg"
        )
    return uploads


def _parts(body: bytes, boundary: bytes) -> Iterator[tuple[bytes, memoryview]]:
    delimiter, view = b"\r\n--" + boundary, memoryview(body)
    position = _find(body, delimiter[2:], 0, len(body)) + len(delimiter) - 2
    while not body.startswith(b"--", position):
        head_end = _find(body, b"\r\n\r\n", position, position + _LONGEST_HEAD)
        end = _find(body, delimiter, head_end + 2, len(body))
        yield body[position:head_end], view[head_end + 4 : end]
        position = end + len(delimiter)


def _find(body: bytes, mark: bytes, start: int, end: int) -> int:
    if (found := body.find(mark, start, end)) < 0:
        raise InputError(
            "The multipart body is malformed or cut short. Let your HTTP client set the "
            "Content-Type and its boundary, or send the picture as the raw body."
        )
    return found


def _options(header: bytes) -> dict[bytes, bytes]:
    return {
        name.lower(): bare or quoted.replace(b'\\"', b'"').replace(b"\\\\", b"\\")
        for name, quoted, bare in _OPTION.findall(header)
    }
