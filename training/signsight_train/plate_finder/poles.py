"""Draw synthetic poles: a sign with a supplementary plate, another sign or nothing below it.

A pole is drawn flat on a transparent layer, which is then warped onto a real background. The
numbers in this module are the ranges of that random augmentation.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import decoys, lettering
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.geometry import random_homography
from signsight_train.synthesis.rng import Color, Rng
from signsight_train.synthesis.wear import add_occlusion

# Side, in pixels, of the square synthetic picture of a sign on a pole, from which a training patch
# for the supplementary-plate finder is cut.
_CANVAS_SIDE = 160
# Width, in pixels before the perspective warp, of the sign below which a supplementary plate may
# hang in the plate finder's synthetic training pictures.
_SIGN_WIDTH = 48
# Distance, in pixels, from the top of the plate finder's synthetic training picture to the lower
# edge of the sign below which a supplementary plate may hang.
_SIGN_BOTTOM = 66
# RGB background colour of a yellow supplementary plate in synthetic training pictures, before
# jitter.
_YELLOW = (240, 190, 30)
# RGB background colour of a blue supplementary plate in synthetic training pictures, before jitter.
_BLUE = (25, 75, 160)
# RGB colour of the print on a blue or randomly coloured supplementary plate in synthetic training
# pictures.
_WHITE = (235, 235, 235)


class Pole(NamedTuple):
    """A picture, the box of a sign in it, and that of the plate right below it, if there is one."""

    pixels: Pixels
    sign: Box
    plate: Box | None


@dataclass
class Poles:
    """Renders synthetic pictures of signs on a pole, with or without a supplementary plate."""

    signs: list[Pixels]
    compact_signs: list[Pixels]  # The round and triangular ones, which are clearly no plates.
    plates: list[Pixels]
    backgrounds: Backgrounds

    def draw(self, rng: Rng) -> Pole:
        """Render a sign (or a plate) on a pole, with a plate, another object or nothing below."""
        layer = np.zeros((_CANVAS_SIDE, _CANVAS_SIDE, 4), np.uint8)
        if rng.chance(0.9):
            _paint_post(layer, rng)
        is_plate = rng.chance(0.2)
        design = self._plate(rng) if is_plate else self._sign(rng)
        height = _SIGN_WIDTH * design.shape[0] / design.shape[1]
        sign = _paste(layer, design, 0, _SIGN_BOTTOM - height, _SIGN_WIDTH)
        if is_plate:
            _paste(layer, rng.choice(self.compact_signs), 0, sign.y - _SIGN_WIDTH, _SIGN_WIDTH)
        plate = self._hang_below(layer, rng)
        return self._photographed(layer, sign, plate, rng)

    def _sign(self, rng: Rng) -> Pixels:
        """Choose a main sign. It is often turned over, which makes a triangle a yield sign."""
        design = rng.choice(self.compact_signs if rng.chance(0.8) else self.signs)
        return design[::-1] if rng.chance(0.35) else design

    def _hang_below(self, layer: Pixels, rng: Rng) -> Box | None:
        """Paint whatever hangs below the upper sign, and return its box if it is a plate."""
        gap = rng.uniform(-0.04, 0.12) if rng.chance(0.8) else rng.uniform(0.1, 0.7)
        top, shift, kind = _SIGN_BOTTOM + gap * _SIGN_WIDTH, rng.gauss(0, 1.5), rng.random()
        if kind < 0.45:
            width = _SIGN_WIDTH * (
                rng.uniform(0.7, 1.15) if rng.chance(0.7) else rng.uniform(0.45, 1.6)
            )
            plate = _paste(layer, self._plate(rng), shift, top, width)
            if rng.chance(0.3):
                further = self._plate(rng) if rng.chance(0.5) else rng.choice(self.signs)
                _paste(layer, further, shift, plate.bottom + rng.uniform(0, 5), _SIGN_WIDTH)
            return plate
        if kind < 0.6:
            width = _SIGN_WIDTH * rng.uniform(0.55, 1.2)
            other = self._sign(rng) if rng.chance(0.3) else rng.choice(self.compact_signs)
            if other[..., 3].mean() < 0.9 * 255:
                other = decoys.sign_back(other, rng) if rng.chance(0.15) else other
                below = _paste(layer, other, shift, top, width)
                if rng.chance(0.3):
                    _paste(layer, self._plate(rng), shift, below.bottom + rng.uniform(0, 5), width)
        elif kind < 0.65:
            _paste(
                layer, decoys.traffic_light(rng), shift, top, _SIGN_WIDTH * rng.uniform(0.3, 0.6)
            )
        return None

    def _plate(self, rng: Rng) -> Pixels:
        """Draw a plate in any country's colours: an official design, random words, or a blank."""
        height = round(128 * rng.log_uniform(0.28, 1.1))
        ink = np.zeros((height, 128), np.uint8)
        kind = rng.random()
        if kind < 0.35:
            design = rng.choice(self.plates)
            rim = len(design) // 9
            ink = 255 - resize(
                np.ascontiguousarray(design[rim:-rim, rim:-rim, 1]), 108, height - 14
            )
            ink = as_pixels(cv2.copyMakeBorder(ink, 7, 7, 10, 10, cv2.BORDER_CONSTANT, value=[0]))
        elif kind < 0.88:
            lines = rng.randint(1, max(height // 22, 1))
            for line in range(lines):
                y, width = height * (line + 0.75) / (lines + 0.5), rng.uniform(55, 112)
                box = Box.around(64, y, width, min(height * rng.uniform(0.35, 0.6) / lines, 34))
                lettering.write(ink, lettering.word(rng), box)
        if rng.chance(0.5):
            cv2.rectangle(ink, (3, 3), (124, height - 4), [rng.randint(60, 255)], rng.randint(1, 3))
        paper, colour = _colours(rng)
        share = ink[..., None] / np.float32(255)
        rgb = np.asarray(share * colour + (1 - share) * paper, np.uint8)
        radius = rng.randint(1, 12)
        core = np.pad(np.full((height - 2 * radius, 128 - 2 * radius), 255, np.uint8), radius)
        corner = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        return np.asarray(np.dstack([rgb, cv2.dilate(core, corner)]), np.uint8)

    def _photographed(self, layer: Pixels, sign: Box, plate: Box | None, rng: Rng) -> Pole:
        """Warp the RGBA `layer` of a pole onto a background, then light and perhaps occlude it."""
        narrowing = rng.uniform(0.4, 1) if rng.chance(0.25) else 1
        to_unit = np.array([[1, 0, -_CANVAS_SIDE / 2], [0, 1, -_SIGN_BOTTOM], [0, 0, 100]]) / 100
        steepness = rng.choice((0.15, 0.3, 0.6, 1.0, 1.4))
        warp = random_homography(rng, steepness) @ np.diag([narrowing, 1, 1])
        warp = np.linalg.inv(to_unit) @ warp @ to_unit
        warped = cv2.warpPerspective(layer, warp, (_CANVAS_SIDE, _CANVAS_SIDE))
        source = self.backgrounds.street if rng.chance(0.85) else self.backgrounds.any
        background = source(rng, _CANVAS_SIDE)
        if rng.chance(0.25):
            background = _facade(background, rng)
        light = min(np.percentile(background[::8, ::8], 90) / 200 * rng.log_uniform(0.5, 2), 1.1)
        pixels = warped[..., :3] * np.float32(max(light, 0.15))
        pixels += background * (1 - warped[..., 3:] / np.float32(255))
        canvas = np.asarray(pixels.clip(0, 255), np.uint8)
        if rng.chance(0.12):
            spot = (plate or sign.moved(0, sign.height)).grown(0.6)
            add_occlusion(canvas, spot.moved(rng.spread(10), rng.spread(5)), rng)
        return Pole(canvas, _warped(sign, warp, 0.7), plate and _warped(plate, warp, 0))


def _colours(rng: Rng) -> tuple[Color, Color]:
    """Choose the colours of a plate's background and of its print."""
    kind = rng.random()
    if kind < 0.7:
        return rng.jittered(rng.gray(140), 10), rng.gray(0, 90)
    if kind < 0.83:
        return rng.jittered(_YELLOW, 30), rng.gray(0, 60)
    return rng.jittered(_BLUE, 25) if kind < 0.96 else rng.color(), _WHITE


def _facade(behind: Pixels, rng: Rng) -> Pixels:
    """Draw a wall with rows of windows in perspective, blended with a little of `behind`.

    The strip of wall between two rows looks like a plate, but the post passes in front of it.
    """
    side = 2 * _CANVAS_SIDE
    wall = np.full((side, side, 3), _colours(rng)[0] if rng.chance(0.4) else rng.color(), np.uint8)
    wall = as_pixels(cv2.addWeighted(wall, 0.6, wall, 0, rng.uniform(30, 110)))
    across, down = rng.randint(8, 70), rng.randint(25, 110)
    width, height = round(across * rng.uniform(0.3, 0.8)), round(down * rng.uniform(0.3, 0.7))
    glass = rng.gray(10, 90) if rng.chance(0.85) else rng.gray(170)
    for top in range(-rng.randrange(down), side, down):
        for left in range(-rng.randrange(4), side, across):
            pane = [min(max(level + rng.spread(25), 0), 255) for level in glass]
            cv2.rectangle(wall, (left, top), (left + width, top + height), pane, cv2.FILLED)
    slant = np.array([[1, 0, -_CANVAS_SIDE / 2], [rng.spread(0.35), 1, -_CANVAS_SIDE / 2]])
    seen = cv2.warpAffine(wall, slant, (_CANVAS_SIDE,) * 2, borderMode=cv2.BORDER_REFLECT)
    share = rng.uniform(0, 0.3)
    return as_pixels(cv2.addWeighted(seen, 1 - share, behind, share, 0))


def _paint_post(layer: Pixels, rng: Rng) -> None:
    """Paint a shaded post, sometimes with clamps and stickers, or the two legs of a stand."""
    width = _SIGN_WIDTH * (rng.uniform(0.06, 0.16) if rng.chance(0.75) else rng.uniform(0.15, 0.45))
    colour = np.array(rng.jittered(rng.gray(20, 240), 12))
    for x in [rng.gauss(0, 2)] if rng.chance(0.93) else [-18, 18]:
        left, _, right, _ = Box.around(_CANVAS_SIDE / 2 + x, 0, width, 1).corners()
        shading = np.linspace(rng.uniform(0.5, 1), rng.uniform(0.5, 1), right - left)[:, None]
        top = rng.choice((0, _SIGN_BOTTOM - 20))
        layer[top:, left:right] = np.column_stack([shading * colour, np.full(right - left, 255)])
        for _ in range(rng.choice((0, 0, 1, 3))):
            y = rng.randint(_SIGN_BOTTOM, _CANVAS_SIDE)
            layer[y : y + rng.randint(1, 10), left:right, :3] = rng.choice(
                (rng.gray(), rng.color())
            )


def _paste(layer: Pixels, rgba: Pixels, shift: float, top: float, width: float) -> Box:
    """Paste a design `shift` pixels right of the middle, and return its box.

    The layer holds premultiplied alpha, so that warping it leaves no dark fringes.
    """
    height = width * rgba.shape[0] / rgba.shape[1]
    box = Box((_CANVAS_SIDE - width) / 2 + shift, top, width, height).rounded()
    small = resize(np.ascontiguousarray(rgba), int(box.width), int(box.height))
    premultiplied = cv2.cvtColor(small, cv2.COLOR_RGBA2mRGBA)
    move = np.array([[1, 0, box.x], [0, 1, box.y]], np.float32)
    placed = cv2.warpAffine(
        premultiplied, move, (_CANVAS_SIDE, _CANVAS_SIDE), flags=cv2.INTER_NEAREST
    )
    uncovered = cv2.merge([255 - placed[..., 3]] * 4)
    layer[:] = cv2.add(placed, cv2.multiply(layer, uncovered, scale=1 / 255))
    return box


def _warped(box: Box, warp: np.ndarray, roundness: float) -> Box:
    """Return the bounding box of a warped shape, whose corners are cut by `roundness` (0 to 1)."""
    corner = 1 - 0.3 * roundness
    outline = [(1, 0), (0, 1), (corner, corner), (corner, -corner)]
    points = (
        np.array([*outline, *(-np.array(outline))]) * (box.width / 2, box.height / 2) + box.centre
    )
    moved = cv2.perspectiveTransform(points[None], warp)[0]
    return Box(*moved.min(axis=0).tolist(), *np.ptp(moved, axis=0).tolist())
