"""Draw the classes that have no official drawing, and whose photos differ widely.

Each sketch is built from rectangles, lines, text, and vehicle symbols that are cut out of official
drawings. Training then treats it like any other drawing.
"""

from collections.abc import Callable

import cv2
import numpy as np

from signsight.catalogue import SignClass, meaning_of
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight_train.datasets.drawings import Drawing
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.paint import BLACK, SIDE, WHITE
from signsight_train.synthesis.designs.plates import blank_plate
from signsight_train.synthesis.rng import Color

# Masks of vehicle symbols, by the catalogue key of the drawing that each was cut from.
Symbols = dict[str, Pixels]

# The box (x, y, width, height) from which a vehicle symbol is cut in each of these official
# drawings, in fractions of the drawing's sides. The symbols are reused to draw signs that have no
# official drawing.
_SYMBOL_AREAS = {
    "plate_cycles": Box(0.1, 0.12, 0.8, 0.76),
    "plate_cars": Box(0.1, 0.12, 0.8, 0.76),
    "plate_lorries": Box(0.1, 0.12, 0.8, 0.76),
    "motorhome_site": Box(0.18, 0.2, 0.64, 0.6),
}


def sketches(classes: list[SignClass], drawings: list[Drawing]) -> list[Drawing]:
    """Draw those of `classes` for which there is a sketch but no drawing in `drawings`.

    The sketches borrow vehicle symbols from `drawings`. If any of those symbols is missing, as in a
    partial catalogue, the result is empty.
    """
    by_key = {each.meaning.key: each.rgba for each in reversed(drawings) if each.meaning}
    if not by_key.keys() >= _SYMBOL_AREAS.keys():
        return []
    symbols = {key: cut_out_symbol(by_key[key], area) for key, area in _SYMBOL_AREAS.items()}
    return [
        Drawing(_SKETCHES[meaning.key](symbols), label, meaning.key, meaning)
        for label, meaning in enumerate(map(meaning_of, classes))
        if meaning and meaning.key in _SKETCHES and meaning.key not in by_key
    ]


def _street_name(_: Symbols) -> Pixels:
    """Draw a blue street-name sign."""
    rgba = np.full((32, SIDE, 4), (20, 70, 150, 255), np.uint8)
    cv2.rectangle(rgba, (2, 2), (SIDE - 3, 29), (*WHITE, 255))
    return _with_text(rgba, "Parkstraße", Box(9, 8, 110, 16), WHITE)


def _lane_guidance(_: Symbols) -> Pixels:
    """Draw a white board with two arrows, which shows two lanes shifting to the left."""
    rgba = np.ascontiguousarray(blank_plate(100).swapaxes(0, 1))
    for x in (44, 76):
        lane = np.array([(x, 116), (x, 82), (x - 20, 58), (x - 20, 30)])
        cv2.polylines(rgba, [lane], False, (*BLACK, 255), 6, cv2.LINE_AA)
        head = np.array([(x - 31, 32), (x - 9, 32), (x - 20, 12)])
        cv2.fillConvexPoly(rgba, head, (*BLACK, 255), cv2.LINE_AA)
    return rgba


def _green_arrow(symbols: Symbols) -> Pixels:
    """Draw the sign that lets only cyclists turn right on red: a green arrow and a bicycle."""
    rgba = np.ascontiguousarray(blank_plate(96).swapaxes(0, 1))
    cv2.rectangle(rgba, (25, 11), (71, 55), (*BLACK, 255), cv2.FILLED)
    _with_text(rgba, "➡", Box(29, 19, 39, 29), (20, 175, 100))
    lettering.stamp(rgba, symbols["plate_cycles"], Box(20, 84, 56, 34), BLACK)
    return _with_text(rgba, "nur", Box(28, 63, 40, 14), BLACK)


def _motorhomes(symbols: Symbols) -> Pixels:
    """Draw a supplementary plate that shows a motorhome."""
    rgba = blank_plate(70)
    lettering.stamp(rgba, symbols["motorhome_site"], Box(20, 11, 88, 48), BLACK)
    return rgba


def _towing(symbols: Symbols) -> Pixels:
    """Draw a supplementary plate that shows a lorry towing a car."""
    rgba, car = blank_plate(70), np.zeros((70, SIDE), np.uint8)
    lettering.write(car, symbols["plate_cars"], Box(70, 33, 48, 18))
    lifted = cv2.warpAffine(car, cv2.getRotationMatrix2D((110, 50), -20, 1), (SIDE, 70))
    lettering.stamp(rgba, np.asarray(lifted, np.uint8), Box(0, 4, SIDE, 70), BLACK)
    lettering.stamp(rgba, symbols["plate_lorries"], Box(9, 30, 52, 26), BLACK)
    cv2.polylines(rgba, [np.array([(48, 32), (74, 13), (76, 32)])], False, (*BLACK, 255), 2)
    return rgba


def _fire_brigade(_: Symbols) -> Pixels:
    """Draw the red-bordered plate that marks an access road for the fire brigade."""
    rgba = np.full((56, SIDE, 4), 255, np.uint8)
    cv2.rectangle(rgba, (2, 2), (SIDE - 3, 53), (200, 25, 35, 255), 6)
    _with_text(rgba, "Feuerwehr-", Box(12, 11, 104, 14), BLACK)
    return _with_text(rgba, "zufahrt", Box(29, 30, 70, 14), BLACK)


def _risk_of_ice(_: Symbols) -> Pixels:
    """Draw a supplementary plate that shows a snowflake."""
    return _with_text(blank_plate(SIDE), "❄", Box(20, 16, 88, 96), BLACK)


def _with_text(rgba: Pixels, text: str, box: Box, color: Color) -> Pixels:
    """Paint bold `text` over `box` in place, and return the same image."""
    lettering.stamp(rgba, lettering.glyph(text, "DejaVuSans-Bold", 0), box, color)
    return rgba


def cut_out_symbol(rgba: Pixels, area: Box) -> Pixels:
    """Return a tight mask of the dark symbol within `area`, a box in fractions of the image."""
    left, top, right, bottom = area.scaled(*rgba.shape[1::-1]).corners()
    mask = 255 - rgba[top:bottom, left:right, :3].max(axis=2)
    x, y, width, height = cv2.boundingRect((mask > 127).astype(np.uint8))
    return np.asarray(mask[y : y + height, x : x + width])


# The function that draws each class without an official drawing, by catalogue key.
_SKETCHES: dict[str, Callable[[Symbols], Pixels]] = {
    "street_name": _street_name,
    "lane_guidance_board": _lane_guidance,
    "green_arrow_for_cyclists": _green_arrow,
    "plate_motorhomes": _motorhomes,
    "plate_risk_of_ice": _risk_of_ice,
    "plate_vehicles_will_be_towed": _towing,
    "plate_fire_brigade_access": _fire_brigade,
}
