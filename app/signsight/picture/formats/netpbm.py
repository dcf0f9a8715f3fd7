"""PPM and its kin. Pillow reads text, and any depth but 8 bits, one number at a time."""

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
    bytes_per_pixel = 20

    def decode(self, reduction: int) -> Pixels:
        image = self._image()
        codec, _, start, arguments = image.tile[0]
        if codec == "raw":
            return rgb_pixels(image)
        if image.mode == "1":
            digits = _COMMENT.sub(b"", self._data[start:]).translate(None, _WHITE_SPACE)
            numbers, white = np.frombuffer(digits, np.uint8) == ord("0"), 1
            return _scaled(numbers, white, image)
        white = int(arguments[-1])  # type: ignore[index]
        return _scaled(_numbers(self._data[start:], white, codec == "ppm_plain"), white, image)

    def _open(self) -> ImageFile:
        return PpmImageFile(MeteredFile(self._data))


def _numbers(raster: bytes, white: int, is_text: bool) -> NDArray[np.generic]:
    if is_text:
        return np.fromstring(_COMMENT.sub(b"", raster), np.uint16, sep=" ")
    kind = np.dtype(">u2" if white > 255 else "u1")
    return np.frombuffer(raster, kind, len(raster) // kind.itemsize)


def _scaled(numbers: NDArray[np.generic], white: int, header: Image.Image) -> Pixels:
    shape = (header.height, header.width, len(header.getbands()))
    count = header.height * header.width * shape[2]
    if len(numbers) < count:
        raise ValueError("it ends before the picture does")
    levels = numbers[:count].reshape(shape).astype(np.float32)
    levels *= 255 / white
    levels.round(out=levels).clip(0, 255, out=levels)
    return np.broadcast_to(levels, (*shape[:2], 3)).astype(np.uint8, order="C")
