"""Sprites: small RGBA cut-outs of signs, and how they are composited onto a background.

A sprite is warped by a random homography and alpha-blended so that it just fills a given bounding
box. The functions at the end paint the poles, housings and plates round it.
"""

from typing import NamedTuple

import cv2
import numpy as np

from signsight.catalogue import Meaning
from signsight.primitives.arrays import Floats, Pixels, resize
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.geometry import random_homography
from signsight_train.synthesis.rng import Rng

# Longest side, in pixels, at which the RGBA cut-out of a drawn sign is stored for pasting into
# synthetic training images. It is small because a run keeps thousands in memory.
_MAX_SPRITE_SIDE = 72
# A drawn sign whose opaque pixels cover less than this fraction of its convex hull counts as
# see-through, like a level crossing's cross. Such signs are oversampled in synthetic training
# images.
_MAX_OPEN_SHAPE_COVERAGE = 0.7


class Sprite(NamedTuple):
    """An RGBA cut-out of a sign or of a sign-like object, ready to paste onto a background."""

    rgba: Pixels
    # The convex hull, of shape (points, 1, 2). Coordinates run from -0.5 to 0.5 across the sprite.
    outline: Floats
    drawing: Drawing | None  # The official design of which this sprite is a variant.
    is_lit: bool  # Whether the object emits light, as an LED display does.
    is_decoy: bool = False  # Whether the object only resembles a sign, as a wheel does.

    @classmethod
    def of(cls, rgba: Pixels, drawing: Drawing | None = None, is_lit: bool = False) -> "Sprite":
        """Make a sprite from an RGBA image: shrink it, and find the hull of its opaque pixels."""
        height, width = rgba.shape[:2]
        scale = min(_MAX_SPRITE_SIDE / max(height, width), 1)
        small = resize(rgba, round(width * scale), round(height * scale))
        hull = cv2.convexHull(cv2.findNonZero((small[..., 3] > 127).astype(np.uint8)))
        points = (hull.reshape(-1, 1, 2) + 0.5) / small.shape[1::-1] - 0.5
        return cls(small, points.astype(np.float32), drawing, is_lit)

    @property
    def meaning(self) -> Meaning | None:
        """The catalogue's entry for this sign, or None if the catalogue has none."""
        return self.drawing.meaning if self.drawing else None

    @property
    def is_plate(self) -> bool:
        """Whether the sprite shows a supplementary plate."""
        return bool(self.drawing and self.drawing.is_plate)

    @property
    def is_minor(self) -> bool:
        """Whether this cut-out shows a direction board, a traffic device or a plate."""
        return bool(self.drawing and self.drawing.is_minor)

    @property
    def aspect(self) -> float:
        """The sprite's width divided by its height."""
        return float(self.rgba.shape[1] / self.rgba.shape[0])

    @property
    def is_open(self) -> bool:
        """Whether much of the sprite's convex hull is transparent, as it is for a cross."""
        opaque_area = self.rgba[..., 3].mean() / 255
        return bool(opaque_area < _MAX_OPEN_SHAPE_COVERAGE * cv2.contourArea(self.outline))

    def as_decoy(self) -> "Sprite":
        """Return a copy that is marked as no sign, so that it gets no ground-truth box."""
        return self._replace(is_decoy=True)

    def dimmed(self, light: Floats | None) -> "Sprite":
        """Return this cut-out multiplied by the RGB gains `light`, unless it is self-lit."""
        if light is None or self.is_lit:
            return self
        return self._replace(rgba=(self.rgba * np.append(light, 1)).astype(np.uint8))

    def paste(self, canvas: Pixels, box: Box, rng: Rng, steepness: float) -> None:
        """Blend the sprite into `canvas` with a random perspective, so that it just fills `box`.

        `box` is in pixels of the canvas. `steepness` scales the perspective distortion, from 0
        (frontal) to about 1 (strong).
        """
        left, top, right, bottom = box.grown(1.1).corners()
        left, top = max(left, 0), max(top, 0)
        region = canvas[top : max(bottom, 0), left : max(right, 0)]
        if not region.size:
            return
        rgba = self.rgba
        # Shrink first, since a warp that shrinks this much would alias.
        if box.height < 0.6 * rgba.shape[0]:
            rgba = resize(rgba, round(box.width * 1.3) + 1, round(box.height * 1.3) + 1)
        view = random_homography(rng, steepness)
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
        # A sign's brightness and contrast vary independently of its background's.
        if rng.chance(0.8) and not self.is_lit:
            paint = cv2.convertScaleAbs(paint, None, rng.uniform(0.4, 0.92), rng.uniform(0, 30))
        cover = warped[..., 3] * np.float32(1 / 255)
        region[:] = cv2.blendLinear(paint, region, cover, 1 - cover)


def paint_mounting(canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
    """Sometimes paint a pole, a display's housing or a backing board behind the sign at `box`."""
    x, _ = box.centre
    if rng.chance(0.6):
        width = box.width * rng.uniform(0.06, 0.14)
        pole = Box(x - width / 2, box.y - rng.uniform(-0.3, 0.2) * box.height, width, 999)
        fill(canvas, pole, rng.jittered(rng.gray(40, 210), 10))
    if sprite.is_lit:
        fill(canvas, box.grown(rng.uniform(1.03, 1.5)), rng.gray(5, 45))
    elif rng.chance(0.02):
        fill(canvas, box.grown(rng.uniform(1.15, 1.7)), rng.gray(150))


def paint_text_plate(canvas: Pixels, sign: Box, rng: Rng) -> None:
    """Paint a supplementary plate with up to three random words, below or above the box `sign`."""
    height = sign.height * rng.uniform(0.3, 0.7)
    y = sign.bottom + height * 0.55 if rng.chance(0.85) else sign.y - height * 0.55
    box = Box.around(sign.centre[0], y, sign.width * rng.uniform(0.7, 1.2), height)
    ink = rng.gray(0, 60)
    fill(canvas, box, rng.jittered(rng.gray(130), 12))
    cv2.rectangle(canvas, box.grown(0.95).corners()[:2], box.grown(0.95).corners()[2:], ink)
    lines = rng.randint(1, 3)
    for line in range(lines):
        y = box.y + box.height * (line + 0.75) / (lines + 0.5)
        text = Box.around(box.centre[0], y, box.width * 0.8, box.height * 0.55 / lines)
        lettering.stamp(canvas, lettering.word(rng), text, ink)


def fill(canvas: Pixels, box: Box, color: tuple[int, int, int]) -> None:
    """Paint a solid rectangle over `box`, in place."""
    cv2.rectangle(canvas, box.corners()[:2], box.corners()[2:], color, cv2.FILLED)
