"""JPEG, rebuilt from the segments that hold the picture and given a proper end.

So damaged metadata, a missing end marker and whatever a phone appends do no harm.
"""

import io
import math
import re
import struct

from PIL.JpegImagePlugin import JpegImageFile
from simplejpeg import decode_jpeg

from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import Reader, too_many
from signsight.picture.orientation import read_orientation
from signsight.primitives.arrays import Pixels, as_pixels

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # Those others belong to a scan.
_SEGMENT = re.compile(_MARKER.pattern + b"..", re.DOTALL)  # A marker and a length.
_BORDERS = (_START[1], _END[1])
_EXIF, _SCAN = 0xE1, 0xDA
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3,)
_FRAMES = _SEQUENTIAL + _PROGRESSIVE + _LOSSLESS
_TABLES = (0xC4, 0xCC, 0xDB, 0xDD)
_OF_PIXELS = {*_FRAMES, *_TABLES, _SCAN}
_COLOUR_SPACE = re.compile(rb"(JFIF\0|Adobe).{7}", re.DOTALL)  # Metadata that decoding needs.
_COEFFICIENTS = 64

_MOST_SCANS = 50  # Each is a pass over the whole picture. Encoders write up to about 20.
_MOST_SEGMENTS = 2000  # Enough for 100 MiB of metadata.
_MOST_LOST = 0.1  # Of the rows.
_LOOKAHEAD = bytes(16)  # libjpeg reads a little past the last pixel.


class Jpeg(Reader):
    def __init__(self, data: bytes) -> None:
        self._parts: list[memoryview] = []
        self._exif = b""
        self._frame = self._scans = 0
        self._missing = 0  # Coefficients, of all channels, whose last bit no scan has brought yet.
        self._rest = self._collect(data)
        if self._exif:
            self.orientation = read_orientation(self._exif)
        self.reduces = self._frame not in _LOSSLESS
        self.streams = self._frame in _SEQUENTIAL and self._scans == 1

    def decode(self, reduction: int) -> Pixels:
        width, height = (math.ceil(side / reduction) for side in self.size)
        # It takes time to find the end of a photo's scan, and the decoder stops there by itself.
        ending = [self._rest] if self.streams else [_scan_in(self._rest), _END]
        try:
            file = self._file(*ending)
            return as_pixels(decode_jpeg(file, min_width=width, min_height=height, min_factor=2))
        except ValueError:
            return self._salvaged(reduction)

    def _salvaged(self, reduction: int) -> Pixels:
        """Pillow is slower, but reads on through damage and knows the rare subsamplings."""
        scan = _scan_in(self._rest)
        pixels = _leniently(self._file(scan, _END), reduction)
        # libjpeg fills what is lost with gray. With no end marker, it fails if that was the cause.
        if self.streams and _is_filler(pixels[int(len(pixels) * (1 - _MOST_LOST))]):
            return _leniently(self._file(scan, _LOOKAHEAD), reduction)
        return pixels

    def _file(self, *ending: bytes | memoryview) -> bytes:
        return b"".join([_START, *self._parts, *ending])

    def _collect(self, data: bytes) -> memoryview:
        """Keep what is needed up to the last scan's pixels, and give the rest of the file."""
        view, end = memoryview(data), len(_START)
        for _ in range(_MOST_SEGMENTS):
            found = _SEGMENT.search(data, end)
            if not found or (marker := found[0][1]) in _BORDERS:
                raise ValueError("it ends before the picture does")
            start, content = found.span()
            end = start + 2 + data[start + 2] * 256 + data[start + 3]
            if marker in _OF_PIXELS or _COLOUR_SPACE.match(data, content, end):
                self._parts.append(view[start:end])
            if marker in _FRAMES:
                self._read_frame(marker, data[content:end])
            elif marker == _EXIF and data.startswith(b"Exif\0", content):
                self._exif = self._exif or data[content + 6 : end]
            elif marker == _SCAN:
                self._count_scan(data[content:end])
                if self._missing <= 0:
                    return view[end:]
                self._parts.append(_scan_in(view[end:]))
        raise too_many("segments", _MOST_SEGMENTS)

    def _read_frame(self, marker: int, content: bytes) -> None:
        if self._frame:
            raise ValueError("it states its size twice")
        height, width, channels = struct.unpack_from(">xHHB", content)
        self._frame, self.size = marker, (width, height)
        self._missing = channels * _COEFFICIENTS

    def _count_scan(self, content: bytes) -> None:
        if not self._frame:
            raise ValueError("it does not state its size")
        self._scans += 1
        if self._scans > _MOST_SCANS:
            raise too_many("scans", _MOST_SCANS)
        channels, (first, last, bits) = content[0], content[-3:]
        if self._frame not in _PROGRESSIVE:
            self._missing -= channels * _COEFFICIENTS
        elif bits & 0x0F == 0:
            self._missing -= channels * (last - first + 1)


def _leniently(file: bytes, reduction: int) -> Pixels:
    image = JpegImageFile(io.BytesIO(file))
    image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
    return rgb_pixels(image)


def _scan_in(rest: memoryview) -> memoryview:
    found = _MARKER.search(rest)
    return rest[: found.start()] if found else rest


def _is_filler(row: Pixels) -> bool:
    return row.item(-1) == 128 and bool((row == 128).all())
