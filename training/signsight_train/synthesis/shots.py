"""Make one training crop for the classifier, from a drawn sign or from a photographed one.

A drawn sign is pasted onto a background, with a pole and neighbouring signs. A photo is warped.
Both then get random occlusions, photometric augmentation and a random crop.
"""

import math

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis import sprites
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.camera import (
    at_low_resolution,
    backlight,
    grayscale,
    lamplit,
    night,
    overexposed,
    photograph,
)
from signsight_train.synthesis.geometry import randomly_warped
from signsight_train.synthesis.panels import paint_backing_board
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Sprite
from signsight_train.synthesis.wear import add_occlusion

# Smallest and largest side, in pixels, to which augmentation shrinks a classifier's training crop,
# to imitate a distant sign that is only just readable.
_DISTANT_SIGN_SIDE_RANGE = (20, 40)
# Smallest and largest side, in pixels, to which a crop is shrunk to imitate a distant supplementary
# plate. A plate is smaller than its sign, and must still be classified.
_DISTANT_PLATE_SIDE_RANGE = (15, 36)
# Probability that a training crop is converted to gray, so that colour is not the only cue.
_GRAYSCALE_PROBABILITY = 0.07
# Probability that the sign in a synthetic daytime crop for the classifier is darkened against a
# bright background, as if facing the sun.
_BACKLIT_PROBABILITY = 0.14
# Probability that augmentation makes a classifier's training crop look as if taken at night, in the
# light of street lamps.
_NIGHT_PROBABILITY = 0.08
# Probability that the sign in a synthetic training crop for the classifier is mounted on a larger
# blank board.
_BACKING_PANEL_PROBABILITY = 0.05
# Probability that augmentation cuts off part of the sign in a classifier's training crop, as a
# photo's edge or a careless user does.
_TRUNCATION_PROBABILITY = 0.04
# Probability that augmentation overexposes a real photo for the classifier's training. It is
# multiplied by the augmentation strength, the recipe's `data.harshness` (0 to 1).
_OVEREXPOSURE_PROBABILITY = 0.07
# The (x, y) directions in which augmentation may shift the window of a classifier's training crop,
# to cut off a side or a corner of the sign.
_TRUNCATION_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
# Probability that a classifier's training crop is cut tightly round its sign, and so need not be
# square. This applies only to models whose preprocessing keeps the aspect ratio.
_TIGHT_CROP_PROBABILITY = 0.25
# Probability that a classifier's training crop is squeezed horizontally, like a sign seen from the
# side. This applies only to models whose preprocessing keeps the aspect ratio.
_SQUEEZE_PROBABILITY = 0.08
# Probability that augmentation shrinks a classifier's training crop to a low resolution, to imitate
# a distant sign.
_DISTANT_SIGN_PROBABILITY = 0.25
# Probability that augmentation shrinks a classifier's training crop of a supplementary plate to a
# low resolution, as if the plate were distant.
_DISTANT_PLATE_PROBABILITY = 0.45


class CropRenderer:
    """Renders augmented crops of single signs, for training the classifier.

    Attributes:
        side: The side of the square canvas, in pixels. It is a little larger than the network's
            input.
        loosest_fill: The smallest fraction of the canvas's side that a drawn sign normally spans.
    """

    def __init__(self, recipe: Recipe, backgrounds: Backgrounds, neighbours: list[Sprite]) -> None:
        """Set up the renderer. `neighbours` are the sprites that may hang above or below a sign."""
        self._backgrounds = backgrounds
        self._plates = [each for each in neighbours if each.is_plate]
        self._signs = [each for each in neighbours if not each.is_plate]
        self._harshness, self.loosest_fill = recipe.data.harshness, recipe.data.loosest_fill
        self._keep_aspect = recipe.input.keep_aspect
        self.side = min(recipe.input.size * 3 // 2, recipe.input.size + 16)

    def drawn(self, sprite: Sprite, rng: Rng, fill: float | None = None) -> Pixels:
        """Render a synthetic crop: `sprite` on a random background, occluded and augmented.

        `fill` is the fraction of the crop's side that the sign spans. It is random by default.
        """
        canvas = self._backgrounds.any(rng, self.side)
        box = self._random_sign_box(
            sprite, rng, fill or rng.triangular(self.loosest_fill, 1.04, 0.84)
        )
        if not sprite.is_minor and rng.chance(_BACKING_PANEL_PROBABILITY):
            paint_backing_board(canvas, box, rng)
        if rng.chance(_NIGHT_PROBABILITY):
            sprite = sprite.dimmed(night(canvas, rng))
        elif rng.chance(_BACKLIT_PROBABILITY):
            sprite = sprite.dimmed(backlight(canvas, rng))
        if rng.chance(0.5) or sprite.is_lit:
            sprites.paint_mounting(canvas, sprite, box, rng)
        self._add_neighbours(canvas, sprite, box, rng)
        sprite.paste(canvas, box, rng, steepness=rng.choice((0.15, 0.3, 0.7, 1.1, 1.7)))
        for chance in (0.4, 0.08):
            if rng.chance(chance * self._harshness):
                add_occlusion(canvas, box, rng)
        if side := _random_low_resolution(sprite, rng):
            canvas = photograph(at_low_resolution(canvas, side, rng), rng, harshness=0.2)
        elif rng.chance(0.9):
            canvas = photograph(canvas, rng, harshness=0.9)
        return self._randomly_cropped(canvas, box.scaled(1 / self.side, 1 / self.side), rng)

    def augmented(self, photo: Pixels, rng: Rng, design: Sprite | None = None) -> Pixels:
        """Return a randomly warped, occluded and photometrically augmented copy of a sign's crop.

        `design` is a drawing of the photographed sign. It tells whether the sign is a supplementary
        plate, and gives its aspect ratio, so that a tight crop leaves the sign whole.
        """
        side, harshness, aspect = self.side, self._harshness, design.aspect if design else 1
        steepness = rng.choice((0.15, 0.35, 0.6, 1.0)) * harshness
        canvas = randomly_warped(photo, rng, side, steepness)
        if rng.chance(0.25 * harshness):
            # Stretch the brightness first, or a painted sticker would outshine a dark photo.
            canvas = as_pixels(cv2.convertScaleAbs(canvas, None, 255 / max(int(canvas.max()), 40)))
            add_occlusion(canvas, Box(0, 0, side, side).grown(0.8), rng)
        if rng.chance(_OVEREXPOSURE_PROBABILITY * harshness):
            canvas = overexposed(canvas, rng)
        elif rng.chance(_NIGHT_PROBABILITY * harshness):
            canvas = lamplit(canvas, rng)
        has_detail = len(photo) > _DISTANT_SIGN_SIDE_RANGE[1]
        if has_detail and (distant := _random_low_resolution(design, rng)):
            canvas, has_detail = at_low_resolution(canvas, distant, rng), False
        if rng.chance(0.4 + 0.6 * harshness):
            canvas = photograph(canvas, rng, harshness * (0.7 if has_detail else 0.25))
        sign = Box.around(0.5, 0.5, min(aspect, 1), min(1 / aspect, 1)).grown(rng.uniform(0.8, 1))
        return self._randomly_cropped(canvas, sign, rng)

    def _random_sign_box(self, sprite: Sprite, rng: Rng, fill: float) -> Box:
        """Choose the bounding box of a drawn sign, near the centre of the canvas.

        If the model's preprocessing stretches crops to a square, most boxes are square too. The
        rest keep the sign's aspect ratio, because users also send square crops with an unstretched
        sign.
        """
        aspect = sprite.aspect if self._keep_aspect or rng.chance(0.4) else 1
        # The sign is seen from the side, or its crop was resized unevenly.
        if rng.chance(0.3):
            aspect *= rng.choice((rng.uniform(0.35, 1), rng.uniform(0.6, 1), rng.uniform(1, 1.4)))
        longest = self.side * fill
        width, height = longest * min(aspect, 1), longest / max(aspect, 1)
        x, y = (self.side / 2 + rng.gauss(0, 0.7 + 0.1 * max(self.side - longest, 0)) for _ in "xy")
        return Box.around(x, y, max(width, 2), max(height, 2))

    def _add_neighbours(self, canvas: Pixels, sprite: Sprite, box: Box, rng: Rng) -> None:
        """Sometimes paste other signs or supplementary plates above and below the sign at `box`.

        A plate gets neighbours most often. A real plate nearly always has some, and the classifier
        must learn to ignore them.
        """
        if rng.chance(0.15):
            sprites.paint_text_plate(canvas, box, rng)
            return
        above = self._plates if sprite.is_plate and rng.chance(0.3) else self._signs
        below = self._plates if sprite.is_plate or rng.chance(0.3) else self._signs
        chances = (0.8, 0.35) if sprite.is_plate else (0.11, 0.13)
        for neighbours, chance, direction in zip((above, below), chances, (-1, 1), strict=True):
            if neighbours and rng.chance(chance):
                neighbour = rng.choice(neighbours)
                width = box.width * rng.uniform(0.9, 1.1 if neighbour.is_plate else 1.4)
                height = width / neighbour.aspect
                y = box.centre[1] + direction * (box.height / 2 + height * 0.53)
                neighbour.paste(canvas, Box.around(box.centre[0], y, width, height), rng, 0.15)

    def _randomly_cropped(self, canvas: Pixels, sign: Box, rng: Rng) -> Pixels:
        """Apply the last augmentations at random: tight crop, truncation, squeeze and grayscale.

        `sign` is the sign's bounding box, in fractions of the canvas's width and height.
        """
        cut = whole = Box(0, 0, 1, 1)
        if self._keep_aspect and rng.chance(_TIGHT_CROP_PROBABILITY):
            cut = sign.grown(rng.uniform(1, 1.3))
        # A photo's edge or a careless crop cuts off part of the sign.
        if rng.chance(_TRUNCATION_PROBABILITY):
            x, y = (way * rng.uniform(0.15, 0.35) for way in rng.choice(_TRUNCATION_DIRECTIONS))
            cut = cut.intersection(sign.moved(x * sign.width, y * sign.height))
        left, top, right, bottom = cut.intersection(whole).scaled(*canvas.shape[1::-1]).corners()
        canvas = np.ascontiguousarray(canvas[top:bottom, left:right])
        has_detail = len(canvas) > _DISTANT_SIGN_SIDE_RANGE[1]
        if self._keep_aspect and has_detail and rng.chance(_SQUEEZE_PROBABILITY):
            canvas = resize(
                canvas, math.ceil(canvas.shape[1] * rng.uniform(0.4, 0.85)), len(canvas)
            )
        return grayscale(canvas) if rng.chance(_GRAYSCALE_PROBABILITY) else canvas


def _random_low_resolution(design: Sprite | None, rng: Rng) -> int | None:
    """Choose the side in pixels to shrink a crop to, as if distant, or None to leave its size."""
    probability, sides = _DISTANT_SIGN_PROBABILITY, _DISTANT_SIGN_SIDE_RANGE
    if design and design.is_plate:
        probability, sides = _DISTANT_PLATE_PROBABILITY, _DISTANT_PLATE_SIDE_RANGE
    return rng.randint(*sides) if rng.chance(probability) else None
