"""Pictures so small that the work around decoding costs more than decoding."""

import struct
import zlib

import cv2
import numpy as np

from signsight.arrays import Pixels
from signsight.errors import InputError
from signsight.picture.picture import Picture, PixelLimits

TINY_BYTES, _TINY_SIDE = 64 * 1024, 160

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"
_8_BIT_RGB = b"\x08\x02\0\0\0"


def tiny_pixels(data: bytes, limits: PixelLimits) -> Pixels | None:
    """All pixels of a tiny picture. None for a larger one, and for one that would be refused."""
    if _is_bare_png(data, limits):
        # With no metadata to honour, OpenCV gives the same pixels in half of Pillow's time.
        return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    try:
        picture = Picture(data, limits)
        if picture.pixel_count > _TINY_SIDE**2 or max(picture.bounds) > 2 * _TINY_SIDE:
            return None
        return picture.crop(picture.bounds, detail=2 * _TINY_SIDE)
    except InputError:
        return None


def _is_bare_png(data: bytes, limits: PixelLimits) -> bool:
    """Whether it is tiny, 8-bit RGB, and nothing but intact chunks of pixels."""
    if not (data.startswith(_PNG_START) and data.startswith(_8_BIT_RGB, 24)):
        return False
    width, height = struct.unpack_from(">II", data, 16)
    if max(width, height) > _TINY_SIDE or not 0 < width * height <= limits.max_pixels:
        return False
    position = 8
    while data[position + 4 : position + 8] == (b"IHDR" if position == 8 else b"IDAT"):
        end = position + 8 + int.from_bytes(data[position : position + 4])
        if zlib.crc32(data[position + 4 : end]).to_bytes(4) != data[end : end + 4]:
            return False
        position = end + 4
    return data[position:] == b"\0\0\0\0IEND\xaeB`\x82"
