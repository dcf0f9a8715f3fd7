"""Read JPEG files with libjpeg-turbo, at full or reduced scale.

The file is first rebuilt from only the segments that decoding needs. Damaged metadata, a missing
end marker and data that a phone appends therefore do not make decoding fail.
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

_START_OF_IMAGE = b"\xff\xd8"
_END_OF_IMAGE = b"\xff\xd9"
# Matches a marker that starts a segment. Stuffed bytes (FF 00), restart markers and fill bytes
# occur inside the compressed data, so the pattern excludes them.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
_SEGMENT_HEADER = re.compile(_MARKER.pattern + b"..", re.DOTALL)  # A marker and a 2-byte length.
_IMAGE_BOUNDARY_MARKERS = (_START_OF_IMAGE[1], _END_OF_IMAGE[1])
_EXIF_MARKER = 0xE1  # JPEG's APP1 marker, whose segment holds the EXIF data.
_SCAN_MARKER = 0xDA  # JPEG's start-of-scan marker, after whose header the compressed data begins.
_SEQUENTIAL_MARKERS = (0xC0, 0xC1, 0xC9)  # The start-of-frame markers of sequential JPEG.
_PROGRESSIVE_MARKERS = (0xC2, 0xCA)  # The start-of-frame markers of progressive JPEG.
_LOSSLESS_MARKERS = (0xC3,)  # The start-of-frame marker of lossless JPEG.
_FRAME_MARKERS = _SEQUENTIAL_MARKERS + _PROGRESSIVE_MARKERS + _LOSSLESS_MARKERS
# The JPEG markers of the Huffman, arithmetic and quantization tables, and of the restart interval.
# Decoding needs these segments, so they are kept when a file is rebuilt.
_TABLE_MARKERS = (0xC4, 0xCC, 0xDB, 0xDD)
_NEEDED_MARKERS = {*_FRAME_MARKERS, *_TABLE_MARKERS, _SCAN_MARKER}
# Matches the JFIF and Adobe segments, which the decoder needs because they name the colour space.
_COLOUR_SPACE = re.compile(rb"(JFIF\0|Adobe).{7}", re.DOTALL)
_COEFFICIENTS_PER_BLOCK = 64  # JPEG stores each block of 8 x 8 pixels as 64 DCT coefficients.

# A JPEG with more scans is refused, since each scan costs a pass over the whole picture.
# Ordinary encoders write up to about 20.
_MAX_SCANS = 50
# A JPEG with more segments is refused, to bound the parsing time. This allows 100 MiB of metadata.
_MAX_SEGMENTS = 2000
# A truncated JPEG is refused if more than this fraction of its rows is missing.
_MAX_MISSING_ROW_FRACTION = 0.1
# Zero bytes that are appended to a JPEG scan without an end marker, since libjpeg reads a few bytes
# past the last pixel.
_LOOKAHEAD_PADDING = bytes(16)
# libjpeg paints the missing rows of a truncated JPEG in this 8-bit gray level, by which they are
# detected.
_FILLER_LEVEL = 128


class Jpeg(Reader):
    """Reads a JPEG with simplejpeg, and falls back on Pillow if the file is damaged."""

    def __init__(self, data: bytes) -> None:
        self._segments: list[memoryview] = []
        self._exif = b""
        self._frame_marker = self._scans = 0
        # This counts the DCT coefficients, over all channels, that no scan has completed yet.
        self._missing_coefficients = 0
        self._last_scan_onward = self._collect_segments(data)
        if self._exif:
            self.orientation = read_orientation(self._exif)
        self.can_reduce = self._frame_marker not in _LOSSLESS_MARKERS
        self.is_streaming = self._frame_marker in _SEQUENTIAL_MARKERS and self._scans == 1

    def decode(self, reduction: int) -> Pixels:
        """Decode to RGB at 1/`reduction` of the stored size, by libjpeg's DCT scaling."""
        width, height = (math.ceil(side / reduction) for side in self.size)
        # Searching for the end of the scan is slow. A single-scan file skips that search, because
        # the decoder stops after the last pixel by itself.
        rest = self._last_scan_onward
        ending = [rest] if self.is_streaming else [_scan_data(rest), _END_OF_IMAGE]
        try:
            file = self._rebuilt_file(*ending)
            return as_pixels(decode_jpeg(file, min_width=width, min_height=height, min_factor=2))
        except ValueError:
            return self._decode_damaged(reduction)

    def _decode_damaged(self, reduction: int) -> Pixels:
        """Decode a file that simplejpeg rejected, unless too much of it is missing.

        Pillow is slower, but it continues past corrupt data and supports rare chroma subsamplings.
        """
        scan = _scan_data(self._last_scan_onward)
        pixels = _decode_with_pillow(self._rebuilt_file(scan, _END_OF_IMAGE), reduction)
        # libjpeg paints missing rows gray. If a row near the bottom is all gray, decode again
        # without the end marker: that raises for a truncated file, but not for a gray picture.
        last_required_row = int(len(pixels) * (1 - _MAX_MISSING_ROW_FRACTION))
        if self.is_streaming and _is_filler(pixels[last_required_row]):
            return _decode_with_pillow(self._rebuilt_file(scan, _LOOKAHEAD_PADDING), reduction)
        return pixels

    def _rebuilt_file(self, *ending: bytes | memoryview) -> bytes:
        """Join the start marker, the kept segments and `ending` into a JPEG file."""
        return b"".join([_START_OF_IMAGE, *self._segments, *ending])

    def _collect_segments(self, data: bytes) -> memoryview:
        """Walk the file's segments, and keep the EXIF data and all that decoding needs.

        Returns:
            The rest of the file, starting at the compressed data of the last scan.
        """
        view, end = memoryview(data), len(_START_OF_IMAGE)
        for _ in range(_MAX_SEGMENTS):
            found = _SEGMENT_HEADER.search(data, end)
            if not found or (marker := found[0][1]) in _IMAGE_BOUNDARY_MARKERS:
                raise ValueError("it ends before the picture does")
            start, content = found.span()
            end = start + 2 + data[start + 2] * 256 + data[start + 3]
            if marker in _NEEDED_MARKERS or _COLOUR_SPACE.match(data, content, end):
                self._segments.append(view[start:end])
            if marker in _FRAME_MARKERS:
                self._read_frame(marker, data[content:end])
            elif marker == _EXIF_MARKER and data.startswith(b"Exif\0", content):
                self._exif = self._exif or data[content + 6 : end]
            elif marker == _SCAN_MARKER:
                self._count_scan(data[content:end])
                if self._missing_coefficients <= 0:
                    return view[end:]
                self._segments.append(_scan_data(view[end:]))
        raise too_many("segments", _MAX_SEGMENTS)

    def _read_frame(self, marker: int, content: bytes) -> None:
        """Read the coding process, size and channel count from a start-of-frame segment."""
        if self._frame_marker:
            raise ValueError("it states its size twice")
        height, width, channels = struct.unpack_from(">xHHB", content)
        self._frame_marker, self.size = marker, (width, height)
        self._missing_coefficients = channels * _COEFFICIENTS_PER_BLOCK

    def _count_scan(self, content: bytes) -> None:
        """Count a scan from its header, and subtract the DCT coefficients that it completes."""
        if not self._frame_marker:
            raise ValueError("it does not state its size")
        self._scans += 1
        if self._scans > _MAX_SCANS:
            raise too_many("scans", _MAX_SCANS)
        channels, (first, last, bits) = content[0], content[-3:]
        if self._frame_marker not in _PROGRESSIVE_MARKERS:
            self._missing_coefficients -= channels * _COEFFICIENTS_PER_BLOCK
        elif bits & 0x0F == 0:  # The scan carries the lowest bit of its coefficients.
            self._missing_coefficients -= channels * (last - first + 1)


def _decode_with_pillow(file: bytes, reduction: int) -> Pixels:
    """Decode a JPEG to RGB at 1/`reduction` of its size with Pillow, which tolerates damage."""
    image = JpegImageFile(io.BytesIO(file))
    image.draft(None, (max(image.width // reduction, 1), max(image.height // reduction, 1)))
    return rgb_pixels(image)


def _scan_data(rest: memoryview) -> memoryview:
    """Return a scan's compressed data: the bytes of `rest` up to the next marker."""
    found = _MARKER.search(rest)
    return rest[: found.start()] if found else rest


def _is_filler(row: Pixels) -> bool:
    """Tell whether a row has only the gray with which libjpeg paints missing data."""
    return row.item(-1) == _FILLER_LEVEL and bool((row == _FILLER_LEVEL).all())
