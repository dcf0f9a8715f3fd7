"""Read AVIF, WebP, GIF and BMP files, which need little more than Pillow's own plugins."""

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
    """Reads the first frame of an AVIF file."""

    plugin = AvifImageFile
    bytes_per_pixel = 21  # The peak memory of decoding an AVIF file, in bytes per pixel.


class WebP(PillowReader):
    """Reads the first frame of a WebP file."""

    plugin = WebPImageFile
    bytes_per_pixel = 18  # The peak memory of decoding a WebP file, in bytes per pixel.


class Gif(PillowReader):
    """Reads the first frame of a GIF file, and refuses a file of too many blocks."""

    def _open(self) -> ImageFile:
        return GifImageFile(MeteredFile(self._data))


class Bmp(PillowReader):
    """Reads uncompressed and run-length encoded BMP files."""

    plugin = BmpImageFile

    def decode(self, reduction: int) -> Pixels:
        """Decode the picture to RGB at full size."""
        image = self._image()
        if image.tile[0].codec_name == "raw":
            return rgb_pixels(image)
        # OpenCV decodes run-length encoded files, since Pillow takes seconds to do so in Python.
        pixels = cv2.imdecode(np.frombuffer(self._data, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            raise ValueError("its run lengths do not add up")
        return as_pixels(pixels)
