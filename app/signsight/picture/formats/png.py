"""PNG, from the chunks that hold its pixels. Large or damaged metadata thus does no harm."""

import struct
import zlib

from PIL import Image

from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import MOST_PARTS, Reader, too_many
from signsight.picture.orientation import read_orientation
from signsight.primitives.arrays import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_CHUNK_HEAD, _CHECKSUM_SIZE = struct.Struct(">I4s"), 4
_HEADER = struct.Struct(">IIBBxx?")
_CHECKED = (b"IHDR", b"PLTE", b"tRNS")  # Damage to these would change the picture unnoticed.
_GRAY, _COLOUR, _PALETTE, _GRAY_ALPHA, _COLOUR_ALPHA = 0, 2, 3, 4, 6
# By colour type and bit depth: Pillow's mode for the picture, and its name for the stored layout.
_MODES = {
    (_GRAY, 1): ("1", "1"),
    (_GRAY, 2): ("L", "L;2"),
    (_GRAY, 4): ("L", "L;4"),
    (_GRAY, 8): ("L", "L"),
    (_GRAY, 16): ("I;16", "I;16B"),
    (_COLOUR, 8): ("RGB", "RGB"),
    (_COLOUR, 16): ("RGB", "RGB;16B"),
    (_PALETTE, 1): ("P", "P;1"),
    (_PALETTE, 2): ("P", "P;2"),
    (_PALETTE, 4): ("P", "P;4"),
    (_PALETTE, 8): ("P", "P"),
    (_GRAY_ALPHA, 8): ("LA", "LA"),
    (_GRAY_ALPHA, 16): ("RGBA", "LA;16B"),
    (_COLOUR_ALPHA, 8): ("RGBA", "RGBA"),
    (_COLOUR_ALPHA, 16): ("RGBA", "RGBA;16B"),
}


class Png(Reader):
    def __init__(self, data: bytes) -> None:
        self._compressed: list[memoryview] = []
        self._chunks: dict[bytes, bytes] = {}
        self._collect(memoryview(data))
        width, height, self._depth, kind, self._interlaced = _HEADER.unpack(self._chunks[b"IHDR"])
        self.size = width, height
        self._mode, self._layout = _MODES[kind, self._depth]

    def decode(self, reduction: int) -> Pixels:
        image = Image.new(self._mode, self.size, None)
        image.frombytes(b"".join(self._compressed), "zip", self._layout, self._interlaced)
        if self._mode == "P":
            image.putpalette(self._chunks[b"PLTE"])
        if (chunk := self._chunks.get(b"tRNS")) and not self._mode.endswith("A"):
            image.info["transparency"] = self._transparency(chunk)
        return rgb_pixels(image)

    def _collect(self, data: memoryview) -> None:
        start = len(SIGNATURE)
        for _ in range(MOST_PARTS):
            if start + _CHUNK_HEAD.size > len(data):
                return
            length, kind = _CHUNK_HEAD.unpack_from(data, start)
            start += _CHUNK_HEAD.size
            content, end = data[start : start + length], start + length
            start = end + _CHECKSUM_SIZE
            if kind == b"IDAT":
                self._compressed.append(content)
            elif kind == b"IEND":
                return
            elif kind == b"eXIf":
                self.orientation = read_orientation(bytes(content))
            elif kind in _CHECKED:
                if zlib.crc32(content, zlib.crc32(kind)) != int.from_bytes(data[end:start]):
                    raise ValueError(f"its {kind.decode()} chunk does not match its checksum")
                self._chunks[kind] = bytes(content)
        raise too_many("chunks", MOST_PARTS)

    def _transparency(self, chunk: bytes) -> bytes | int | tuple[int, ...]:
        """An opacity for each entry of the palette, or else the one colour that is transparent."""
        if self._mode == "P":
            return chunk
        levels = struct.unpack_from(">3H" if self._mode == "RGB" else ">H", chunk)
        if self._mode == "RGB":
            return tuple(level >> (self._depth - 8) for level in levels)
        return int(levels[0] * max(255 // (2**self._depth - 1), 1))
