"""JPEG, rebuilt from the segments that hold the picture and given a proper end.

So damaged metadata, a missing end marker and whatever a phone appends do no harm.
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from PIL.JpegImagePlugin import JpegImageFile

from signsight.arrays import Pixels
from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import Reader, too_many
from signsight.picture.orientation import read_orientation

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # Those others belong to a scan.
_EXIF, _SCAN = 0xE1, 0xDA
_SEQUENTIAL, _PROGRESSIVE, _LOSSLESS = (0xC0, 0xC1, 0xC9), (0xC2, 0xCA), (0xC3,)
_FRAMES = _SEQUENTIAL + _PROGRESSIVE + _LOSSLESS
_TABLES = (0xC4, 0xCC, 0xDB, 0xDD)
_OF_PIXELS = (*_FRAMES, *_TABLES, _SCAN)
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
        self.orientation = read_orientation(self._exif)
        self.reduces = self._frame not in _LOSSLESS
        self.streams = self._frame in _SEQUENTIAL and self._scans == 1

    def decode(self, reduction: int) -> Pixels:
        pixels = rgb_pixels(self._image(reduction))
        # libjpeg fills what is lost with gray. With no end marker, it fails if that was the cause.
        if self.streams and _is_filler(pixels[int(len(pixels) * (1 - _MOST_LOST))]):
            self._load(reduction, _scan_in(self._rest), _LOOKAHEAD)
        return pixels

    def _image(self, reduction: int) -> JpegImageFile:
        if self.streams:  # Most end properly, and it takes time to find the end of a photo's scan.
            with suppress(OSError):
                return self._load(reduction, self._rest)
        return self._load(reduction, _scan_in(self._rest), _END)

    def _load(self, reduction: int, *ending: bytes | memoryview) -> JpegImageFile:
        image = JpegImageFile(io.BytesIO(b"".join([_START, *self._parts, *ending])))
        if reduction > 1:
            image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
        image.load()
        return image

    def _collect(self, data: bytes) -> memoryview:
        """Keep what is needed up to the last scan's pixels, and give the rest of the file."""
        view = memoryview(data)
        for marker, start, end in _segments(data):
            content = data[start + 4 : end]
            if marker in _OF_PIXELS or _COLOUR_SPACE.match(content):
                self._parts.append(view[start:end])
            if marker in _FRAMES:
                self._read_frame(marker, content)
            elif marker == _EXIF and content.startswith(b"Exif\0"):
                self._exif = self._exif or content[6:]
            elif marker == _SCAN:
                self._count_scan(content)
                if self._missing <= 0:
                    return view[end:]
                self._parts.append(_scan_in(view[end:]))
        raise ValueError("it ends before the picture does")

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


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's marker, start and end. A scan's pixels follow its segment."""
    end = len(_START)
    for _ in range(_MOST_SEGMENTS):
        found = _MARKER.search(data, end)
        if not found or found[0] in (_START, _END):
            return
        start = found.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield data[start + 1], start, end
    raise too_many("segments", _MOST_SEGMENTS)


def _scan_in(rest: memoryview) -> memoryview:
    found = _MARKER.search(rest)
    return rest[: found.start()] if found else rest


def _is_filler(row: Pixels) -> bool:
    return row.item(-1) == 128 and bool((row == 128).all())
