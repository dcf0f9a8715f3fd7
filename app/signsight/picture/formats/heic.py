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

# Peak memory in bytes per pixel for decoding a tiled 8-bit 4:2:0 HEIC picture, which is what phones
# write.
_TILED_BYTES_PER_PIXEL = 5.3
# Peak memory in bytes per pixel for decoding an untiled 8-bit 4:2:0 HEIC picture, which needs a
# full-size buffer.
_UNTILED_BYTES_PER_PIXEL = 8
# A HEIC tile of more pixels than this needs a large buffer, so the decoding memory of its picture
# is estimated as if it were untiled.
_MAX_SMALL_TILE_PIXELS = 1024**2
# The factor on a HEIC picture's estimated decoding memory for 4:2:0 and 4:2:2 chroma subsampling.
_CHROMA_MEMORY_FACTORS = {420: 1, 422: 1.5}
# The factor on a HEIC picture's estimated decoding memory if its chroma is 4:4:4, not 4:2:0.
_FULL_CHROMA_MEMORY_FACTOR = 2
# Additional memory in bytes per pixel for compositing a HEIC picture's alpha channel on white.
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
