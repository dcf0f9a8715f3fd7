"""Cut each detected sign out of its frame as a small JPEG.

The frames are not kept after the scan, so OCR and the review page work from these crops.
"""

import io
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from PIL import Image

from signsight.picture import Picture
from signsight.primitives.box import Box

# A sign's bounding box is enlarged by this factor for its stored crop, to keep some background.
_MARGIN_FACTOR = 1.3
# The stored crop of a detected sign is downscaled to at most this many pixels along its shorter
# side. OCR of a supplementary plate's small print needs about a third of that.
_MAX_SHORT_SIDE = 192
# The stored crop of a detected sign has at most this many pixels along its longer side, which
# bounds the size of the file.
_MAX_LONG_SIDE = 640
# The JPEG quality, out of 100, of a detected sign's stored crop. It is high because the crop is
# classified again and read by OCR.
_JPEG_QUALITY = 92


class Crop(NamedTuple):
    """A JPEG of one sign with its supplementary plates."""

    region: Box  # The part of the frame that the JPEG shows, in the frame's pixels.
    jpeg: bytes

    @classmethod
    def of(cls, picture: Picture, boxes: Sequence[Box]) -> "Crop":
        """Cut out the region that encloses the boxes of a sign and its plates, with a margin."""
        region = reduce(Box.union, (box.grown(_MARGIN_FACTOR) for box in boxes)).rounded()
        image = Image.fromarray(picture.crop(region, _MAX_SHORT_SIDE))
        long_side = min(_MAX_SHORT_SIDE * max(image.size) / min(image.size), _MAX_LONG_SIDE)
        image.thumbnail((long_side, long_side))
        file = io.BytesIO()
        image.save(file, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
        return cls(region, file.getvalue())
