"""The one source of chance in augmentation."""

import random
from collections.abc import Sequence
from math import exp, log
from typing import TypeVar

import cv2
import numpy as np

from signsight.primitives.arrays import Floats

Item = TypeVar("Item")
Color = tuple[int, int, int]

_NOISE = np.random.default_rng(0).standard_normal((512, 512, 3), dtype=np.float32)


class Rng(random.Random):
    """Python's generator, which draws one number ten times faster than NumPy's."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def some(self, items: Sequence[Item], most: int) -> list[Item]:
        return self.sample(items, min(len(items), most))

    def log_uniform(self, low: float, high: float) -> float:
        return exp(self.uniform(log(low), log(high)))

    def spread(self, reach: float) -> float:
        return self.uniform(-reach, reach)

    def color(self) -> Color:
        return self.randrange(256), self.randrange(256), self.randrange(256)

    def gray(self, low: int = 0, high: int = 255) -> Color:
        level = self.randint(low, high)
        return level, level, level

    def near(self, color: Color, reach: int) -> Color:
        red, green, blue = (min(max(round(c + self.spread(reach)), 0), 255) for c in color)
        return red, green, blue

    def noise(self, height: int, width: int) -> Floats:
        """Gaussian noise of shape (height, width, 3), cut from a stock because that is cheap."""
        top, left = self.randint(0, 512 - height), self.randint(0, 512 - width)
        return _NOISE[top : top + height, left : left + width]

    def smooth_noise(self, patches: int, width: int, height: int) -> Floats:
        """So many patches of noise along each side, which blend into each other."""
        noise = cv2.resize(
            self.noise(patches, patches), (width, height), None, 0, 0, cv2.INTER_CUBIC
        )
        return np.asarray(noise, np.float32)
