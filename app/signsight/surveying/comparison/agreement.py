"""Whether two records can show the same sign. What was not read contradicts nothing."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from signsight.catalogue.reading import Reading
from signsight.surveying.inventory.faces import reading_of
from signsight.surveying.inventory.sign import Attributes, Face, part_of


def possible_meanings(face: Face) -> set[str | None]:
    """A user's own class has no key in the catalogue, so its name stands for it."""
    return set(face.alternatives or [face.meaning or face.name])


def agrees(now: Attributes, before: Attributes) -> bool:
    """A plate that was not seen now may have been missed. A new one that was read is a change."""
    partners = _partners(now.plates, before.plates)
    added = [plate for index, plate in enumerate(now.plates) if index not in partners]
    return _fits(now, before) and all(plate == Face() for plate in added)


def completed(own: Attributes, other: Attributes) -> Attributes:
    """The first, with what only the other one has read of the same sign and its plates."""
    partners = _partners(own.plates, other.plates)
    plates = [
        _filled(plate, other.plates[partners[index]]) if index in partners else plate
        for index, plate in enumerate(own.plates)
    ]
    for index in sorted(set(range(len(other.plates))) - set(partners.values())):
        plates.insert(index, other.plates[index])
    face = _filled(own, other) if _fits(own, other) else own
    return replace(own, **part_of(face, Face), plates=tuple(plates))


def _partners(plates: Sequence[Face], others: Sequence[Face]) -> dict[int, int]:
    """By their indices. A plate that tells nothing fits any other, so it chooses last."""
    pairs = sorted(
        ((plate, other).count(Face()), one, two)
        for one, plate in enumerate(plates)
        for two, other in enumerate(others)
        if _fits(plate, other)
    )
    partners: dict[int, int] = {}
    for _, one, two in pairs:
        if two not in partners.values():
            partners.setdefault(one, two)
    return partners


def _fits(one: Face, other: Face) -> bool:
    if Face() in (one, other):
        return True
    if possible_meanings(one).isdisjoint(possible_meanings(other)):
        return False
    first, second = _read(one), _read(other)
    return Reading(**second | first).agrees_with(Reading(**first | second))


def _filled(face: Face, other: Face) -> Face:
    named = face if face.name and not face.alternatives else other
    return replace(named, **_read(other) | _read(face))


def _read(face: Face) -> dict[str, Any]:
    return {key: value for key, value in asdict(reading_of(face)).items() if value is not None}
