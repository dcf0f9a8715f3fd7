"""Read HEIC files with the optional package pillow-heif.

The package is called directly and never registered as a Pillow plugin, so that the program which
imports SignSight sees no change in Pillow.
"""

import io
from typing import Any

import numpy as np

from signsight.errors import UnsupportedFormatError
from signsight.picture.colours import rgb_pixels
from signsight.picture.formats.reader import Reader
from signsight.primitives.arrays import Pixels

# Peak decoding memory per pixel of a tiled 8-bit 4:2:0 picture, which is what phones write.
_TILED_BYTES_PER_PIXEL = 5.3
# Peak decoding memory per pixel of an untiled 8-bit 4:2:0 picture, which needs a full-size buffer.
_UNTILED_BYTES_PER_PIXEL = 8
# Tiles of more pixels than this need a large buffer, so their picture is budgeted as untiled.
_MAX_SMALL_TILE_PIXELS = 1024**2
# Decoding memory relative to 4:2:0, by chroma subsampling.
_CHROMA_MEMORY_FACTORS = {420: 1, 422: 1.5}
# Decoding memory relative to 4:2:0 for a picture without chroma subsampling (4:4:4).
_FULL_CHROMA_MEMORY_FACTOR = 2
# Additional decoding memory per pixel for compositing an alpha channel on white.
_ALPHA_BYTES_PER_PIXEL = 8


class Heic(Reader):
    """Reads HEIC. libheif applies the container's rotation, so the EXIF orientation is ignored."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        header = self._open()
        self.size = header.size
        tiles = header.info.get("tiling")
        is_tiled = tiles and tiles["tile_width"] * tiles["tile_height"] <= _MAX_SMALL_TILE_PIXELS
        chroma = _CHROMA_MEMORY_FACTORS.get(header.info.get("chroma"), _FULL_CHROMA_MEMORY_FACTOR)
        depth = 2 if header.info["bit_depth"] > 8 else 1
        alpha = _ALPHA_BYTES_PER_PIXEL if header.has_alpha else 0
        base = _TILED_BYTES_PER_PIXEL if is_tiled else _UNTILED_BYTES_PER_PIXEL
        self.bytes_per_pixel = base * chroma * depth + alpha

    def decode(self, reduction: int) -> Pixels:
        """Decode the primary image to RGB at full size."""
        image = self._open()
        return np.asarray(image) if image.mode == "RGB" else rgb_pixels(image.to_pillow())

    def _open(self) -> Any:
        """Parse the header with pillow-heif, or refuse the file if that package is missing."""
        try:
            import pillow_heif
        except ImportError:
            raise UnsupportedFormatError(
                "HEIC is not read here, since pillow-heif is not installed. Send a JPEG."
            ) from None
        return pillow_heif.open_heif(io.BytesIO(self._data))
