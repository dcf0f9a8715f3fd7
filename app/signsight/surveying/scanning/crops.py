"""The piece of a picture that is kept of a sign: enough to read it, and little else."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from signsight.picture import Picture
from signsight.primitives.box import Box

_MARGIN = 1.3
_DETAIL = 192  # Pixels along the shorter side. Small print on a plate needs about a third.
_LONGEST_SIDE = 640


class Crop(NamedTuple):
    region: Box  # Of the picture.
    jpeg: bytes

    @classmethod
    def of(cls, picture: Picture, boxes: Sequence[Box]) -> "Crop":
        """Round a sign and its plates."""
        grown = [box.grown(_MARGIN) for box in boxes]
        left, top = min(box.x for box in grown), min(box.y for box in grown)
        right, bottom = max(box.right for box in grown), max(box.bottom for box in grown)
        region = Box(left, top, right - left, bottom - top).rounded()
        image = Image.fromarray(picture.crop(region, _DETAIL))
        side = min(_DETAIL * max(image.size) / min(image.size), _LONGEST_SIDE)
        image.thumbnail((side, side))
        file = io.BytesIO()
        image.save(file, "JPEG", quality=92, subsampling=0)
        return cls(region, file.getvalue())
