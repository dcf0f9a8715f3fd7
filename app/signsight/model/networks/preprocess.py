"""Turn a crop into the classifier's input: resize it, convert its colours and equalize it.

Training imports this module, so the network is served the same pixels as it was trained on.
"""

from collections.abc import Sequence
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from signsight.primitives.arrays import Floats, Pixels, as_pixels, resize
from signsight.primitives.box import Box

# The classifier's input is standardized to this standard deviation in gray levels, around a mean of
# 128. Its values then fit in a byte.
_TARGET_DEVIATION = 48
# When the classifier's input is standardized, its standard deviation counts as at least this many
# gray levels, so that the noise of a flat crop is not amplified further.
_MIN_DEVIATION = 4


class Preprocessing(BaseModel):
    """How a crop becomes the network's input. It is stored with the weights in model.json."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    size: int = Field(default=32, ge=8, le=128)
    color: Literal["gray", "mean", "rgb"] = "gray"
    equalize: Literal["none", "global", "clahe", "standardize"] = "clahe"
    range: tuple[float, float] = Field(default=(-1.0, 1.0), description="What 0 and 255 become.")
    keep_aspect: bool = Field(default=False, description="Widen a crop, rather than stretch it.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.color == "rgb" and self.equalize in ("global", "clahe"):
            raise ValueError('color = "rgb" needs equalize = "none" or "standardize"')
        if not self.range[0] < self.range[1]:
            raise ValueError("range must rise, as in [0, 1]")
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        """The height, width and number of channels of the network's input."""
        return self.size, self.size, 3 if self.color == "rgb" else 1

    def frame(self, box: Box) -> Box:
        """Return the part of a picture to cut out for `box`: a square if the aspect is kept."""
        side = max(box.width, box.height)
        return Box.around(*box.centre, side, side) if self.keep_aspect else box

    def view(self, rgb: Pixels) -> Pixels:
        """Return the picture that the network sees for an RGB crop, still as uint8."""
        pixels, side = self._channels(rgb), self.size  # One channel resizes twice as fast as three.
        small = _squared(pixels, side) if self.keep_aspect else resize(pixels, side, side)
        return self._equalized(small).reshape(self.shape)

    def batch(self, views: Sequence[Pixels] | Pixels) -> Floats:
        """Stack preprocessed uint8 crops into a float32 batch, with values scaled to `range`."""
        low, high = self.range
        inputs = np.array(views, dtype=np.float32)
        inputs *= (high - low) / 255
        inputs += low
        return inputs

    def _channels(self, rgb: Pixels) -> Pixels:
        if self.color == "mean":
            return as_pixels(cv2.transform(rgb, np.full((1, 3), 1 / 3)))
        return rgb if self.color == "rgb" else as_pixels(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))

    def _equalized(self, pixels: Pixels) -> Pixels:
        if self.equalize == "global":
            return as_pixels(cv2.equalizeHist(pixels))
        if self.equalize == "clahe":
            # CLAHE limits its gain, so a dark picture stays dark unless it is stretched first.
            stretched = cv2.normalize(pixels, pixels, 0, 255, cv2.NORM_MINMAX)
            return as_pixels(cv2.createCLAHE(4.0, (2, 2)).apply(stretched))
        return _standardized(pixels) if self.equalize == "standardize" else pixels


def _squared(pixels: Pixels, side: int) -> Pixels:
    """Letterbox a picture into a square, and fill the margins by repeating its edges."""
    scale = side / max(pixels.shape[:2])
    height, width = (max(round(length * scale), 1) for length in pixels.shape[:2])
    above, before = (side - height) // 2, (side - width) // 2
    margins = above, side - height - above, before, side - width - before
    fitted = resize(pixels, width, height)
    return as_pixels(cv2.copyMakeBorder(fitted, *margins, cv2.BORDER_REPLICATE))


def _standardized(pixels: Pixels) -> Pixels:
    """Standardize with one mean and deviation for all channels, which preserves the hues."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(pixels.reshape(len(pixels), -1)))
    gain = _TARGET_DEVIATION / max(deviation, _MIN_DEVIATION)
    return as_pixels(cv2.addWeighted(pixels, gain, pixels, 0, 128 - mean * gain))
