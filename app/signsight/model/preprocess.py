"""Resize, gray and equalize. Training imports this module, so both sides see the same pixels."""

from collections.abc import Sequence
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from signsight.arrays import Floats, Pixels, resize


class Preprocessing(BaseModel):
    """How a crop becomes the network's input. It travels with the weights."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    size: int = Field(default=32, ge=8, le=128)
    color: Literal["gray", "mean", "rgb"] = "gray"
    equalize: Literal["none", "global", "clahe"] = "clahe"
    range: tuple[float, float] = Field(default=(-1.0, 1.0), description="What 0 and 255 become.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.color == "rgb" and self.equalize != "none":
            raise ValueError('color = "rgb" needs equalize = "none"')
        if not self.range[0] < self.range[1]:
            raise ValueError("range must rise, as in [0, 1]")
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size, self.size, 3 if self.color == "rgb" else 1

    def view(self, rgb: Pixels) -> Pixels:
        """The picture that the network sees, still as bytes."""
        small = resize(rgb, self.size, self.size)
        if self.color == "rgb":
            return small
        return self._equalized(self._gray(small))[..., None]

    def batch(self, views: Sequence[Pixels] | Pixels) -> Floats:
        low, high = self.range
        inputs = np.array(views, dtype=np.float32)
        inputs *= (high - low) / 255
        inputs += low
        return inputs

    def _gray(self, rgb: Pixels) -> Pixels:
        if self.color == "mean":
            return cv2.transform(rgb, np.full((1, 3), 1 / 3))
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)

    def _equalized(self, gray: Pixels) -> Pixels:
        if self.equalize == "global":
            return cv2.equalizeHist(gray)
        if self.equalize == "clahe":
            # CLAHE limits its gain, so a dark picture stays dark unless it is stretched first.
            stretched = cv2.normalize(gray, gray, 0, 255, cv2.NORM_MINMAX)
            return cv2.createCLAHE(4.0, (2, 2)).apply(stretched)
        return gray
