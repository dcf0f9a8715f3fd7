"""Few distinct input shapes, for CUDA: it plans every convolution anew when the shape changes."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from signsight.arrays import Floats

Network: TypeAlias = Callable[[NDArray[Any]], Floats]  # Takes (batch, height, width, channels).

BATCH = 16  # A larger one takes more memory, and is no faster on a CPU.

_SMALL_SIDES = (128, 256)
_SIDE_STEP = 512


def in_full_batches(network: Network) -> Network:
    """The same classifier, given whole batches only."""

    def run(batch: NDArray[Any]) -> Floats:
        missing = -len(batch) % BATCH
        return network(np.pad(batch, [(0, missing), (0, 0), (0, 0), (0, 0)]))[: len(batch)]

    return run


def in_few_sizes(network: Network) -> Network:
    """The same locator, given pictures whose edges are repeated up to one of a few sizes."""

    def run(batch: NDArray[Any]) -> Floats:
        _, height, width, _ = batch.shape
        below, beside = _padded(height) - height, _padded(width) - width
        cells = network(np.pad(batch, [(0, 0), (0, below), (0, beside), (0, 0)], "edge"))
        stride = (height + below) // cells.shape[1]
        return cells[:, : height // stride, : width // stride]

    return run


def _padded(side: int) -> int:
    return next((each for each in _SMALL_SIDES if side <= each), side + -side % _SIDE_STEP)
