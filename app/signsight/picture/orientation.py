"""Read a picture's EXIF orientation, and rotate or mirror its pixels to be upright.

An orientation in the XMP metadata is ignored, as web browsers ignore it.
"""

import struct

import cv2

from signsight.primitives.arrays import Pixels, as_pixels

_ORIENTATION_TAG = 0x0112  # The number of the Orientation tag in EXIF.
_ENTRY_BYTES = 12  # The length in bytes of one tag's entry in an EXIF directory.
# EXIF's type code for a 16-bit integer, which the orientation should be. Some programs use 32 bits.
_SHORT_TYPE = 3
# This maps an EXIF orientation to the `cv2.flip` code that is applied after any transposition.
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}


def read_orientation(exif: bytes) -> int:
    """Return the orientation (1 to 8) in raw EXIF data, or 1 (upright) if it has none.

    The tag is parsed here because Pillow warns or gives up if any other tag is damaged.
    """
    # Some files repeat the prefix.
    exif = exif.removeprefix(b"Exif\0\0").removeprefix(b"Exif\0\0")
    order = "<" if exif.startswith(b"II") else ">"
    try:
        (directory,) = struct.unpack_from(f"{order}I", exif, 4)
        (count,) = struct.unpack_from(f"{order}H", exif, directory)
        for entry in range(directory + 2, directory + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES):
            tag, kind = struct.unpack_from(f"{order}HH", exif, entry)
            if tag == _ORIENTATION_TAG:
                layout = order + ("H" if kind == _SHORT_TYPE else "I")
                (value,) = struct.unpack_from(layout, exif, entry + 8)
                return int(value) if 1 <= value <= 8 else 1
    except struct.error:  # The EXIF is missing or truncated, so the picture counts as upright.
        pass
    return 1


def is_sideways(orientation: int) -> bool:
    """Tell whether an EXIF orientation swaps the width and the height."""
    return orientation >= 5


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Rotate and mirror stored pixels as their EXIF orientation (1 to 8) prescribes."""
    if is_sideways(orientation):
        pixels = as_pixels(cv2.transpose(pixels))
    if orientation in _FLIP_CODES:
        pixels = as_pixels(cv2.flip(pixels, _FLIP_CODES[orientation]))
    return pixels
