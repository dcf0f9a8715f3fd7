"""Cut-out signs, and how they come to stand in a picture."""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.catalogue import Meaning
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.geometry import viewpoint
from signsight_train.synthesis.rng import Rng

_SIDE = 72


class Sprite(NamedTuple):
    rgba: Pixels
    outline: Floats  # (points, 1, 2), from -0.5 to 0.5 across the sprite
    drawing: Drawing | None  # The official design that it is a variant of.
    is_lit: bool
    is_decoy: bool = False  # Whether it is no sign at all.

    @classmethod
    def of(cls, rgba: Pixels, drawing: Drawing | None = None, is_lit: bool = False) -> "Sprite":
        height, width = rgba.shape[:2]
        scale = min(_SIDE / max(height, width), 1)
        small = resize(rgba, round(width * scale), round(height * scale))
        hull = cv2.convexHull(cv2.findNonZero((small[..., 3] > 127).astype(np.uint8)))
        points = (hull.reshape(-1, 1, 2) + 0.5) / small.shape[1::-1] - 0.5
        return cls(small, points.astype(np.float32), drawing, is_lit)

    @property
    def meaning(self) -> Meaning | None:
        return self.drawing.meaning if self.drawing else None

    @property
    def is_plate(self) -> bool:
        return bool(self.drawing and self.drawing.is_plate)

    @property
    def is_minor(self) -> bool:
        return bool(self.drawing and self.drawing.is_minor)

    @property
    def aspect(self) -> float:
        return float(self.rgba.shape[1] / self.rgba.shape[0])

    @property
    def is_open(self) -> bool:
        """Whether the background shows through much of its outline, as through a cross."""
        return bool(self.rgba[..., 3].mean() / 255 < 0.7 * cv2.contourArea(self.outline))

    def as_decoy(self) -> "Sprite":
        return self._replace(is_decoy=True)

    def dimmed(self, light: Floats | None) -> "Sprite":
        if light is None or self.is_lit:
            return self
        return self._replace(rgba=(self.rgba * np.append(light, 1)).astype(np.uint8))

    def paste(self, canvas: Pixels, box: Box, rng: Rng, steepness: float) -> None:
        """Paint the sign from a random viewpoint, so that its outline just fills `box`."""
        left, top, right, bottom = box.grown(1.1).corners()
        left, top = max(left, 0), max(top, 0)
        region = canvas[top : max(bottom, 0), left : max(right, 0)]
        if not region.size:
            return
        rgba = self.rgba
        if box.height < 0.6 * rgba.shape[0]:  # Warping alone would alias.
            rgba = resize(rgba, round(box.width * 1.3) + 1, round(box.height * 1.3) + 1)
        view = viewpoint(rng, steepness)
        seen = cv2.perspectiveTransform(self.outline, view)[:, 0]
        (x, y), (width, height) = seen.min(axis=0), np.ptp(seen, axis=0)
        across, down = box.width / width, box.height / height
        to_box = [
            [across, 0, box.x - left - 0.5 - x * across],
            [0, down, box.y - top - 0.5 - y * down],
            [0, 0, 1],
        ]
        rows, columns = rgba.shape[:2]
        to_unit = [
            [1 / columns, 0, 0.5 / columns - 0.5],
            [0, 1 / rows, 0.5 / rows - 0.5],
            [0, 0, 1],
        ]
        warped = cv2.warpPerspective(rgba, to_box @ view @ to_unit, region.shape[1::-1])
        paint = cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB)
        if rng.chance(0.8) and not self.is_lit:  # A sign is lit apart from its background.
            paint = cv2.convertScaleAbs(paint, None, rng.uniform(0.4, 0.92), rng.uniform(0, 30))
        cover = warped[..., 3] * np.float32(1 / 255)
        region[:] = cv2.blendLinear(paint, region, cover, 1 - cover)


def mount(canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
    """Paint what a sign at `box` hangs on or with: a pole, a housing or a backing board."""
    x, _ = box.centre
    if rng.chance(0.6):
        width = box.width * rng.uniform(0.06, 0.14)
        pole = Box(x - width / 2, box.y - rng.uniform(-0.3, 0.2) * box.height, width, 999)
        fill(canvas, pole, rng.near(rng.gray(40, 210), 10))
    if sprite.is_lit:
        fill(canvas, box.grown(rng.uniform(1.03, 1.5)), rng.gray(5, 45))
    elif rng.chance(0.02):
        fill(canvas, box.grown(rng.uniform(1.15, 1.7)), rng.gray(150))


def plate_beside(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a supplementary plate with a line or two of text below the sign, or above it."""
    height = sign.height * rng.uniform(0.3, 0.7)
    y = sign.bottom + height * 0.55 if rng.chance(0.85) else sign.y - height * 0.55
    box = Box.around(sign.centre[0], y, sign.width * rng.uniform(0.7, 1.2), height)
    ink = rng.gray(0, 60)
    fill(canvas, box, rng.near(rng.gray(130), 12))
    cv2.rectangle(canvas, box.grown(0.95).corners()[:2], box.grown(0.95).corners()[2:], ink)
    lines = rng.randint(1, 3)
    for line in range(lines):
        y = box.y + box.height * (line + 0.75) / (lines + 0.5)
        text = Box.around(box.centre[0], y, box.width * 0.8, box.height * 0.55 / lines)
        lettering.stamp(canvas, lettering.word(rng), text, ink)


def fill(canvas: Pixels, box: Box, color: tuple[int, int, int]) -> None:
    cv2.rectangle(canvas, box.corners()[:2], box.corners()[2:], color, cv2.FILLED)
