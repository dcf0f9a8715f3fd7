"""Turn a picture as its EXIF tag says. Like browsers, we ignore what XMP says."""

import struct

import cv2

from signsight.primitives.arrays import Pixels, as_pixels

_TAG = 0x0112
_ENTRY_SIZE = 12
_SHORT = 3  # The tag's proper type. Some programs write a long.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # In OpenCV's codes, after any transposing.


def read_orientation(exif: bytes) -> int:
    """From 1, which is upright, to 8. Pillow would warn of damage in any other tag, or give up."""
    exif = exif.removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0")  # Some files have it twice.
    order = "<" if exif.startswith(b"II") else ">"
    try:
        (directory,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, directory)
        for entry in range(directory + 2, directory + 2 + count * _ENTRY_SIZE, _ENTRY_SIZE):
            tag, kind = struct.unpack_from(f"{order}HH", exif, entry)
            if tag == _TAG:
                layout = order + ("H" if kind == _SHORT else "I")
                (value,) = struct.unpack_from(layout, exif, entry + 8)
                return int(value) if 1 <= value <= 8 else 1
    except struct.error:  # No EXIF, or it is cut off. The pixels are still good.
        pass
    return 1


def is_sideways(orientation: int) -> bool:
    return orientation >= 5


def upright(pixels: Pixels, orientation: int) -> Pixels:
    if is_sideways(orientation):
        pixels = as_pixels(cv2.transpose(pixels))
    if orientation in _FLIPS:
        pixels = as_pixels(cv2.flip(pixels, _FLIPS[orientation]))
    return pixels
