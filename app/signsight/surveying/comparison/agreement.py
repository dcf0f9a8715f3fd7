"""Decide whether two records can show the same sign, and fill one in from the other.

Records are compared by the class and the reading of the sign and of each supplementary plate. A
field that was not read contradicts nothing, and a blank plate, with neither class nor reading, fits
any plate. The review page has the same rule in scripts/matching/agreement.js.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from signsight.catalogue.reading import Reading, letters
from signsight.surveying.inventory.faces import reading_of
from signsight.surveying.inventory.sign import Attributes, Face, part_of

_BLANK_PLATE = Face()  # A plate that was seen, but neither classified nor read.


def possible_meanings(face: Face) -> set[str | None]:
    """Return the catalogue keys that a sign or plate may have.

    A mapper's value can leave several open. A user's own class has no key, so its name stands in.
    """
    return set(face.alternatives or [face.meaning or face.name])


def agrees(now: Attributes, before: Attributes) -> bool:
    """Tell whether the sign seen `now` can be the one seen `before`, unchanged.

    A plate that is not seen now may have been missed. A new plate is a change unless it is blank.
    """
    partners = _plate_partners(now.plates, before.plates)
    added = [plate for index, plate in enumerate(now.plates) if index not in partners]
    return _faces_agree(now, before) and all(plate == _BLANK_PLATE for plate in added)


def completed(own: Attributes, other: Attributes) -> Attributes:
    """Return the sign `own`, with the readings and plates that only `other` has."""
    partners = _plate_partners(own.plates, other.plates)
    plates = [
        _filled(plate, other.plates[partners[index]]) if index in partners else plate
        for index, plate in enumerate(own.plates)
    ]
    for index in sorted(set(range(len(other.plates))) - set(partners.values())):
        plates.insert(index, other.plates[index])
    face = _filled(own, other) if _faces_agree(own, other) else own
    return replace(own, **part_of(face, Face), plates=tuple(plates))


def _plate_partners(plates: Sequence[Face], others: Sequence[Face]) -> dict[int, int]:
    """Pair two lists of plates by their indices. A blank plate fits any, so it is paired last."""
    pairs = sorted(
        ((plate, other).count(_BLANK_PLATE), one, two)
        for one, plate in enumerate(plates)
        for two, other in enumerate(others)
        if _faces_agree(plate, other)
    )
    partners: dict[int, int] = {}
    for _, one, two in pairs:
        if two not in partners.values():
            partners.setdefault(one, two)
    return partners


def _faces_agree(one: Face, other: Face) -> bool:
    """Tell whether two signs or plates can be of one class, and differ in nothing read on both.

    A plate of no class is known by its words, so it agrees with any plate that has those words.
    """
    if _BLANK_PLATE in (one, other):
        return True
    if not (one.name and other.name) and one.text and other.text:
        return letters(one.text) == letters(other.text)
    if possible_meanings(one).isdisjoint(possible_meanings(other)):
        return False
    first, second = _read_fields(one), _read_fields(other)
    return Reading(**second | first).agrees_with(Reading(**first | second))


def _filled(face: Face, other: Face) -> Face:
    """Return `face` with the class and the readings that only `other` has."""
    named = face if face.name and not face.alternatives else other
    return replace(named, **_read_fields(other) | _read_fields(face))


def _read_fields(face: Face) -> dict[str, Any]:
    """Return what was read on a sign or plate, without `meaning`, which belongs to its class."""
    reading = asdict(replace(reading_of(face), meaning=None))
    return {key: value for key, value in reading.items() if value is not None}
