"""HEIC, through pillow-heif. It is optional, and is never registered with the host's Pillow."""

import io
from typing import Any

import numpy as np

from signsight.errors import UnsupportedFormatError
from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import Reader
from signsight.primitives.arrays import Pixels

# Bytes per pixel of an 8-bit 4:2:0 picture. Phones write small tiles, which need no large buffer.
_TILED, _UNTILED = 5.3, 8
_SMALL_TILE = 1024**2
_CHROMA_FACTORS = {420: 1, 422: 1.5}
_FULL_CHROMA_FACTOR = 2
_FOR_ALPHA = 8


class Heic(Reader):
    """libheif turns the picture as the container says, and EXIF does not count."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        header = self._open()
        self.size = header.size
        tiles = header.info.get("tiling")
        is_tiled = tiles and tiles["tile_width"] * tiles["tile_height"] <= _SMALL_TILE
        chroma = _CHROMA_FACTORS.get(header.info.get("chroma"), _FULL_CHROMA_FACTOR)
        depth = 2 if header.info["bit_depth"] > 8 else 1
        alpha = _FOR_ALPHA if header.has_alpha else 0
        self.bytes_per_pixel = (_TILED if is_tiled else _UNTILED) * chroma * depth + alpha

    def decode(self, reduction: int) -> Pixels:
        image = self._open()
        return np.asarray(image) if image.mode == "RGB" else rgb_pixels(image.to_pillow())

    def _open(self) -> Any:
        try:
            import pillow_heif
        except ImportError:
            raise UnsupportedFormatError(
                "HEIC is not read here, since pillow-heif is not installed. Send a JPEG."
            ) from None
        return pillow_heif.open_heif(io.BytesIO(self._data))
