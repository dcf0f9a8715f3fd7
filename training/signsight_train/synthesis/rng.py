"""The random number generator behind all augmentation and synthetic images.

Every random choice comes from an `Rng` that the caller has seeded, so a resumed training run sees
the same images as an uninterrupted one.
"""

import random
from collections.abc import Sequence
from math import exp, log
from typing import TypeVar

import cv2
import numpy as np

from signsight.primitives.arrays import Floats

Item = TypeVar("Item")
Color = tuple[int, int, int]

# Side, in pixels, of the precomputed image of Gaussian noise from which augmentation cuts random
# windows. No window can be larger.
_NOISE_SIDE = 512
# Standard Gaussian noise, computed once. Cutting a window from it is cheaper than sampling anew.
_NOISE = np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE, 3), dtype=np.float32)


class Rng(random.Random):
    """Python's random generator, extended with the distributions that augmentation needs.

    Python's generator draws a single number ten times faster than NumPy's.
    """

    def chance(self, probability: float) -> bool:
        """Return True with the given probability."""
        return self.random() < probability

    def sample_up_to(self, items: Sequence[Item], most: int) -> list[Item]:
        """Sample up to `most` of the items, without replacement."""
        return self.sample(items, min(len(items), most))

    def log_uniform(self, low: float, high: float) -> float:
        """Sample a number between `low` and `high` whose logarithm is uniformly distributed."""
        return exp(self.uniform(log(low), log(high)))

    def spread(self, reach: float) -> float:
        """Sample a number uniformly between `-reach` and `reach`."""
        return self.uniform(-reach, reach)

    def color(self) -> Color:
        """Return a random RGB colour, with each channel uniform from 0 to 255."""
        return self.randrange(256), self.randrange(256), self.randrange(256)

    def gray(self, low: int = 0, high: int = 255) -> Color:
        """Return a random gray RGB colour whose level is between `low` and `high`."""
        level = self.randint(low, high)
        return level, level, level

    def jittered(self, color: Color, reach: int) -> Color:
        """Jitter each channel of an RGB colour by up to `reach` levels."""
        red, green, blue = (min(max(round(c + self.spread(reach)), 0), 255) for c in color)
        return red, green, blue

    def noise(self, height: int, width: int) -> Floats:
        """Return Gaussian noise of shape (height, width, 3), with mean 0 and variance 1.

        The result is a random window into a shared array, so callers must not write to it.
        """
        top, left = self.randint(0, _NOISE_SIDE - height), self.randint(0, _NOISE_SIDE - width)
        return _NOISE[top : top + height, left : left + width]

    def smooth_noise(self, patches: int, width: int, height: int) -> Floats:
        """Return low-frequency noise of shape (height, width, 3).

        A grid of `patches` x `patches` Gaussian values is enlarged by bicubic interpolation.
        """
        noise = cv2.resize(
            self.noise(patches, patches), (width, height), None, 0, 0, cv2.INTER_CUBIC
        )
        return np.asarray(noise, np.float32)
