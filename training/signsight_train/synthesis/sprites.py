"""Cut-out signs, and how they come to stand in a picture."""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels, resize
from signsight.box import Box
from signsight_train.console import progress
from signsight_train.datasets import gtsrb
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs import Design, yellow_diamond
from signsight_train.synthesis.geometry import viewpoint
from signsight_train.synthesis.rng import Rng

_SIDE = 72


class Sprite(NamedTuple):
    rgba: Pixels
    outline: Floats  # (points, 1, 2), from -0.5 to 0.5 across the sprite

    @classmethod
    def of(cls, rgba: Pixels) -> "Sprite":
        height, width = rgba.shape[:2]
        scale = min(_SIDE / max(height, width), 1)
        small = resize(rgba, round(width * scale), round(height * scale))
        hull = cv2.convexHull(cv2.findNonZero((small[..., 3] > 127).astype(np.uint8)))
        points = (hull.reshape(-1, 1, 2) + 0.5) / small.shape[1::-1] - 0.5
        return cls(small, points.astype(np.float32))

    @property
    def aspect(self) -> float:
        return float(self.rgba.shape[1] / self.rgba.shape[0])

    def paste(self, canvas: Pixels, box: Box, rng: Rng, steepness: float) -> None:
        """Paint the sign from a random viewpoint, so that its outline just fills `box`."""
        left, top, right, bottom = box.grown(1.1).corners()
        left, top = max(left, 0), max(top, 0)
        region = canvas[top : max(bottom, 0), left : max(right, 0)]
        if not region.size:
            return
        rgba = self.rgba
        if box.size < 0.6 * rgba.shape[0]:  # Warping alone would alias.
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
        if rng.chance(0.8):  # A sign is lit apart from its background.
            paint = cv2.convertScaleAbs(paint, None, rng.uniform(0.4, 0.92), rng.uniform(0, 30))
        cover = warped[..., 3] * np.float32(1 / 255)
        region[:] = cv2.blendLinear(paint, region, cover, 1 - cover)


class Drawn:
    """A stock of variants of each design; drawing one afresh costs more than training on it."""

    def __init__(self, drawings: list[Drawing], variants: int, seed: int | str) -> None:
        rng = Rng(seed)
        designs = [Design.of(drawing) for drawing in drawings]
        self.known: dict[int, list[Sprite]] = defaultdict(list)
        self.other: list[Sprite] = []
        for design in progress(designs, "Varying the drawings"):
            if design.label == UNKNOWN:
                # Other speeds differ from the known ones by one digit, so they need more practice.
                weight = 6 if design.code.startswith("274-") else 1
                count = max(variants * weight // 5, 1)
                self.other += [Sprite.of(design.variant(rng)) for _ in range(count)]
            else:
                count = variants * (2 if design.code.startswith("274-") else 1)
                self.known[design.label] += [Sprite.of(design.variant(rng)) for _ in range(count)]
        frames = [design for design in designs if design.can_frame_inventions]
        count = len(self.other) // 7 if frames else 0
        self.other += [Sprite.of(rng.choice(frames).invention(rng)) for _ in range(count)]
        self.other += [Sprite.of(yellow_diamond(rng)) for _ in range(count // 5)]


def cut_out(photos: list[Sample], drawings: list[Drawing]) -> dict[int, list[Sprite]]:
    """GTSRB's larger signs without their background, masked by the shape of their design."""
    shapes = {drawing.label: drawing.rgba[..., 3] for drawing in drawings}
    sprites = defaultdict(list)
    for photo in photos:
        left, top, right, bottom = gtsrb.sign_box(photo.pixels).corners()
        if photo.label in shapes and min(right - left, bottom - top) >= 30:
            alpha = resize(shapes[photo.label], right - left, bottom - top)
            face = photo.pixels[top:bottom, left:right]
            # Left as dark as many are, they would teach that any black disc is a sign.
            gain = min(max(220 / (np.percentile(face[alpha > 0], 90) + 1), 1), 6)
            rgba = np.dstack([cv2.convertScaleAbs(face, None, float(gain)), alpha])
            sprites[photo.label].append(Sprite.of(rgba))
    return sprites


def mount(canvas: Pixels, box: Box, rng: Rng) -> None:
    """Paint what a sign at `box` hangs on or with: a pole, a backing board, a plate."""
    x, _ = box.centre
    if rng.chance(0.6):
        width = box.width * rng.uniform(0.06, 0.14)
        pole = Box(x - width / 2, box.y - rng.uniform(-0.3, 0.2) * box.height, width, 999)
        _fill(canvas, pole, rng.near(rng.gray(40, 210), 10))
    if rng.chance(0.05):
        _fill(canvas, box.grown(rng.uniform(1.15, 1.7)), rng.gray(150))
    if rng.chance(0.3):
        height = box.height * rng.uniform(0.3, 0.7)
        y = box.bottom + height * 0.55 if rng.chance(0.85) else box.y - height * 0.55
        plate(canvas, Box.around(x, y, box.width * rng.uniform(0.7, 1.2), height), rng)


def plate(canvas: Pixels, box: Box, rng: Rng) -> None:
    """A supplementary plate with a line or two of text."""
    ink = rng.gray(0, 60)
    _fill(canvas, box, rng.near(rng.gray(130), 12))
    cv2.rectangle(canvas, box.grown(0.95).corners()[:2], box.grown(0.95).corners()[2:], ink)
    lines = rng.randint(1, 3)
    for line in range(lines):
        y = box.y + box.height * (line + 0.75) / (lines + 0.5)
        text = Box.around(box.centre[0], y, box.width * 0.8, box.height * 0.55 / lines)
        lettering.stamp(canvas, lettering.word(rng), text, ink)


def _fill(canvas: Pixels, box: Box, color: tuple[int, int, int]) -> None:
    cv2.rectangle(canvas, box.corners()[:2], box.corners()[2:], color, cv2.FILLED)
