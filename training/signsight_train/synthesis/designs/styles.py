"""Redraw a sign's symbol in the styles of other countries.

Countries share symbols more widely than frames. The same crossroads stands in a red triangle, a
yellow diamond or a yellow triangle with a black rim, and the same ban is shown with or without a
bar. Official drawings cover few of these combinations, so the others are made here.
"""

import math

import cv2
import numpy as np

from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.paint import BLACK, RED, SIDE, WHITE, blank_disc, strike
from signsight_train.synthesis.rng import Color, Rng

# RGB colours of a warning sign's face: yellow, orange-yellow, and fluorescent yellow-green.
_WARNING_FACES = (245, 200, 20), (245, 200, 20), (240, 160, 20), (200, 235, 30)
# Range of a symbol's size, as a fraction of the largest size at which it fits inside its frame.
_SYMBOL_FILL_RANGE = (0.75, 1.02)
# The height of an equilateral triangle, as a fraction of its side.
_TRIANGLE_HEIGHT = math.sqrt(3) / 2


def in_yellow_triangle(symbol: Pixels, rng: Rng) -> Pixels:
    """Draw the mask `symbol` in a yellow triangle with a black rim, as much of Asia does."""
    height, rim = round(SIDE * _TRIANGLE_HEIGHT), rng.uniform(4, 11)
    corners = np.array([(SIDE / 2, 0), (SIDE - 1, height - 1), (0, height - 1)])
    # The rim is equally wide all round if the face is shrunk towards the triangle's centroid.
    centroid = corners.mean(axis=0)
    face = centroid + (corners - centroid) * (1 - 3 * rim / height)
    rgba = np.zeros((height, SIDE, 4), np.uint8)
    _fill(rgba, corners, BLACK)
    _fill(rgba, face, rng.choice(_WARNING_FACES))
    # The smallest triangle that holds the symbol has this height, in the mask's pixels.
    x, y = _ink_from_centre(symbol)
    needed = len(symbol) / 2 + (abs(x) * 2 * _TRIANGLE_HEIGHT - y).max()
    apex, base = face[0, 1], face[1, 1]
    largest, fill = (base - apex) / needed, rng.uniform(*_SYMBOL_FILL_RANGE)
    bottom = base - (1.03 - fill) * (base - apex) / 3
    _stamp(rgba, symbol, bottom - len(symbol) * largest * fill / 2, largest * fill)
    return rgba


def in_yellow_diamond(symbol: Pixels, rng: Rng) -> Pixels:
    """Draw the mask `symbol` in a yellow diamond, as the Americas and Australia do."""
    rgba, face = np.zeros((SIDE, SIDE, 4), np.uint8), rng.choice(_WARNING_FACES)
    directions, reach = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)]), SIDE / 2 - rng.uniform(5, 9)
    for radius, color in ((SIDE / 2, face), (SIDE / 2 - rng.uniform(0, 3), BLACK), (reach, face)):
        _fill(rgba, SIDE / 2 + directions * radius, color)
    x, y = _ink_from_centre(symbol)
    largest = reach / (abs(x) + abs(y)).max()
    _stamp(rgba, symbol, SIDE / 2, largest * rng.uniform(*_SYMBOL_FILL_RANGE))
    return rgba


def in_barred_ring(symbol: Pixels, rng: Rng) -> Pixels:
    """Draw the mask `symbol` in a red ring, with a red bar in front of it or behind it."""
    ring = rng.uniform(8, 15)
    rgba, is_bar_behind = blank_disc(WHITE, RED, ring), rng.chance(0.3)
    width, rises = ring * rng.uniform(0.6, 1), rng.chance(0.2)
    if is_bar_behind:
        strike(rgba, RED, width, rng, rises=rises)
    largest = (SIDE / 2 - ring) / np.hypot(*_ink_from_centre(symbol)).max()
    _stamp(rgba, symbol, SIDE / 2, largest * rng.uniform(*_SYMBOL_FILL_RANGE))
    if not is_bar_behind:
        strike(rgba, RED, width, rng, rises=rises)
    return rgba


def _ink_from_centre(symbol: Pixels) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y offsets of a mask's ink pixels from the mask's centre."""
    rows, columns = np.nonzero(symbol > 127)
    return columns + 0.5 - symbol.shape[1] / 2, rows + 0.5 - len(symbol) / 2


def _stamp(rgba: Pixels, symbol: Pixels, y: float, scale: float) -> None:
    """Paint the scaled symbol in black, in place, centred on the sign's axis at the height `y`."""
    box = Box.around(SIDE / 2, y, symbol.shape[1] * scale, len(symbol) * scale)
    lettering.stamp(rgba, symbol, box, BLACK)


def _fill(rgba: Pixels, corners: np.ndarray, color: Color) -> None:
    cv2.fillConvexPoly(rgba, corners.round().astype("i4"), (*color, 255), cv2.LINE_AA)
