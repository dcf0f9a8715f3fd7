"""The two kinds of array that pass through the pipeline."""

from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]  # (height, width, channels)
Floats: TypeAlias = NDArray[np.float32]


def as_pixels(array: cv2.typing.MatLike) -> Pixels:
    """OpenCV keeps an array's type, but its annotations forget it."""
    return cast(Pixels, array)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinks = pixels.shape[0] > height or pixels.shape[1] > width
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return as_pixels(cv2.resize(pixels, (width, height), interpolation=method))
