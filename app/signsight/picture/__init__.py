"""From a file or an array to upright RGB pixels."""

from signsight.picture.picture import Picture, PixelLimits

__all__ = ["Picture", "PixelLimits"]
