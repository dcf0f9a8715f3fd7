"""PNG, without its metadata: Pillow refuses a file for a large or damaged comment."""

import struct
from collections.abc import Iterator

from PIL.PngImagePlugin import PngImageFile

from signsight.picture.formats.reader import MOST_PARTS, PillowReader, too_many
from signsight.picture.orientation import read_orientation

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_OF_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_HEAD, _CHECKSUM_SIZE = struct.Struct(">I4s"), 4


class Png(PillowReader):
    plugin = PngImageFile

    def __init__(self, data: bytes) -> None:
        chunks = list(_chunks(data))
        pixels = [chunk for kind, chunk in chunks if kind in _OF_PIXELS]
        super().__init__(b"".join([SIGNATURE, *pixels]))
        for kind, chunk in chunks:
            if kind == b"eXIf":
                self.orientation = read_orientation(bytes(chunk[_HEAD.size :]))


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, view = len(SIGNATURE), memoryview(data)
    for _ in range(MOST_PARTS):
        if start + _HEAD.size > len(data):
            return
        length, kind = _HEAD.unpack_from(data, start)
        if kind == b"IEND":
            return
        end = start + _HEAD.size + length + _CHECKSUM_SIZE
        yield kind, view[start:end]
        start = end
    raise too_many("chunks", MOST_PARTS)
