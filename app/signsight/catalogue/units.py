"""Tell in which unit a sign's figure is meant, and restate a speed sign that is not in km/h.

A class stands for the number on a speed sign, and its `name` and `speed_kmh` assume km/h. The unit
is really the country's, unless the sign prints "mph". territories.toml has each country's units.
"""

import re
from dataclasses import replace

from signsight.catalogue.meaning import Carries
from signsight.catalogue.reading import Reading
from signsight.catalogue.sign_class import SignClass
from signsight.catalogue.table import meaning_of, meanings
from signsight.catalogue.territories import KMH, MPH, conventions_of

KMH_PER_MPH = 1.609344  # One mile in kilometres.

# These figures are distances along the road, which are in yards or miles where speeds are in mph.
_ROAD_DISTANCES = (Carries.DISTANCE, Carries.STRETCH, Carries.GAP)


def speed_unit(country: str | None, printed: str | None = None) -> str | None:
    """Return the unit of a speed sign's number: KMH, MPH, or None where signs show either.

    Args:
        country: An ISO 3166 code. Without one, a bare number is taken for km/h.
        printed: The unit that was read on the sign, if any. "mph" overrules the country.
    """
    return MPH if printed == MPH else conventions_of(country).speed_unit


def with_speed(name: str, speed: object, unit: str | None) -> str:
    """Replace the speed in a class's name, such as "30 km/h", by this number and unit."""
    return re.sub(rf"\d+ {KMH}", f"{speed} {unit}" if unit else f"{speed}", name)


def in_speed_unit(sign: SignClass, country: str | None, printed: str | None = None) -> SignClass:
    """Return a class as it is meant in a country, or with the unit that was read on its sign.

    In mph, the names say so, `speed_kmh` is converted, and codes that claim km/h are dropped. Where
    the unit is not known, the names have the bare number and there is no `speed_kmh`. A class in
    km/h, or without a speed, is returned itself. Give this the class as its model has it, since a
    second call would convert the speed again.
    """
    speed = sign.speed_kmh
    if speed is None or (unit := speed_unit(country, printed)) == KMH:
        return sign
    restated = {
        "name": with_speed(sign.name, speed, unit),
        "name_de": sign.name_de and with_speed(sign.name_de, speed, unit),
        "speed_kmh": round(speed * KMH_PER_MPH) if unit else None,
        "stvo_code": None,
        "code": None if speed_unit(country) == KMH else sign.code,
    }
    return sign.model_copy(update=restated)


def as_printed(sign: SignClass | None, reading: Reading, country: str | None) -> Reading:
    """Return a reading whose `value` and `unit` are as the sign means them in a country.

    A speed in mph gets its number and unit. A figure in a doubtful unit loses both. Any other
    reading is returned itself. `sign` is the class as its model has it, or None if there is none.
    """
    if reading.value is None:
        if sign and sign.speed_kmh and speed_unit(country, reading.unit) == MPH:
            return replace(reading, value=sign.speed_kmh, unit=MPH)
        return reading
    meaning = meanings().get(reading.meaning or "") or (meaning_of(sign) if sign else None)
    if reading.unit in doubtful_units(meaning.carries if meaning else None, country):
        return replace(reading, value=None, unit=None)
    return reading


def doubtful_units(carries: Carries | None, country: str | None) -> list[str]:
    """Return the metric symbols that may stand for another unit on this kind of sign in a country.

    On an American sign "T" is a short ton, and sizes are in feet and inches. On a British plate
    "m" is a mile, though heights and weights are metric there.
    """
    conventions = conventions_of(country)
    if not conventions.has_metric_limits:
        return ["m", "t"]
    return ["m"] if conventions.speed_unit != KMH and carries in _ROAD_DISTANCES else []
