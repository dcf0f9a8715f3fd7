"""Image and video input: from a file or an array to upright RGB pixels.

`Picture` is the entry point for still images, and `video.Video` for videos.
"""

from signsight.picture.limits import PixelLimits
from signsight.picture.picture import Picture

__all__ = ["Picture", "PixelLimits"]
