"""Typeset the number inside a red ring: a speed, a weight or a size, in Europe's notations.

The digits are cut out of official speed-limit drawings, or rendered in ordinary fonts. All kinds of
limit share these typefaces, so the classifier can tell them apart only by what is written.
"""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np

from signsight.catalogue import Carries, Kind, Meaning, meanings
from signsight.primitives.arrays import Pixels, resize
from signsight.primitives.box import Box
from signsight_train.synthesis import lettering
from signsight_train.synthesis.designs.design import Design
from signsight_train.synthesis.rng import Rng

# Side, in pixels, of the square mask in which the number for a synthetic speed, weight or size
# limit is typeset. The mask is later stretched over the inside of the sign's red ring.
_MASK_SIDE = 96
# The x and y coordinate, in pixels, of the centre of the square mask in which a synthetic limit
# sign's number is typeset.
_CENTRE = _MASK_SIDE / 2
# Height, in pixels, at which the digits of a synthetic limit sign are typeset, before the line is
# scaled to fit the sign's red ring.
_DIGIT_HEIGHT = 48
# The speed limits, in km/h, that most synthetic speed signs show.
USUAL_SPEEDS = (5, *range(10, 140, 10))
# Uncommon speed limits, in km/h, that some synthetic training signs show, so that the classifier
# does not mistake them for common ones. Repeated entries are drawn more often.
_RARE_SPEEDS = (3, 4, 6, 7, 8, 12, 15, 15, 25, 25, 25, 35, 35, 45, 55, 65, 75, 85, 95, 140, 160)
# Relative frequency with which each kind of vehicle limit is drawn on a synthetic sign.
_LIMIT_FREQUENCIES = {
    Carries.WEIGHT: 5,
    Carries.HEIGHT: 3,
    Carries.WIDTH: 1.3,
    Carries.AXLE_LOAD: 0.7,
}


class Figure(NamedTuple):
    """A typeset number for the inside of a red ring, and what the resulting sign means."""

    ink: Pixels  # A square mask of the ring's inside, in which 255 is ink.
    meaning: Meaning | None  # The meaning is None for a speed that the catalogue lacks.


class _Amount(NamedTuple):
    """A weight or a size as text: 7.5 tonnes is ("7", "5", "t")."""

    whole: str
    decimals: str
    unit: str


class Figures:
    """Typesets random speed, weight, height, width and axle-load limits as masks."""

    def __init__(self, speed_limits: list[Design]) -> None:
        """Collect each country's official digits, by cutting them out of its `speed_limits`."""
        digits: dict[str, dict[str, Pixels]] = defaultdict(dict)
        for design in speed_limits:
            digits[design.drawing.country] |= _cut_out_digits(design)
        self._typefaces = [*digits.values()]
        every = [*meanings().values()]
        self._by_speed = {each.speed_kmh: each for each in every if each.kind is Kind.SPEED_LIMIT}
        self._by_measure = {
            each.carries: each for each in reversed(every) if each.kind is Kind.VEHICLE_LIMIT
        }

    def any(self, rng: Rng) -> Figure:
        """Typeset a random speed limit or vehicle limit, and return its mask and meaning."""
        if rng.chance(0.58):
            speed = rng.choice(USUAL_SPEEDS if rng.chance(0.85) else _RARE_SPEEDS)
            return Figure(self.speed(speed, rng), self._by_speed.get(speed))
        ink = np.zeros((_MASK_SIDE, _MASK_SIDE), np.uint8)
        (measure,) = rng.choices([*_LIMIT_FREQUENCIES], [*_LIMIT_FREQUENCIES.values()])
        self._write_limit(ink, measure, rng)
        return Figure(ink, self._by_measure[measure])

    def speed(self, speed: int, rng: Rng) -> Pixels:
        """Typeset `speed` as a square mask of a ring's inside, occasionally with its unit."""
        ink = np.zeros((_MASK_SIDE, _MASK_SIDE), np.uint8)
        number = self._typeset([(digit, 1) for digit in str(speed)], rng)
        width = (31, 66, 80)[len(str(speed)) - 1] * rng.uniform(0.85, 1.1)
        box = Box.around(_CENTRE, _CENTRE, width, rng.uniform(40, 55))
        if rng.chance(0.07):  # Some signs print the unit below the number.
            box = Box.around(_CENTRE, 41, width * 0.92, rng.uniform(34, 44))
            unit = lettering.sign_text(rng.choice(("km", "km/h")), rng)
            lettering.write(ink, unit, Box.around(_CENTRE, 74, rng.uniform(26, 40), 14))
        # Older German signs print the unit beside the number.
        elif speed >= 10 and rng.chance(0.04):
            box = Box.around(35, _CENTRE, 50, rng.uniform(42, 54))
            lettering.write(ink, lettering.sign_text("km", rng), Box(63, box.bottom - 25, 26, 25))
        lettering.write(ink, number, box)
        return ink

    def tonnes(self, weight: int, rng: Rng) -> Pixels:
        """Typeset a weight as large as a speed, with a small unit, as a mask of a ring's inside."""
        ink, digits = np.zeros((_MASK_SIDE, _MASK_SIDE), np.uint8), str(weight)
        line = self._typeset([*((each, 1.0) for each in digits), ("t", rng.uniform(0.4, 0.7))], rng)
        width = (46, 76)[len(digits) - 1] * rng.uniform(0.9, 1.12)
        box = Box.around(_CENTRE + rng.uniform(0, 4), _CENTRE, width, rng.uniform(40, 55))
        lettering.write(ink, line, box)
        return ink

    def _write_limit(self, ink: Pixels, measure: Carries, rng: Rng) -> None:
        """Write a random weight or size into the mask `ink`, with its arrowheads or axle symbol."""
        limit = _random_amount(measure, rng)
        line = (
            self._typeset_stacked(limit, rng)
            if rng.chance(0.2)
            else self._typeset(_characters_of(limit, rng), rng)
        )
        y, height, widest = _CENTRE, rng.uniform(36, 54), rng.uniform(72, 88)
        if measure is Carries.AXLE_LOAD:
            y, height, widest = 28, rng.uniform(24, 32), 58
            _draw_axle(ink, rng)
        elif measure is not Carries.WEIGHT:
            height = rng.uniform(28, 44)
            widest = rng.uniform(56, 68) if measure is Carries.WIDTH else widest
            ink |= _arrowheads(rng).T if measure is Carries.WIDTH else _arrowheads(rng)
        width = height * line.shape[1] / line.shape[0] * rng.uniform(0.75, 1.05)
        if width > widest:  # A number that is too wide is both condensed and made shorter.
            width, height = widest, height * (widest / width) ** rng.uniform(0.2, 0.8)
        lettering.write(ink, line, Box.around(_CENTRE + rng.spread(2), y, width, height))

    def _typeset_stacked(self, limit: _Amount, rng: Rng) -> Pixels:
        """Typeset a limit as a mask in the Belgian style: a small unit above small decimals."""
        height = _DIGIT_HEIGHT * rng.uniform(0.45, 0.58)
        width = 0.62 * height * max(len(limit.decimals), 1)
        column = np.zeros((_DIGIT_HEIGHT, round(width)), np.uint8)
        unit = Box(
            0, 0, 0.45 * height if limit.unit == "t" else width, 0.85 * (_DIGIT_HEIGHT - height)
        )
        if limit.decimals:
            decimals = self._typeset([(each, 1) for each in limit.decimals], rng)
            lettering.write(column, decimals, Box(0, _DIGIT_HEIGHT - height, width, height))
        elif rng.chance(0.5):
            unit = unit.moved(0, _DIGIT_HEIGHT - unit.height)
        lettering.write(column, lettering.sign_text(limit.unit, rng), unit)
        number = self._typeset([(each, 1) for each in limit.whole], rng)
        return np.hstack([number, np.zeros((_DIGIT_HEIGHT, rng.randint(3, 9)), np.uint8), column])

    def _typeset(self, characters: list[tuple[str, float]], rng: Rng) -> Pixels:
        """Typeset one line in a random typeface, as a mask.

        `characters` pairs each character with its height, as a fraction of a full digit's height.
        """
        official = rng.choice(self._typefaces) if self._typefaces and rng.chance(0.55) else {}
        font, weight, gap = lettering.random_font(rng), rng.choice((0, 1, 1, 2)), rng.randint(3, 8)
        columns = []
        for character, share in characters:
            glyph = official.get(character, lettering.glyph(character, font, weight))
            height = round(_DIGIT_HEIGHT * share)
            width = max(round(glyph.shape[1] * height / glyph.shape[0]), 2)
            is_raised = character in "TM" and share < 0.6 and rng.chance(0.3)
            above = 0 if is_raised else _DIGIT_HEIGHT - height
            margins = (
                (above, _DIGIT_HEIGHT - height - above),
                (gap + rng.randint(0, 6) * (share < 1), 0),
            )
            columns.append(np.pad(resize(glyph, width, height), margins))
        line = np.hstack(columns)
        return line[:, cv2.boundingRect(line)[0] :]


def _random_amount(measure: Carries, rng: Rng) -> _Amount:
    """Choose a plausible random limit for `measure`: a weight in tonnes, or a size in metres."""
    if measure.units == ("t",):
        # Round weights are frequent here, because only the unit tells 20t from a speed of 20.
        tens = 10 * rng.randint(1, 6)
        whole = rng.choice((rng.randint(1, 9),) * 3 + (rng.randint(10, 60), 12, tens, tens, tens))
        decimals = rng.choice(("", "5", "5", str(rng.randint(1, 9)))) if whole < 10 else ""
        return _Amount(str(whole), decimals, "t")
    decimals = rng.choice(("", "{}", "{}", "{}0", "{}0", "{}5")).format(rng.randint(0, 9))
    return _Amount(str(rng.choice((2, 3, 3, 4, rng.randint(1, 6)))), decimals, "m")


def _characters_of(limit: _Amount, rng: Rng) -> list[tuple[str, float]]:
    """Spell a limit in a random notation, such as 12t, 3,5t, 7.5T, 3,30m or 3m20.

    Returns:
        Each character with its height, as a fraction of a full digit's height.
    """
    whole, decimals, letter = limit
    height = rng.uniform(*(rng.choice(((0.75, 1), (0.5, 0.8))) if letter == "t" else (0.35, 0.7)))
    unit = letter.upper() if rng.chance(0.18) else letter, height
    size = 1 if rng.chance(0.7) else rng.uniform(0.55, 0.8)
    before, after = [(each, 1.0) for each in whole], [(each, size) for each in decimals]
    if decimals and rng.chance(0.12):  # French signs put the unit in place of the comma.
        return [*before, unit, *after]
    separator = [rng.choice(((",", 0.28), (",", 0.28), (".", 0.16)))] if decimals else []
    return [*before, *separator, *after, unit]


def _arrowheads(rng: Rng) -> Pixels:
    """Draw a mask of a height limit's two arrowheads, which point in from above and below."""
    ink = np.zeros((_MASK_SIDE, _MASK_SIDE), np.uint8)
    reach, base, tip = rng.uniform(10, 24), rng.uniform(0, 6), rng.uniform(14, 24)
    corners = np.array([(_CENTRE - reach, base), (_CENTRE + reach, base), (_CENTRE, tip)])
    cv2.fillConvexPoly(ink, corners.astype("i4"), (255,), cv2.LINE_AA)
    return ink | ink[::-1]


def _draw_axle(ink: Pixels, rng: Rng) -> None:
    """Draw an axle-load sign's symbol, an axle under an arrow, into the lower half of `ink`."""
    y, reach, wheel = rng.randint(64, 70), rng.randint(20, 27), rng.randint(7, 14)
    cv2.line(ink, (48 - reach, y), (48 + reach, y), (255,), rng.randint(3, 5))
    cv2.circle(ink, (48, y), rng.randint(3, 7), (255,), cv2.FILLED)
    cv2.arrowedLine(ink, (48, 46), (48, y - 8), (255,), 2, tipLength=0.5)
    for x in (48 - reach, 48 + reach):
        cv2.rectangle(ink, (x - wheel // 2, y - 10), (x + wheel // 2, y + 10), (255,), cv2.FILLED)


def _cut_out_digits(design: Design) -> dict[str, Pixels]:
    """Cut the digits out of a speed-limit design, and return their masks by digit.

    The result is empty unless the design has exactly one dark blob for each digit of its speed.
    """
    darkness = (255 - design.rgba[..., 0]) * np.asarray(design.field)
    outlines, _ = cv2.findContours((darkness > 127).astype(np.uint8), cv2.RETR_EXTERNAL, 1)
    boxes = sorted(tuple(cv2.boundingRect(each)) for each in outlines if cv2.contourArea(each) > 20)
    number = str(design.drawing.meaning and design.drawing.meaning.speed_kmh)
    if len(boxes) != len(number):
        return {}
    return {
        digit: darkness[y : y + height, x : x + width]
        for digit, (x, y, width, height) in zip(number, boxes, strict=True)
    }
