"""List the classes that a reviewer can choose from.

Each choice is plain JSON with all that the page needs of a class: its names in all languages, the
words to search it by, its drawing, the fields that it gives a sign, and the notation from which
rule.js computes the rule.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from signsight.catalogue import (
    PLATE,
    Kind,
    SignClass,
    class_with,
    classes_of,
    meaning_of,
    meanings,
    osm,
)
from signsight.catalogue.reading import Reading
from signsight.catalogue.territories import MPH
from signsight.catalogue.wording import name_of
from signsight.model.model import Model
from signsight.surveying.inventory.faces import face_of
from signsight.surveying.inventory.gis import Json
from signsight.surveying.inventory.sign import Sign
from signsight.surveying.output.review.embedding import data_url
from signsight.translation import ENGLISH, LANGUAGES

# The fields of a class that the page's search looks through.
_SEARCHED_FIELDS = {"name", "name_de", "category", "speed_kmh", "keywords"}


def choices_by_country(model: Model, signs: Sequence[Sign]) -> tuple[Json, list[str]]:
    """Return the choices for each country that the signs are in, and the drawings of all choices.

    The key for signs of no known country is "". A choice's `picture` is an index into the drawings,
    which are data URLs, so that a drawing which several countries share is embedded once.
    """
    countries: Iterable[str | None] = dict.fromkeys(sign.country for sign in signs)
    by_country = {
        country or "": _choices_in(model, country, signs)
        for country in countries or [model.vocabulary(None).country]
    }
    indices: dict[bytes, int] = {}
    for choices in by_country.values():
        for choice in choices:
            if picture := choice.get("picture"):
                choice["picture"] = indices.setdefault(picture, len(indices))
    return by_country, [data_url("image/png", picture) for picture in indices]


def _choices_in(model: Model, country: str | None, signs: Sequence[Sign]) -> list[Json]:
    """Return the choices for a country: the model's classes, and then those that it lacks.

    The latter have no class id and no drawing. They are the country's other signs, every other
    supplementary plate, since words can give a plate any meaning, and any class that `signs` have.
    """
    vocabulary = model.vocabulary(country if country and model.takes(country) else None)
    choices = []
    for index in vocabulary.local:
        sign_class = vocabulary.classes[index]
        picture = model.class_picture(sign_class.class_id, vocabulary.country)
        choices.append(_choice(sign_class, sign_class.class_id, country) | {"picture": picture})
    faces = (face for sign in signs if sign.country == country for face in (sign, *sign.plates))
    keys = [each.meaning for each in classes_of(country or "")] + [face.meaning for face in faces]
    keys += [key for key, meaning in meanings().items() if meaning.is_plate]
    offered = {choice.get("meaning") for choice in choices}
    others = (class_with(key) for key in dict.fromkeys(keys) if key and key not in offered)
    return choices + [_choice(sign_class, None, country) for sign_class in others if sign_class]


def _choice(sign_class: SignClass, class_id: int | None, country: str | None) -> Json:
    """Describe a class for the page. `class_id` is None if the model does not have the class."""
    meaning = meaning_of(sign_class)

    def face_with(reading: Reading) -> Json:
        face = asdict(face_of(sign_class, reading, country))
        given = {key: each for key, each in face.items() if each is not None}
        return given | {"class_id": class_id}

    def names_with(unit: str | None) -> dict[str, str]:
        translated = (lang for lang in LANGUAGES if lang != ENGLISH)
        return {lang: name_of(sign_class, lang, country, unit=unit) for lang in translated}

    speed = meaning and meaning.speed_kmh
    return {
        **sign_class.model_dump(include=_SEARCHED_FIELDS, exclude_none=True),
        **face_with(Reading()),
        "names": meaning and names_with(None),
        # A speed sign that prints "mph" has other names and codes.
        "face_in_mph": speed and face_with(Reading(value=speed, unit=MPH)),
        "names_in_mph": speed and names_with(MPH),
        "is_plate": sign_class.category == PLATE,
        "is_roadworks": meaning is not None and meaning.kind == Kind.ROADWORKS,
        "carries": meaning and meaning.carries,
        "notation": osm.notation_of(sign_class, country),
    }
