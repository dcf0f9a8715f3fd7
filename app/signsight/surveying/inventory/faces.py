"""Build a survey's signs from classes and readings, and derive the rule that each one sets.

A Face is the stored form of a class with its reading. Whenever a sign's faces change, `showing`
derives its tags and its reasons for review again.
"""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from signsight.catalogue import SignClass, class_with, conventions_of, meaning_of, osm
from signsight.catalogue.osm.rule import class_of_plate
from signsight.catalogue.reading import Reading
from signsight.catalogue.territories import KMH, MPH
from signsight.catalogue.units import with_speed
from signsight.catalogue.wording import name_of
from signsight.surveying.inventory.sign import Face, Sign, part_of

UNSURE_CLASS = "unsure class"  # A reason for review: the sign's views do not agree on its class.
# These reasons for review come from the rule, so they are replaced whenever it is derived again.
_RULE_REASONS = (osm.FIGURE_NOT_READ, osm.PLATE_NOT_READ)


def face_of(sign_class: SignClass | None, reading: Reading, country: str | None) -> Face:
    """Return the Face for a class and what was read on it, with the country's code and unit.

    `sign_class` is None for a plate that the classifier did not name. If its text was understood,
    the face has that meaning's names and no `class_id`.
    """
    named = class_of_plate(osm.ReadSign(sign_class, reading))
    if named is None:
        return Face(**asdict(reading))
    meaning = meaning_of(named)
    face = Face(
        class_id=named.class_id if named is sign_class else None,
        name=named.name,
        name_de=named.name_de,
        code=named.code_in(country),
        stvo_code=named.stvo_code,
        **asdict(replace(reading, meaning=meaning.key if meaning else named.meaning)),
    )
    if meaning and meaning.speed_kmh:
        return _in_speed_unit(face, meaning.speed_kmh, country)
    return face


def _in_speed_unit(face: Face, speed: int, country: str | None) -> Face:
    """Remove the claim of km/h from a speed sign's names and codes, if its unit may be another.

    A printed "mph" counts before the country's unit. `speed` is the number of the sign's class.
    """
    usual_unit = conventions_of(country).speed_unit
    unit = MPH if face.unit == MPH else usual_unit
    if unit == KMH:
        return face
    number = f"{face.value or speed:g}"
    return replace(
        face,
        name=face.name and with_speed(face.name, number, unit),
        name_de=face.name_de and with_speed(face.name_de, number, unit),
        code=None if usual_unit == KMH else face.code,
        stvo_code=None,
    )


def new_sign(face: Face, *, plates: Sequence[Face], doubts: Sequence[str], **facts: Any) -> Sign:
    """Build a Sign from its face, its plates from the top down, and its reasons for review.

    `facts` are further fields of Sign: its country, place, views and so on.
    """
    best_views = tuple(facts.pop("best_views", ()))
    return showing(Sign(best_views=best_views, reason=joined(doubts), **facts), face, plates)


def showing(sign: Sign, face: Face, plates: Sequence[Face]) -> Sign:
    """Return a copy of the sign with this face and these plates, and the rule that they set."""
    parts = [
        osm.ReadSign(_class_of(each, sign.country), reading_of(each)) for each in (face, *plates)
    ]
    rule = osm.rule_of(parts[0], parts[1:], sign.country)
    doubts = [reason for reason in reasons_of(sign) if reason not in _RULE_REASONS]
    return replace(
        sign,
        **part_of(face, Face),
        plates=tuple(plates),
        complete=rule.complete,
        traffic_sign=rule.traffic_sign,
        osm_tags=dict(rule.osm_tags) if rule.osm_tags else None,
        reason=joined([*doubts, *rule.reasons]),
    )


def _class_of(face: Face, country: str | None) -> SignClass | None:
    """Rebuild a face's class from the face alone, since its model may not be at hand."""
    if face.name is None:
        return None
    return SignClass(
        class_id=face.class_id or 0,
        name=face.name,
        name_de=face.name_de,
        stvo_code=face.stvo_code,
        meaning=face.meaning,
        codes={country: face.code} if country and face.code else {},
    )


def translated(sign: Sign, lang: str | None) -> Sign:
    """Return a copy of the sign with its name, and those of its plates, in a language."""

    def name_in_lang(face: Face) -> str | None:
        sign_class = class_with(face.meaning) if face.meaning else None
        if not (lang and sign_class):
            return face.name
        return name_of(sign_class, lang, sign.country, unit=MPH if face.unit == MPH else None)

    plates = tuple(replace(plate, name=name_in_lang(plate)) for plate in sign.plates)
    return replace(sign, name=name_in_lang(sign), plates=plates)


def reading_of(face: Face) -> Reading:
    """Return the fields of a face that a Reading has: its text, figure, hours and meaning."""
    return Reading(**{each.name: getattr(face, each.name) for each in fields(Reading)})


def doubted(sign: Sign, *doubts: str) -> Sign:
    """Return a copy of the sign with these further reasons for review."""
    return replace(sign, reason=joined([*reasons_of(sign), *doubts]))


def reasons_of(sign: Sign) -> list[str]:
    """Return the sign's reasons for review as a list."""
    return sign.reason.split("; ") if sign.reason else []


def joined(reasons: Sequence[str]) -> str | None:
    """Join reasons for review into a sign's `reason`, each only once. No reasons give None."""
    return "; ".join(dict.fromkeys(reasons)) or None
