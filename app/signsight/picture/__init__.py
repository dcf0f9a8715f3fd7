"""From a file or an array to upright RGB pixels."""

from signsight.picture.limits import PixelLimits
from signsight.picture.picture import Picture

__all__ = ["Picture", "PixelLimits"]
