"""The array types of the pipeline, and small operations on images, logits and boxes.

`softmax`, `sigmoid` and `logit` are written out here, because importing `scipy.special` would slow
down `import signsight` and the start of the server.
"""

from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from signsight.primitives.box import Box

Pixels: TypeAlias = NDArray[np.uint8]  # An image of shape (height, width, channels).
Floats: TypeAlias = NDArray[np.float32]

# `logit` clips probabilities to this distance from 0 and 1. That keeps its result finite, and a
# network's confidence is not meaningful beyond such odds.
_MIN_PROBABILITY = 1e-4
# `standardized` divides by no less than this many gray levels, so that the noise of a flat image is
# not amplified.
_MIN_DEVIATION = 6


def as_pixels(array: cv2.typing.MatLike) -> Pixels:
    """Mark OpenCV's result as 8-bit pixels for mypy, since its annotations lose the dtype."""
    return cast(Pixels, array)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize an image, by area averaging if it shrinks and by bicubic interpolation otherwise."""
    shrinks = pixels.shape[0] > height or pixels.shape[1] > width
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return as_pixels(cv2.resize(pixels, (width, height), interpolation=method))


def resample(pixels: Pixels, box: Box, side: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """Crop `box` and resize it to a square of `side` pixels with one bilinear warp.

    The warp does not antialias, so the box should be at most twice `side` across. `border` is the
    OpenCV border mode that fills any part of the box outside the image.
    """
    step_x, step_y = box.width / side, box.height / side
    source = [[step_x, 0, box.x + (step_x - 1) / 2], [0, step_y, box.y + (step_y - 1) / 2]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return as_pixels(cv2.warpAffine(pixels, np.array(source), (side, side), None, flags, border))


def standardized(pixels: Pixels) -> Floats:
    """Scale an image to a mean of 0 and a deviation of 1 over all channels, which keeps hues."""
    mean, deviation = (each.item() for each in cv2.meanStdDev(pixels.reshape(len(pixels), -1)))
    return np.asarray((pixels - np.float32(mean)) / max(deviation, _MIN_DEVIATION), np.float32)


def softmax(logits: Floats) -> Floats:
    """Convert logits of shape (samples, classes) to probabilities that sum to 1 in each row."""
    probabilities: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities


def sigmoid(logits: ArrayLike) -> Floats:
    """Apply the logistic function to each element, without overflow for large logits."""
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(logits))))


def logit(probabilities: ArrayLike) -> Floats:
    """Convert probabilities to log-odds, clipping them so that 0 and 1 give finite values."""
    bounded = np.clip(probabilities, _MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.asarray(np.log(bounded / (1 - bounded)))


def shared_areas(some: Floats, others: Floats) -> Floats:
    """Return the matrix of intersection areas between two sets of bounding boxes.

    Each input row is x, y, width and height. The result has the shape (len(some), len(others)).
    """
    starts = np.maximum(some[:, None, :2], others[:, :2])
    ends = np.minimum(some[:, None, :2] + some[:, None, 2:], others[:, :2] + others[:, 2:])
    return np.asarray((ends - starts).clip(0).prod(axis=2))
