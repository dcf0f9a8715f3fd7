"""Read PNG files from only the chunks that affect their pixels.

This module walks the chunks and hands the compressed data to Pillow's decoder. Other chunks are
skipped, so large or damaged metadata does not make decoding fail.
"""

import struct
import zlib

from PIL import Image

from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import MAX_FILE_PARTS, Reader, too_many
from signsight.picture.orientation import read_orientation
from signsight.primitives.arrays import Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_CHUNK_HEADER = struct.Struct(">I4s")  # Each PNG chunk starts with its length and its type.
_CHECKSUM_BYTES = 4  # Each PNG chunk ends with a CRC-32 of this many bytes.
# The IHDR chunk holds the width, height, bit depth, colour type, two unused bytes and interlacing.
_IMAGE_HEADER = struct.Struct(">IIBBxx?")
# The checksums of these chunks are verified, since damage there would silently change the pixels.
_VERIFIED_CHUNKS = (b"IHDR", b"PLTE", b"tRNS")
_GRAY = 0  # PNG's colour type for grayscale.
_COLOUR = 2  # PNG's colour type for RGB.
_PALETTE = 3  # PNG's colour type for indices into a palette.
_GRAY_ALPHA = 4  # PNG's colour type for grayscale with alpha.
_COLOUR_ALPHA = 6  # PNG's colour type for RGB with alpha.
# This maps PNG's colour type and bit depth to Pillow's image mode and raw (stored) mode.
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
    """Reads a PNG of any colour type and bit depth."""

    def __init__(self, data: bytes) -> None:
        self._compressed: list[memoryview] = []
        self._chunks: dict[bytes, bytes] = {}
        self._collect_chunks(memoryview(data))
        header = _IMAGE_HEADER.unpack(self._chunks[b"IHDR"])
        width, height, self._depth, colour_type, self._interlaced = header
        self.size = width, height
        self._mode, self._raw_mode = _MODES[colour_type, self._depth]

    def decode(self, reduction: int) -> Pixels:
        """Decode the picture to 8-bit RGB at full size, with transparency composited on white."""
        image = Image.new(self._mode, self.size, None)
        image.frombytes(b"".join(self._compressed), "zip", self._raw_mode, self._interlaced)
        if self._mode == "P":
            image.putpalette(self._chunks[b"PLTE"])
        if (chunk := self._chunks.get(b"tRNS")) and not self._mode.endswith("A"):
            image.info["transparency"] = self._transparency(chunk)
        return rgb_pixels(image)

    def _collect_chunks(self, data: memoryview) -> None:
        """Keep the file's header, palette, transparency, orientation and compressed pixel data."""
        start = len(SIGNATURE)
        for _ in range(MAX_FILE_PARTS):
            if start + _CHUNK_HEADER.size > len(data):
                return
            length, kind = _CHUNK_HEADER.unpack_from(data, start)
            start += _CHUNK_HEADER.size
            content, end = data[start : start + length], start + length
            start = end + _CHECKSUM_BYTES
            if kind == b"IDAT":
                self._compressed.append(content)
            elif kind == b"IEND":
                return
            elif kind == b"eXIf":
                self.orientation = read_orientation(bytes(content))
            elif kind in _VERIFIED_CHUNKS:
                if zlib.crc32(content, zlib.crc32(kind)) != int.from_bytes(data[end:start]):
                    raise ValueError(f"its {kind.decode()} chunk does not match its checksum")
                self._chunks[kind] = bytes(content)
        raise too_many("chunks", MAX_FILE_PARTS)

    def _transparency(self, chunk: bytes) -> bytes | int | tuple[int, ...]:
        """Convert a tRNS chunk to the value that Pillow expects in `info["transparency"]`.

        That is one alpha value for each palette entry, or else the single transparent colour.
        """
        if self._mode == "P":
            return chunk
        levels = struct.unpack_from(">3H" if self._mode == "RGB" else ">H", chunk)
        if self._mode == "RGB":
            return tuple(level >> (self._depth - 8) for level in levels)
        return int(levels[0] * max(255 // (2**self._depth - 1), 1))
