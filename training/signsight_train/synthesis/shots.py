"""One training crop: a drawn sign set up and photographed, or a photo taken again."""

import math

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis import sprites
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.camera import backlight, burnt_out, colorless, from_afar, photograph
from signsight_train.synthesis.geometry import reframe
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.wear import wear

_DISTANT = (20, 40)  # The sides of a crop of a sign that is only just readable.
_DISTANT_PLATE = (15, 36)  # A plate is smaller than its sign, and still has to be told.
_COLORLESS = 0.07
_BACKLIT = 0.14
_CUT_OFF = 0.04
_BURNT_OUT = 0.07  # Of the photos, at full harshness.
_CUT_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
# Where crops keep their aspect, these shares are not square.
_CUT_CLOSE, _SEEN_FROM_ASIDE = 0.25, 0.08


class Shots:
    def __init__(self, recipe: Recipe, backgrounds: Backgrounds, neighbours: list[Sprite]) -> None:
        self._backgrounds = backgrounds
        self._plates = [each for each in neighbours if each.is_plate]
        self._signs = [each for each in neighbours if not each.is_plate]
        self._harshness, self.loosest_fill = recipe.data.harshness, recipe.data.loosest_fill
        self._keep_aspect = recipe.input.keep_aspect
        self.side = min(recipe.input.size * 3 // 2, recipe.input.size + 16)

    def drawn(self, sprite: Sprite, rng: Rng, fill: float | None = None) -> Pixels:
        """`fill` is the sign's share of the crop's side."""
        canvas = self._backgrounds.any(rng, self.side)
        box = self._place(sprite, rng, fill or rng.triangular(self.loosest_fill, 1.04, 0.84))
        if rng.chance(_BACKLIT):
            sprite = sprite.dimmed(backlight(canvas, rng))
        if rng.chance(0.5) or sprite.is_lit:
            sprites.mount(canvas, sprite, box, rng)
        self._add_neighbours(canvas, sprite, box, rng)
        sprite.paste(canvas, box, rng, steepness=rng.choice((0.15, 0.3, 0.7, 1.1, 1.7)))
        for chance in (0.4, 0.08):
            if rng.chance(chance * self._harshness):
                wear(canvas, box, rng)
        if side := _distant_side(sprite, rng):
            canvas = photograph(from_afar(canvas, side, rng), rng, harshness=0.2)
        elif rng.chance(0.9):
            canvas = photograph(canvas, rng, harshness=0.9)
        return self._finished(canvas, box.scaled(1 / self.side, 1 / self.side), rng)

    def retaken(self, photo: Pixels, rng: Rng, design: Sprite | None = None) -> Pixels:
        """`design` is that of the sign in the photo, so that a close cut leaves it whole."""
        side, harshness, aspect = self.side, self._harshness, design.aspect if design else 1
        steepness = rng.choice((0.15, 0.35, 0.6, 1.0)) * harshness
        canvas = reframe(photo, rng, side, steepness)
        if rng.chance(0.25 * harshness):
            # Paint at full brightness, or a sticker would outshine a dark photo.
            canvas = as_pixels(cv2.convertScaleAbs(canvas, None, 255 / max(int(canvas.max()), 40)))
            wear(canvas, Box(0, 0, side, side).grown(0.8), rng)
        if rng.chance(_BURNT_OUT * harshness):
            canvas = burnt_out(canvas, rng)
        has_detail = len(photo) > _DISTANT[1]
        if has_detail and (distant := _distant_side(design, rng)):
            canvas, has_detail = from_afar(canvas, distant, rng), False
        if rng.chance(0.4 + 0.6 * harshness):
            canvas = photograph(canvas, rng, harshness * (0.7 if has_detail else 0.25))
        sign = Box.around(0.5, 0.5, min(aspect, 1), min(1 / aspect, 1)).grown(rng.uniform(0.8, 1))
        return self._finished(canvas, sign, rng)

    def _place(self, sprite: Sprite, rng: Rng, fill: float) -> Box:
        """A network that stretches its crops also meets square ones that others have cut."""
        aspect = sprite.aspect if self._keep_aspect or rng.chance(0.4) else 1
        if rng.chance(0.3):  # Seen from aside, or stretched on the way.
            aspect *= rng.choice((rng.uniform(0.35, 1), rng.uniform(0.6, 1), rng.uniform(1, 1.4)))
        longest = self.side * fill
        width, height = longest * min(aspect, 1), longest / max(aspect, 1)
        x, y = (self.side / 2 + rng.gauss(0, 0.7 + 0.1 * max(self.side - longest, 0)) for _ in "xy")
        return Box.around(x, y, max(width, 2), max(height, 2))

    def _add_neighbours(self, canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
        """A plate nearly always has company, which must not change what it is taken for."""
        if rng.chance(0.15):
            sprites.plate_beside(canvas, box, rng)
            return
        above = self._plates if sprite.is_plate and rng.chance(0.3) else self._signs
        below = self._plates if sprite.is_plate or rng.chance(0.3) else self._signs
        odds = (0.8, 0.35) if sprite.is_plate else (0.11, 0.13)
        for neighbours, chance, way in zip((above, below), odds, (-1, 1), strict=True):
            if neighbours and rng.chance(chance):
                neighbour = rng.choice(neighbours)
                width = box.width * rng.uniform(0.9, 1.1 if neighbour.is_plate else 1.4)
                height = width / neighbour.aspect
                y = box.centre[1] + way * (box.height / 2 + height * 0.53)
                neighbour.paste(canvas, Box.around(box.centre[0], y, width, height), rng, 0.15)

    def _finished(self, canvas: Pixels, sign: Box, rng: Rng) -> Pixels:
        """`sign` is in shares of the canvas."""
        cut = whole = Box(0, 0, 1, 1)
        if self._keep_aspect and rng.chance(_CUT_CLOSE):
            cut = sign.grown(rng.uniform(1, 1.3))
        if rng.chance(_CUT_OFF):  # By the edge of its photo, or by a careless crop.
            x, y = (way * rng.uniform(0.15, 0.35) for way in rng.choice(_CUT_SIDES))
            cut = cut.intersection(sign.moved(x * sign.width, y * sign.height))
        left, top, right, bottom = cut.intersection(whole).scaled(*canvas.shape[1::-1]).corners()
        canvas = np.ascontiguousarray(canvas[top:bottom, left:right])
        if self._keep_aspect and len(canvas) > _DISTANT[1] and rng.chance(_SEEN_FROM_ASIDE):
            canvas = resize(
                canvas, math.ceil(canvas.shape[1] * rng.uniform(0.4, 0.85)), len(canvas)
            )
        return colorless(canvas) if rng.chance(_COLORLESS) else canvas


def _distant_side(design: Sprite | None, rng: Rng) -> int | None:
    """For the share of the crops that show their sign from afar."""
    share, sides = (0.45, _DISTANT_PLATE) if design and design.is_plate else (0.25, _DISTANT)
    return rng.randint(*sides) if rng.chance(share) else None
