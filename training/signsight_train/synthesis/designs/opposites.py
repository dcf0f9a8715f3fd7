"""Draw signs that differ from a common sign only in the detail that reverses its meaning.

A number is drawn as a maximum, minimum or advisory speed, as the end of each, and as a weight
limit. An arrow in a red ring gets a bar or none, and a supplementary plate's symbol gets a word of
exemption or none. Everything else is randomized in the same way for all of them, so the classifier
can tell the signs apart only by that detail.
"""

from collections.abc import Callable

import cv2
import numpy as np

from signsight.catalogue import GERMANY
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import VEHICLE_PLATE_SOURCES
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.arrows import draw_arrows
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.designs.figures import USUAL_SPEEDS, Figures
from signsight_train.synthesis.designs.paint import (
    BLACK,
    RED,
    SIDE,
    WHITE,
    blank_disc,
    repainted,
    strike,
)
from signsight_train.synthesis.designs.plates import blank_plate
from signsight_train.synthesis.designs.sketches import cut_out_symbol
from signsight_train.synthesis.rng import Rng

# An RGBA image of a sign, and the key of its meaning, which the catalogue may lack.
KeyedSign = tuple[Pixels, str]

# RGB colour of the blue face of synthetic minimum-speed and advisory-speed signs, before colour
# jitter.
_BLUE = (15, 80, 165)
# The box (x, y, width, height), in pixels, that a synthetic round or square sign fills on its
# canvas. The sign's number or arrow is placed in a scaled copy of it.
_WHOLE_SIGN = Box(0, 0, SIDE, SIDE)
# For each mandatory sign's catalogue key: the key of the sign that forbids the same direction.
_FORBIDDEN_DIRECTIONS = {"turn_left_ahead": "no_left_turn", "turn_right_ahead": "no_right_turn"}
# Weight limits, in tonnes, whose figure is a speed limit too.
_WEIGHTS_LIKE_SPEEDS = (5, 5, 10, 10, 15, 20, 20, 25, 30, 30, 35, 40, 45, 50, 55, 60)
# Words for "except" that supplementary plates print with a vehicle's symbol, in several languages.
_EXEMPTION_WORDS = ("frei", "ausgen.", "außer", "SAUF", "excepté", "uitgezonderd", "except")
# The box (x, y, width, height) inside the border of a supplementary plate's official drawing, in
# fractions of the drawing's sides. The vehicle symbol is cut from it for synthetic plates.
_PLATE_SYMBOL_AREA = Box(0.1, 0.12, 0.8, 0.76)


class Opposites:
    """Draws random signs from families whose members look alike and mean the opposite."""

    def __init__(self, figures: Figures, designs: list[Design]) -> None:
        """Take the typefaces of `figures`, and the vehicle symbols of the plates in `designs`."""
        self._figures = figures
        plates = {each.key: each.rgba for each in designs if each.drawing.country == GERMANY}
        self._vehicles = {
            key: cut_out_symbol(plates[key], _PLATE_SYMBOL_AREA)
            for key in VEHICLE_PLATE_SOURCES
            if key in plates
        }

    def any(self, rng: Rng) -> KeyedSign:
        """Draw a random speed sign, turn sign or vehicle plate, with its catalogue key."""
        families: dict[Callable[[Rng], KeyedSign], float] = {
            self._speed: 0.62,
            self._round_weight: 0.16,
            _turn_in_red_ring: 0.18,
            self._vehicle_plate: 0.12 if self._vehicles else 0,
        }
        rgba, key = rng.choices([*families], [*families.values()])[0](rng)
        return repainted(rgba, rng), key

    def _speed(self, rng: Rng) -> KeyedSign:
        """Draw a random speed as a maximum, minimum or advisory speed, or as the end of one."""
        speed = rng.choice(USUAL_SPEEDS)
        ink = self._figures.speed(speed, rng)
        kind = rng.choices(("speed_limit", "minimum_speed", "advisory_speed"), (5, 4, 1))[0]
        is_end = rng.chance(0.6 if kind == "speed_limit" else 0.25)
        if kind != "speed_limit":
            rgba = (
                blank_disc(_BLUE, WHITE, rng.uniform(0, 4))
                if kind == "minimum_speed"
                else _square()
            )
            lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.75, 1.05)), WHITE)
            if is_end:
                strike(rgba, RED, rng.uniform(8, 16), rng)
        elif is_end:
            rgba = _end_of_limit(ink, rng)
        else:
            rgba = blank_disc(WHITE, RED, rng.uniform(10, 17))
            lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.7, 0.8)), BLACK)
        return rgba, f"{'end_of_' * is_end}{kind}_{speed}"

    def _round_weight(self, rng: Rng) -> KeyedSign:
        """Draw a weight limit that only its small unit tells from a speed limit, such as 20 t."""
        rgba = blank_disc(WHITE, RED, rng.uniform(10, 17))
        ink = self._figures.tonnes(rng.choice(_WEIGHTS_LIKE_SPEEDS), rng)
        lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.7, 0.8)), BLACK)
        return rgba, "weight_limit"

    def _vehicle_plate(self, rng: Rng) -> KeyedSign:
        """Draw a plate with a vehicle's symbol, alone or with a word that exempts that vehicle."""
        key, symbol = rng.choice([*self._vehicles.items()])
        rgba = blank_plate(height := rng.randint(70, 110))
        is_exempt, word_side = rng.chance(0.65), rng.choice((-1, -1, 1))  # -1 is above the symbol.
        tallest = height * (0.42 if is_exempt else rng.uniform(0.42, 0.7))
        scale = min(tallest / len(symbol), 0.8 * SIDE / symbol.shape[1])
        y = height * (0.5 - 0.16 * word_side * is_exempt)
        box = Box.around(SIDE / 2, y, symbol.shape[1] * scale, len(symbol) * scale)
        lettering.stamp(rgba, symbol, box, BLACK)
        if not is_exempt:
            return rgba, key
        word, size = rng.choice(_EXEMPTION_WORDS), height * rng.uniform(0.17, 0.27)
        width = min(0.6 * size * len(word), 0.82 * SIDE)
        box = Box.around(SIDE / 2, height * (0.5 + 0.25 * word_side), width, size)
        lettering.stamp(rgba, lettering.sign_text(word, rng, "DejaVuSans"), box, BLACK)
        return rgba, VEHICLE_PLATE_SOURCES[key]


def _end_of_limit(digits: Pixels, rng: Rng) -> Pixels:
    """Draw the end of a speed limit: a bar over gray digits, or hairlines behind black ones."""
    has_hairlines = rng.chance(0.45)
    rgba = blank_disc(WHITE, rng.gray(0, 70), rng.uniform(*((7, 15) if has_hairlines else (1, 12))))
    if has_hairlines:  # They are too thin to draw at this size, so gray stripes stand for them.
        strike(rgba, rng.gray(60, 170), rng.uniform(16, 30), rng, 5, rises=rng.chance(0.9))
        lettering.stamp(rgba, digits, _WHOLE_SIGN.grown(rng.uniform(0.72, 0.92)), BLACK)
    else:
        lettering.stamp(rgba, digits, _WHOLE_SIGN.grown(rng.uniform(0.72, 1)), rng.gray(0, 160))
        stripes = rng.choice((1, 2, 3, 4, 5, 5))
        strike(rgba, rng.gray(0, 25 * stripes), rng.uniform(10, 28), rng, stripes)
    return rgba


def _turn_in_red_ring(rng: Rng) -> KeyedSign:
    """Draw a black turn arrow in a red ring. A bar forbids that turn, and no bar commands it."""
    key, arrow = rng.choice([*_FORBIDDEN_DIRECTIONS]), np.zeros((SIDE, SIDE, 3), np.uint8)
    draw_arrows(arrow, key, rng)
    rgba = blank_disc(WHITE, RED, ring := rng.uniform(8, 16))
    lettering.stamp(rgba, arrow[..., 0], _WHOLE_SIGN.grown(rng.uniform(0.7, 0.85)), BLACK)
    if rng.chance(0.5):
        return rgba, key
    strike(rgba, RED, ring * rng.uniform(0.6, 1), rng, rises=rng.chance(0.3))
    return rgba, _FORBIDDEN_DIRECTIONS[key]


def _square() -> Pixels:
    """Draw a blue square sign with a white border and no symbol, as RGBA."""
    rgba = np.full((SIDE, SIDE, 4), (*_BLUE, 255), np.uint8)
    cv2.rectangle(rgba, (1, 1), (SIDE - 2, SIDE - 2), (*WHITE, 255), 3)
    return rgba
