"""Word a model's class for a reply: in the user's language, and with speeds in the sign's unit.

The pipeline works with the catalogue's English names and km/h. Only replies and lists of classes
go through this module.
"""

from urllib.parse import urlencode

from signsight.catalogue import SignClass, in_speed_unit
from signsight.catalogue.wording import description_of, name_of
from signsight.model.results.vocabulary import Vocabulary


def worded(
    vocabulary: Vocabulary, index: int, lang: str | None, printed: str | None = None
) -> SignClass:
    """Return a class as a user is to see it.

    Args:
        vocabulary: The model's classes in the country.
        index: The class's place among them.
        lang: The language of `name`. With one, `description` and `picture_url` are added.
        printed: "mph" if that was read on the sign, which overrules the country's unit.
    """
    sign, country = vocabulary.classes[index], vocabulary.country
    restated = in_speed_unit(sign, country, printed)
    if lang is None:
        return restated
    texts = {
        "name": name_of(sign, lang, country, unit=printed),
        "description": description_of(sign, lang, country, unit=printed),
        "picture_url": _picture_url(sign.class_id, vocabulary),
    }
    return restated.model_copy(update=texts)


def _picture_url(class_id: int, vocabulary: Vocabulary) -> str | None:
    """Return the address of a class's picture, or None if the model has none.

    It has no leading slash, so that it also holds behind a proxy that adds a path prefix.
    """
    if class_id not in vocabulary.pictured:
        return None
    country = {"country": vocabulary.country} if vocabulary.country else {}
    return f"classes/{class_id}/picture?{urlencode({'model': vocabulary.model.name} | country)}"
