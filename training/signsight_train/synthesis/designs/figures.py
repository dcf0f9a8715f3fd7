"""The figures in a red ring: speeds, weights and sizes, as Europe's countries write them.

All are set in the same typefaces, so that only what is written tells them apart.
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

_SIDE = 96  # Of the ring's inside.
_MIDDLE = _SIDE / 2
_DIGIT = 48  # The height at which a line is set.
_USUAL_SPEEDS = (5, *range(10, 140, 10))
_ODD_SPEEDS = (3, 4, 6, 7, 8, 12, 15, 15, 25, 25, 25, 35, 35, 45, 55, 65, 75, 85, 95, 140, 160)
_LIMITS = {Carries.WEIGHT: 5, Carries.HEIGHT: 3, Carries.WIDTH: 1.3, Carries.AXLE_LOAD: 0.7}


class Figure(NamedTuple):
    ink: Pixels  # A mask of the ring's inside.
    meaning: Meaning | None  # None for a speed that the catalogue lacks.


class _Amount(NamedTuple):
    whole: str
    decimals: str
    unit: str


class Figures:
    def __init__(self, speed_limits: list[Design]) -> None:
        """The countries' own digits are cut out of their `speed_limits`."""
        digits: dict[str, dict[str, Pixels]] = defaultdict(dict)
        for design in speed_limits:
            digits[design.drawing.country] |= _digits_of(design)
        self._typefaces = [*digits.values()]
        every = [*meanings().values()]
        self._by_speed = {each.speed_kmh: each for each in every if each.kind is Kind.SPEED_LIMIT}
        self._by_measure = {
            each.carries: each for each in reversed(every) if each.kind is Kind.VEHICLE_LIMIT
        }

    def any(self, rng: Rng) -> Figure:
        ink = np.zeros((_SIDE, _SIDE), np.uint8)
        if rng.chance(0.58):
            speed = rng.choice(_USUAL_SPEEDS if rng.chance(0.85) else _ODD_SPEEDS)
            self._write_speed(ink, speed, rng)
            return Figure(ink, self._by_speed.get(speed))
        (measure,) = rng.choices([*_LIMITS], [*_LIMITS.values()])
        self._write_limit(ink, measure, rng)
        return Figure(ink, self._by_measure[measure])

    def _write_speed(self, ink: Pixels, speed: int, rng: Rng) -> None:
        number = self._set([(digit, 1) for digit in str(speed)], rng)
        width = (31, 66, 80)[len(str(speed)) - 1] * rng.uniform(0.85, 1.1)
        box = Box.around(_MIDDLE, _MIDDLE, width, rng.uniform(40, 55))
        if rng.chance(0.07):  # The unit below the number.
            box = Box.around(_MIDDLE, 41, width * 0.92, rng.uniform(34, 44))
            unit = lettering.sign_text(rng.choice(("km", "km/h")), rng)
            lettering.write(ink, unit, Box.around(_MIDDLE, 74, rng.uniform(26, 40), 14))
        elif speed >= 10 and rng.chance(0.04):  # Or beside it, as on older German signs.
            box = Box.around(35, _MIDDLE, 50, rng.uniform(42, 54))
            lettering.write(ink, lettering.sign_text("km", rng), Box(63, box.bottom - 25, 26, 25))
        lettering.write(ink, number, box)

    def _write_limit(self, ink: Pixels, measure: Carries, rng: Rng) -> None:
        limit = _any_amount(measure, rng)
        line = (
            self._stacked(limit, rng) if rng.chance(0.2) else self._set(_spelled(limit, rng), rng)
        )
        y, height, widest = _MIDDLE, rng.uniform(36, 54), rng.uniform(72, 88)
        if measure is Carries.AXLE_LOAD:
            y, height, widest = 28, rng.uniform(24, 32), 58
            _draw_axle(ink, rng)
        elif measure is not Carries.WEIGHT:
            height = rng.uniform(28, 44)
            widest = rng.uniform(56, 68) if measure is Carries.WIDTH else widest
            ink |= _arrowheads(rng).T if measure is Carries.WIDTH else _arrowheads(rng)
        width = height * line.shape[1] / line.shape[0] * rng.uniform(0.75, 1.05)
        if width > widest:  # A long figure is set both narrower and lower.
            width, height = widest, height * (widest / width) ** rng.uniform(0.2, 0.8)
        lettering.write(ink, line, Box.around(_MIDDLE + rng.spread(2), y, width, height))

    def _stacked(self, limit: _Amount, rng: Rng) -> Pixels:
        """As in Belgium, where the unit stands above the decimals, and both are small."""
        height = _DIGIT * rng.uniform(0.45, 0.58)
        width = 0.62 * height * max(len(limit.decimals), 1)
        column = np.zeros((_DIGIT, round(width)), np.uint8)
        unit = Box(0, 0, 0.45 * height if limit.unit == "t" else width, 0.85 * (_DIGIT - height))
        if limit.decimals:
            decimals = self._set([(each, 1) for each in limit.decimals], rng)
            lettering.write(column, decimals, Box(0, _DIGIT - height, width, height))
        elif rng.chance(0.5):
            unit = unit.moved(0, _DIGIT - unit.height)
        lettering.write(column, lettering.sign_text(limit.unit, rng), unit)
        number = self._set([(each, 1) for each in limit.whole], rng)
        return np.hstack([number, np.zeros((_DIGIT, rng.randint(3, 9)), np.uint8), column])

    def _set(self, characters: list[tuple[str, float]], rng: Rng) -> Pixels:
        """One line. Each character comes with its height, as a share of a full digit's."""
        official = rng.choice(self._typefaces) if self._typefaces and rng.chance(0.55) else {}
        font, weight, gap = lettering.any_font(rng), rng.choice((0, 1, 1, 2)), rng.randint(3, 8)
        columns = []
        for character, share in characters:
            glyph = official.get(character, lettering.glyph(character, font, weight))
            height = round(_DIGIT * share)
            width = max(round(glyph.shape[1] * height / glyph.shape[0]), 2)
            is_raised = character in "TM" and share < 0.6 and rng.chance(0.3)
            above = 0 if is_raised else _DIGIT - height
            margins = (above, _DIGIT - height - above), (gap + rng.randint(0, 6) * (share < 1), 0)
            columns.append(np.pad(resize(glyph, width, height), margins))
        line = np.hstack(columns)
        return line[:, cv2.boundingRect(line)[0] :]


def _any_amount(measure: Carries, rng: Rng) -> _Amount:
    if measure.units == ("t",):
        whole = rng.choice((rng.randint(1, 9),) * 2 + (rng.randint(10, 44), rng.choice((12, 30))))
        decimals = rng.choice(("", "5", "5", str(rng.randint(1, 9)))) if whole < 10 else ""
        return _Amount(str(whole), decimals, "t")
    decimals = rng.choice(("", "{}", "{}", "{}0", "{}0", "{}5")).format(rng.randint(0, 9))
    return _Amount(str(rng.choice((2, 3, 3, 4, rng.randint(1, 6)))), decimals, "m")


def _spelled(limit: _Amount, rng: Rng) -> list[tuple[str, float]]:
    """As in 12t, 3,5 t, 7.5T, 3,30 m or 3m20."""
    whole, decimals, letter = limit
    height = rng.uniform(*(rng.choice(((0.75, 1), (0.5, 0.8))) if letter == "t" else (0.35, 0.7)))
    unit = letter.upper() if rng.chance(0.18) else letter, height
    size = 1 if rng.chance(0.7) else rng.uniform(0.55, 0.8)
    before, after = [(each, 1.0) for each in whole], [(each, size) for each in decimals]
    if decimals and rng.chance(0.12):  # As in France, where the unit stands for the comma.
        return [*before, unit, *after]
    separator = [rng.choice(((",", 0.28), (",", 0.28), (".", 0.16)))] if decimals else []
    return [*before, *separator, *after, unit]


def _arrowheads(rng: Rng) -> Pixels:
    """Those of a height limit, which point at the figure from above and below."""
    ink = np.zeros((_SIDE, _SIDE), np.uint8)
    reach, base, tip = rng.uniform(10, 24), rng.uniform(0, 6), rng.uniform(14, 24)
    corners = np.array([(_MIDDLE - reach, base), (_MIDDLE + reach, base), (_MIDDLE, tip)])
    cv2.fillConvexPoly(ink, corners.astype("i4"), (255,), cv2.LINE_AA)
    return ink | ink[::-1]


def _draw_axle(ink: Pixels, rng: Rng) -> None:
    y, reach, wheel = rng.randint(64, 70), rng.randint(20, 27), rng.randint(7, 14)
    cv2.line(ink, (48 - reach, y), (48 + reach, y), (255,), rng.randint(3, 5))
    cv2.circle(ink, (48, y), rng.randint(3, 7), (255,), cv2.FILLED)
    cv2.arrowedLine(ink, (48, 46), (48, y - 8), (255,), 2, tipLength=0.5)
    for x in (48 - reach, 48 + reach):
        cv2.rectangle(ink, (x - wheel // 2, y - 10), (x + wheel // 2, y + 10), (255,), cv2.FILLED)


def _digits_of(design: Design) -> dict[str, Pixels]:
    """Nothing, unless the design shows just the digits of its speed."""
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
