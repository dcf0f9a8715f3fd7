"""The two kinds of array that pass through the pipeline. SciPy would slow the server's start."""

from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from signsight.primitives.box import Box

Pixels: TypeAlias = NDArray[np.uint8]  # (height, width, channels)
Floats: TypeAlias = NDArray[np.float32]

_LEAST_PROBABILITY = 1e-4  # A network's opinion means nothing beyond such odds.


def as_pixels(array: cv2.typing.MatLike) -> Pixels:
    """OpenCV keeps an array's type, but its annotations forget it."""
    return cast(Pixels, array)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    shrinks = pixels.shape[0] > height or pixels.shape[1] > width
    method = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
    return as_pixels(cv2.resize(pixels, (width, height), interpolation=method))


def resample(pixels: Pixels, box: Box, side: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """Cut out `box` and resize it to a square in one step. The filter suits up to twice `side`."""
    across, down = box.width / side, box.height / side
    source = [[across, 0, box.x + (across - 1) / 2], [0, down, box.y + (down - 1) / 2]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return as_pixels(cv2.warpAffine(pixels, np.array(source), (side, side), None, flags, border))


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def sigmoid(logits: ArrayLike) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, np.negative(logits))))


def logit(probabilities: ArrayLike) -> Floats:
    bounded = np.clip(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.asarray(np.log(bounded / (1 - bounded)))


def shared_areas(some: Floats, others: Floats) -> Floats:
    """Of every box of `some` with every one of `others`. A row is x, y, width and height."""
    starts = np.maximum(some[:, None, :2], others[:, :2])
    ends = np.minimum(some[:, None, :2] + some[:, None, 2:], others[:, :2] + others[:, 2:])
    return np.asarray((ends - starts).clip(0).prod(axis=2))
