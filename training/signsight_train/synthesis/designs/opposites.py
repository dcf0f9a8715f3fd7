"""Draw signs that differ from a common sign only in the detail that reverses its meaning.

A speed is drawn as a limit, a minimum, an advice and the end of each. An arrow in a red ring gets a
bar or none, and a supplementary plate's symbol gets a word of exemption or none. All else varies
alike, so the classifier can tell the signs apart only by that detail.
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
from signsight_train.synthesis.designs.paint import BLACK, SIDE, WHITE, repainted
from signsight_train.synthesis.designs.plates import blank_plate
from signsight_train.synthesis.designs.sketches import cut_out_symbol
from signsight_train.synthesis.rng import Color, Rng

# An RGBA image of a sign, and the key of its meaning, which the catalogue may lack.
KeyedSign = tuple[Pixels, str]

# RGB colour of the red ring and bar on synthetic training signs, before colour jitter.
_RED = (205, 25, 35)
# RGB colour of the blue face of synthetic minimum-speed and advisory-speed signs, before colour
# jitter.
_BLUE = (15, 80, 165)
# The box (x, y, width, height), in pixels, that a synthetic round or square sign fills on its
# canvas. The sign's number or arrow is placed in a scaled copy of it.
_WHOLE_SIGN = Box(0, 0, SIDE, SIDE)
# For each mandatory sign's catalogue key: the key of the sign that forbids the same direction.
_FORBIDDEN_DIRECTIONS = {"turn_left_ahead": "no_left_turn", "turn_right_ahead": "no_right_turn"}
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
            self._speed: 0.7,
            _turn_in_red_ring: 0.18,
            self._vehicle_plate: 0.12 if self._vehicles else 0,
        }
        rgba, key = rng.choices([*families], [*families.values()])[0](rng)
        return repainted(rgba, rng), key

    def _speed(self, rng: Rng) -> KeyedSign:
        """Draw a random speed as a limit, a minimum or an advice, or as the end of one."""
        speed = rng.choice(USUAL_SPEEDS)
        ink = self._figures.speed(speed, rng)
        kind = rng.choices(("speed_limit", "minimum_speed", "advisory_speed"), (5, 4, 1))[0]
        is_end = rng.chance(0.6 if kind == "speed_limit" else 0.25)
        if kind != "speed_limit":
            rgba = _disc(_BLUE, WHITE, rng.uniform(0, 4)) if kind == "minimum_speed" else _square()
            lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.75, 1.05)), WHITE)
            if is_end:
                _strike(rgba, _RED, rng.uniform(8, 16), rng)
        elif is_end:
            rgba = _disc(WHITE, rng.gray(0, 70), rng.uniform(1, 14))
            lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.72, 1)), rng.gray(0, 160))
            # Gray stripes stand for hairlines, which are too thin to draw at this size.
            stripes = rng.choice((1, 2, 3, 4, 5, 5))
            _strike(rgba, rng.gray(0, 30 * stripes), rng.uniform(10, 28), rng, stripes)
        else:
            rgba = _disc(WHITE, _RED, rng.uniform(10, 17))
            lettering.stamp(rgba, ink, _WHOLE_SIGN.grown(rng.uniform(0.7, 0.8)), BLACK)
        return rgba, f"{'end_of_' * is_end}{kind}_{speed}"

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


def _turn_in_red_ring(rng: Rng) -> KeyedSign:
    """Draw a black turn arrow in a red ring. A bar forbids that turn, and no bar commands it."""
    key, arrow = rng.choice([*_FORBIDDEN_DIRECTIONS]), np.zeros((SIDE, SIDE, 3), np.uint8)
    draw_arrows(arrow, key, rng)
    rgba = _disc(WHITE, _RED, ring := rng.uniform(8, 16))
    lettering.stamp(rgba, arrow[..., 0], _WHOLE_SIGN.grown(rng.uniform(0.7, 0.85)), BLACK)
    if rng.chance(0.5):
        return rgba, key
    _strike(rgba, _RED, ring * rng.uniform(0.6, 1), rng, rises=rng.chance(0.3))
    return rgba, _FORBIDDEN_DIRECTIONS[key]


def _disc(face: Color, rim: Color, rim_width: float) -> Pixels:
    """Draw a round sign without a symbol as RGBA, with a rim of `rim_width` pixels."""
    radius = np.hypot(*(np.indices((SIDE, SIDE)) - (SIDE - 1) / 2))[..., None]
    rgb = np.where(radius < SIDE / 2 - rim_width, face, rim)
    return np.dstack([rgb, 255 * (radius < SIDE / 2)]).astype(np.uint8)


def _square() -> Pixels:
    """Draw a blue square sign with a white border and no symbol, as RGBA."""
    rgba = np.full((SIDE, SIDE, 4), (*_BLUE, 255), np.uint8)
    cv2.rectangle(rgba, (1, 1), (SIDE - 2, SIDE - 2), (*WHITE, 255), 3)
    return rgba


def _strike(
    rgba: Pixels, color: Color, width: float, rng: Rng, stripes: int = 1, rises: bool = True
) -> None:
    """Paint a diagonal band of `width` pixels through a sign's centre, in place.

    The band is solid, or made of several `stripes`. If it `rises`, it ends at the top right.
    """
    y, x = np.indices((SIDE, SIDE)) - (SIDE - 1) / 2
    angle = np.radians(rng.uniform(30, 48))  # This is the band's angle from the vertical.
    across = (x if rises else -x) * np.cos(angle) + y * np.sin(angle)
    position = (across / width + 0.5) * (2 * stripes - 1)  # Stripes and gaps are 1 wide here.
    rgba[(abs(across) < width / 2) & (position % 2 < 1), :3] = color
