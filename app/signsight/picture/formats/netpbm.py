"""Read the Netpbm formats: PPM, PGM and PBM.

Pillow parses the header and plain 8-bit binary data. It would parse text files and other bit depths
one sample at a time in Python, so NumPy parses those.
"""

import re

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ImageFile import ImageFile
from PIL.PpmImagePlugin import PpmImageFile

from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import MeteredFile, PillowReader
from signsight.primitives.arrays import Pixels

_COMMENT = re.compile(rb"#[^\r\n]*")
_WHITE_SPACE = b" \t\n\v\f\r"


class Netpbm(PillowReader):
    """Reads binary and text PPM, PGM and PBM files of any bit depth."""

    # The peak memory of decoding, in bytes per pixel. It includes a float32 copy.
    bytes_per_pixel = 20

    def decode(self, reduction: int) -> Pixels:
        """Decode the picture to 8-bit RGB at full size."""
        image = self._image()
        codec, _, start, arguments = image.tile[0]
        if codec == "raw":
            return rgb_pixels(image)
        if image.mode == "1":
            digits = _COMMENT.sub(b"", self._data[start:]).translate(None, _WHITE_SPACE)
            samples, white = np.frombuffer(digits, np.uint8) == ord("0"), 1
            return _to_rgb(samples, white, image)
        white = int(arguments[-1])  # type: ignore[index]
        samples = _parse_samples(self._data[start:], white, codec == "ppm_plain")
        return _to_rgb(samples, white, image)

    def _open(self) -> ImageFile:
        return PpmImageFile(MeteredFile(self._data))


def _parse_samples(raster: bytes, white: int, is_text: bool) -> NDArray[np.generic]:
    """Parse text or binary pixel data into a flat array. `white` is the header's maximum value."""
    if is_text:
        return np.fromstring(_COMMENT.sub(b"", raster), np.uint16, sep=" ")
    kind = np.dtype(">u2" if white > 255 else "u1")
    return np.frombuffer(raster, kind, len(raster) // kind.itemsize)


def _to_rgb(samples: NDArray[np.generic], white: int, header: Image.Image) -> Pixels:
    """Scale a flat array of samples from 0..`white` to 8-bit RGB of the size in the header."""
    shape = (header.height, header.width, len(header.getbands()))
    count = header.height * header.width * shape[2]
    if len(samples) < count:
        raise ValueError("it ends before the picture does")
    levels = samples[:count].reshape(shape).astype(np.float32)
    levels *= 255 / white
    levels.round(out=levels).clip(0, 255, out=levels)
    return np.broadcast_to(levels, (*shape[:2], 3)).astype(np.uint8, order="C")
