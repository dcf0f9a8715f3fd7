"""Grammars for figures with units, as Europe's countries write them: 3,8 m, 3.5t, 3m20, 10 %.

Each grammar yields the figures that an OCR text may be, with a weight from 0 to 1 for each.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from signsight.catalogue import Carries
from signsight.catalogue.reading import letters
from signsight.catalogue.territories import KMH, MPH

# A figure's OCR probability is multiplied by this if its unit had to be restored from a look-alike
# character, such as "1" for "t".
_LOOK_ALIKE_WEIGHT = 0.35
# The OCR probability of a height, width or length is multiplied by this if its unit "m" was not
# read and had to be added.
_MISSING_UNIT_WEIGHT = 0.3
# A figure's OCR probability is multiplied by this if a decimal comma had to be inserted, as when
# "75 t" is taken for 7.5 t.
_DROPPED_COMMA_WEIGHT = 0.5
# A figure's OCR probability is multiplied by this if its value, such as 47 t, is more often a
# misreading than a real sign.
_RARE_VALUE_WEIGHT = 0.08
# The weight limits with a decimal, in tonnes, that many signs have. If the OCR drops the comma of
# one of them, as in "75 t", the comma is restored.
_COMMON_TONNES = (2.8, 3.5, 5.5, 7.5)
# Signs have every whole number of tonnes up to this weight limit. A heavier limit that the OCR
# reads is suspected of being a misreading.
_MAX_USUAL_TONNES = 28
# The weight limits above 28 tonnes that real signs have. Any other heavy limit that the OCR reads
# is down-weighted as a likely misreading.
_COMMON_HEAVY_TONNES = (30, 32, 38, 40, 44, 50)

# The characters as which the OCR reads a piece of a ring, a wedge or an arrow beside a figure.
_STRAY_CHARACTERS = " .,:;'\"()[]{}|<>←→-_*^`"
_FIGURE = re.compile(r"(\d{1,4})(?:[.,](\d\d?))?[.,]?(t|m|km|%)|(\d\d?)([mt])(\d\d?)")
_SPEED = re.compile(r"(5|[1-4]5|[1-9]0|1[0-4]0)(?:km(?:/?h)?)?")
_BETWEEN_ARROWS = re.compile(r"[↑T]?(1?) ?(.+m) ?[↑1Tt]")
# The largest distance that is accepted from the OCR of a supplementary plate, for each unit.
_MAX_DISTANCE = {"m": 5000, "km": 99}
# The unit that each of these endings is likely to be, when the OCR reads it after a number.
_UNIT_LOOK_ALIKES = dict.fromkeys("1lif!+", "t") | dict.fromkeys(("n", "rn", "in"), "m")
_UNIT_LOOK_ALIKES |= dict.fromkeys(("x", "/", "z"), "%")
# The smallest and the largest value that is accepted from the OCR for each kind of number on a
# sign. Weights are in tonnes, slopes in percent, and all others in metres.
_VALUE_RANGES = {
    Carries.WEIGHT: (1, 50),
    Carries.AXLE_LOAD: (1, 30),
    Carries.HEIGHT: (1.4, 6),
    Carries.WIDTH: (1.4, 6),
    Carries.LENGTH: (4, 30),
    Carries.SLOPE: (2, 35),
    Carries.GAP: (10, 200),
}


class Figure(NamedTuple):
    """A number with its unit."""

    value: float
    unit: str


Weighted: TypeAlias = Iterator[tuple[Figure, float]]


def limits(text: str, carries: Carries) -> Weighted:
    """Yield each value of the kind `carries` that an OCR text may mean, with its plausibility."""
    low, high = _VALUE_RANGES[carries]
    for figure, weight in _figures(text, is_size=carries.units == ("m",)):
        if figure.unit in carries.units and low <= figure.value <= high:
            yield figure, weight * _usualness(figure)


def ring_figures(text: str) -> Weighted:
    """Yield each speed, weight or size that the OCR text of a round sign may mean."""
    if speed := _SPEED.fullmatch(_tidied(text)):
        yield Figure(int(speed[1]), KMH), 1.0
        return
    yield from limits(text, Carries.WEIGHT)
    # Bare digits count as a size only on a sign that was classified as a size limit.
    if not _tidied(text).isdecimal():
        yield from limits(text, Carries.HEIGHT)


def speed_units(text: str) -> Iterator[tuple[str, float]]:
    """Yield mph or km/h with a weight of 1, if the small line below a speed's number says so."""
    if unit := {"mph": MPH, "kmh": KMH, "km": KMH}.get(letters(text)):
        yield unit, 1.0


def plate_figures(text: str, has_arrows: bool = False) -> Weighted:
    """Yield the distances and weights that a line of a plate may be.

    `has_arrows` says that the plate has an arrow at either end. An arrow on any other plate gives
    the figure a meaning that is not known, so such a line yields nothing.
    """
    if not has_arrows and re.search("[←↑→]", text):
        return
    yield from limits(text, Carries.WEIGHT)
    text = re.sub(r"^[Il](?= ?km)", "1", text)
    spellings = [(text, 1.0)]
    if has_arrows and (between := _BETWEEN_ARROWS.fullmatch(text)):
        # If the line ends in an arrow, a leading 1 is more likely the left arrow than a digit.
        spellings = [(between[2], 1.0), (between[1] + between[2], 2 * _RARE_VALUE_WEIGHT)]
    for spelling, odds in spellings:
        for figure, weight in _figures(spelling):
            # Metres with decimals are a height or a width, which some countries put on a plate.
            is_size = figure.unit == "m" and not figure.value.is_integer()
            is_distance = figure.value <= _MAX_DISTANCE.get(figure.unit, -1) and not is_size
            if is_distance and weight > _LOOK_ALIKE_WEIGHT:
                yield figure, odds * weight * _usualness(figure)


def _tidied(text: str) -> str:
    """Drop spaces and stray characters, and read the letter o as a zero."""
    return (
        text.lower().replace(" ", "").strip(_STRAY_CHARACTERS).replace("o", "0").replace("t0", "t")
    )


def _figures(text: str, is_size: bool = False) -> Weighted:
    """Yield each figure that a text may be, allowing for look-alike units and a dropped comma.

    `is_size` says that the figure is a height, a width or a length in metres.
    """
    for spelling, weight in _spellings(_tidied(text), is_size):
        found = _FIGURE.fullmatch(spelling)
        if not found:
            continue
        whole, decimals, unit = found[1] or found[4], found[2] or found[6], found[3] or found[5]
        if found[6] and not re.fullmatch(r"\d[05]|5", found[6]):
            continue  # After the unit, any other digit is a misread wedge or arrow.
        if decimals or whole[0] != "0":
            yield Figure(float(f"{whole}.{decimals or 0}"), unit), weight
        if not decimals and 2 <= len(whole) <= 3:
            value = float(f"{whole[0]}.{whole[1:]}")
            if (is_size and unit == "m") or (
                unit == "t" and value in _COMMON_TONNES and int(whole) > _MAX_USUAL_TONNES
            ):
                yield Figure(value, unit), weight * _DROPPED_COMMA_WEIGHT


def _spellings(text: str, is_size: bool) -> Iterator[tuple[str, float]]:
    """Yield the text with a misread or missing unit restored, each spelling with its weight."""
    ending = next((end for end in (text[-2:], text[-1:]) if end in _UNIT_LOOK_ALIKES), None)
    yield (
        (text.removesuffix(ending) + _UNIT_LOOK_ALIKES[ending], _LOOK_ALIKE_WEIGHT)
        if ending
        else (text, 1.0)
    )
    if re.fullmatch(r"\d[1lif]5", text):
        yield f"{text[0]}t5", _LOOK_ALIKE_WEIGHT
    if is_size and re.fullmatch(r"\d[.,]?\d\d?", text):
        yield f"{text}m", _MISSING_UNIT_WEIGHT


def _usualness(figure: Figure) -> float:
    """Return a weight from 0 to 1 for how common this value is on real signs."""
    value, unit = figure
    if unit == "t" and value.is_integer():
        return (
            1.0
            if 2 <= value <= _MAX_USUAL_TONNES or value in _COMMON_HEAVY_TONNES
            else _RARE_VALUE_WEIGHT
        )
    if unit == "m":
        return 1.0 if round(100 * value) % (5 if value < 100 else 500) == 0 else _RARE_VALUE_WEIGHT
    return 1.0
