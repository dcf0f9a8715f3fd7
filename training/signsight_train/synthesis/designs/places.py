"""Draw town signs and street-name signs with random names.

The catalogue draws each with one name. Varying the name teaches the classifier the sign's layout
and colours, and not that example's letters.
"""

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.paint import BLACK, RED, SIDE, WHITE
from signsight_train.synthesis.rng import Color, Rng

# RGB colour of a German town sign's face.
_TOWN_YELLOW = (240, 200, 10)
# RGB colour of the blue street-name signs.
_STREET_BLUE = (20, 70, 150)
# Probability that a synthetic town sign is French: white, with capitals and a red border. The
# others are German.
_FRENCH_PROBABILITY = 0.25


def town_entrance(rng: Rng) -> Pixels:
    """Draw a town's entrance sign as RGBA: a large name, with smaller lines above and below it."""
    if rng.chance(_FRENCH_PROBABILITY):
        return _french_town_sign(rng, border=RED)
    rgba = _board(rng.randint(76, 92), _TOWN_YELLOW, BLACK, rng.randint(1, 3))
    small, large = rng.uniform(0.11, 0.17), rng.uniform(0.2, 0.3)
    heights = [small] * rng.choice((0, 0, 1)) + [large] + [small] * rng.choice((0, 1, 1, 1, 2))
    lines = [(_name(rng, words=1 if each == large else 2), each) for each in heights]
    return _with_lines(rgba, lines, Box(0, 0, SIDE, len(rgba)), BLACK, rng)


def town_exit(rng: Rng) -> Pixels:
    """Draw a town's exit sign as RGBA, on which a red bar strikes out the name."""
    if rng.chance(_FRENCH_PROBABILITY):
        rgba = _french_town_sign(rng, border=BLACK)
        cv2.line(rgba, (8, len(rgba) - 6), (SIDE - 8, 6), (*RED, 255), 6, cv2.LINE_AA)
        return rgba
    height = rng.randint(76, 92)
    rgba, middle = _board(height, _TOWN_YELLOW, BLACK, rng.randint(1, 3)), height // 2
    cv2.line(rgba, (3, middle), (SIDE - 4, middle), (*BLACK, 255), rng.randint(1, 2))
    cv2.line(rgba, (10, height - 9), (SIDE - 10, middle + 6), (*RED, 255), rng.randint(5, 9))
    _with_lines(
        rgba, [(_name(rng), rng.uniform(0.4, 0.6))], Box(0, middle, SIDE, middle), BLACK, rng
    )
    if rng.chance(0.85):  # The upper half usually names the next town.
        lines = [(_name(rng), 0.4), (f"{rng.randint(1, 15)} km", 0.24)][: rng.choice((1, 2, 2))]
        _with_lines(rgba, lines, Box(2, 2, SIDE - 22, middle - 2), BLACK, rng)
    if rng.chance(0.8):
        arrow = lettering.glyph("↑", "DejaVuSans-Bold", 0)
        lettering.stamp(rgba, arrow, Box(SIDE - 24, 8, 15, middle - 14), BLACK)
    return rgba


def street_name(rng: Rng) -> Pixels:
    """Draw a blue or white street-name sign as RGBA."""
    face, ink = rng.choice(((_STREET_BLUE, WHITE), (WHITE, BLACK)))
    rgba = _board(rng.randint(20, 34), face, ink, 1)
    name = _name(rng) + rng.choice(("straße", "str.", "weg", "gasse"))
    return _with_lines(
        rgba, [(name, rng.uniform(0.45, 0.62))], Box(0, 0, SIDE, len(rgba)), ink, rng
    )


def works_notice(rng: Rng) -> Pixels:
    """Draw a yellow road-works notice in capitals, as a hard negative for town signs."""
    rgba = _board(
        rng.randint(60, 100), rng.jittered(_TOWN_YELLOW, 20), BLACK, rng.choice((0, 0, 2))
    )
    lines = [(_name(rng).upper(), rng.uniform(0.16, 0.24)) for _ in range(rng.choice((2, 2, 3)))]
    return _with_lines(rgba, lines, Box(0, 0, SIDE, len(rgba)), BLACK, rng)


def _french_town_sign(rng: Rng, border: Color) -> Pixels:
    rgba = _board(rng.randint(32, 60), WHITE, border, 6 if border == RED else 2)
    count = 1 if len(rgba) < 45 else 2
    lines = [(_name(rng).upper(), 0.48 / count**0.9) for _ in range(count)]
    return _with_lines(rgba, lines, Box(4, 0, SIDE - 8, len(rgba)), BLACK, rng)


def _board(height: int, face: Color, border: Color, border_width: int) -> Pixels:
    """Draw an empty board, `SIDE` pixels wide, with a line near its edge."""
    rgba = np.full((height, SIDE, 4), (*face, 255), np.uint8)
    if border_width:
        cv2.rectangle(rgba, (3, 3), (SIDE - 4, height - 4), (*border, 255), border_width)
    return rgba


def _name(rng: Rng, words: int = 1) -> str:
    """Make up a name whose consonants and vowels alternate, so that it has a real name's shape."""
    alphabets = "bdfghklmnnprrssttwz", "aaeeeiou"
    spelled = (
        "".join(
            rng.choice(alphabets[place % 2]) for place in range(rng.randint(4, 12 // words + 1))
        )
        for _ in range(words)
    )
    return " ".join(spelled).title()


def _with_lines(
    rgba: Pixels, lines: list[tuple[str, float]], area: Box, ink: Color, rng: Rng
) -> Pixels:
    """Write centred lines of text into `area`, in place, and return the same image.

    Each line comes with its height, as a fraction of the area's.
    """
    font = lettering.random_font(rng)
    gap = min((1 - sum(share for _, share in lines)) / (len(lines) + 1), rng.uniform(0.08, 0.16))
    y = area.y + area.height * (1 - sum(share + gap for _, share in lines) + gap) / 2
    for text, share in lines:
        mask, height = lettering.sign_text(text, rng, font), share * area.height
        natural = height * mask.shape[1] / len(mask) * rng.uniform(0.75, 1.05)
        width = min(natural, area.width * rng.uniform(0.78, 0.88))
        lettering.stamp(rgba, mask, Box(area.centre[0] - width / 2, y, width, height), ink)
        y += height + gap * area.height
    return rgba
