"""The formats that Pillow reads with little help."""

import cv2
import numpy as np
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.WebPImagePlugin import WebPImageFile

from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import MeteredFile, PillowReader
from signsight.primitives.arrays import Pixels, as_pixels


class Avif(PillowReader):
    plugin = AvifImageFile
    bytes_per_pixel = 21


class WebP(PillowReader):
    plugin = WebPImageFile
    bytes_per_pixel = 18


class Gif(PillowReader):
    def _open(self) -> ImageFile:
        return GifImageFile(MeteredFile(self._data))


class Bmp(PillowReader):
    plugin = BmpImageFile

    def decode(self, reduction: int) -> Pixels:
        image = self._image()
        if image.tile[0].codec_name == "raw":
            return rgb_pixels(image)
        # Pillow expands run lengths in Python, which takes seconds.
        pixels = cv2.imdecode(np.frombuffer(self._data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            raise ValueError("its run lengths do not add up")
        return as_pixels(pixels)
