"""Make signs from classes and readings, with all that follows from them."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from signsight.catalogue import SignClass, meaning_of, osm
from signsight.catalogue.osm.rule import class_of_plate
from signsight.catalogue.reading import Reading
from signsight.surveying.inventory.sign import Face, Sign, part_of

UNSURE_CLASS = "unsure class"
_UNREAD = (osm.FIGURE_NOT_READ, osm.PLATE_NOT_READ)


def face_of(sign_class: SignClass | None, reading: Reading, country: str | None) -> Face:
    """A plate that hangs there but was not recognized has no class."""
    of_the_model = sign_class
    sign_class = class_of_plate(osm.ReadSign(sign_class, reading))
    if sign_class is None:
        return Face(**asdict(reading))
    meaning = meaning_of(sign_class)
    return Face(
        class_id=of_the_model.class_id
        if of_the_model and meaning_of(of_the_model) == meaning
        else None,
        name=sign_class.name,
        name_de=sign_class.name_de,
        code=sign_class.code_in(country),
        stvo_code=sign_class.stvo_code,
        **asdict(replace(reading, meaning=meaning.key if meaning else sign_class.meaning)),
    )


def new_sign(face: Face, *, plates: Sequence[Face], doubts: Sequence[str], **facts: Any) -> Sign:
    """`facts` are further fields of Sign: its country, place, views and so on."""
    best_views = tuple(facts.pop("best_views", ()))
    return showing(Sign(best_views=best_views, reason=joined(doubts), **facts), face, plates)


def showing(sign: Sign, face: Face, plates: Sequence[Face]) -> Sign:
    """The sign with this face and these plates, and the rule that they set."""
    parts = [
        osm.ReadSign(_class_of(each, sign.country), reading_of(each)) for each in (face, *plates)
    ]
    rule = osm.rule_of(parts[0], parts[1:], sign.country)
    doubts = [reason for reason in reasons_of(sign) if reason not in _UNREAD]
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


def reading_of(face: Face) -> Reading:
    return Reading(**{each.name: getattr(face, each.name) for each in fields(Reading)})


def doubted(sign: Sign, *doubts: str) -> Sign:
    return replace(sign, reason=joined([*reasons_of(sign), *doubts]))


def reasons_of(sign: Sign) -> list[str]:
    return sign.reason.split("; ") if sign.reason else []


def joined(reasons: Sequence[str]) -> str | None:
    return "; ".join(dict.fromkeys(reasons)) or None
