"""Name a class and say what it asks of a road user, in a language and a country's unit of speed.

The English names are in meanings.csv, and the English descriptions in descriptions.csv. Their
translations are the gettext domain `signs`, under the contexts "name" and "description". German
names are the exception, since meanings.csv has them too. A country whose official terms differ from
its language's has a small domain of its own, such as `signs_BR`, which is looked up first.

Meanings that differ only in their speed share one message, which has the placeholder {speed}.
"""

import csv
from functools import cache
from pathlib import Path

from signsight.catalogue.meaning import Meaning
from signsight.catalogue.sign_class import SignClass
from signsight.catalogue.table import meaning_of
from signsight.catalogue.territories import KMH
from signsight.catalogue.units import speed_unit, with_speed
from signsight.translation import ENGLISH, checked_language, translations
from signsight.translation.catalogues import LOCALES

DOMAIN = "signs"
NAME = "name"
DESCRIPTION = "description"

_DESCRIPTIONS = Path(__file__).with_name("descriptions.csv")
_GERMAN = "de"
_SPEED = "{speed}"


def name_of(
    sign_class: SignClass, lang: str | None, country: str | None, *, unit: str | None = None
) -> str:
    """Return a class's name in a language. A user's own class keeps its name.

    Args:
        sign_class: A class of any model.
        lang: One of LANGUAGES. None keeps the class's name, apart from its unit of speed.
        country: The ISO 3166 code of where the sign stands. It selects the unit and the terms.
        unit: The unit that was read on the sign, if any. "mph" overrules the country's.

    Raises:
        InputError: If the language is none of ours.
    """
    lang = checked_language(lang) if lang else ENGLISH
    meaning = meaning_of(sign_class)
    if meaning is None:
        return sign_class.name
    speed = _speed(meaning, country, unit)
    if lang == ENGLISH:
        return with_speed(sign_class.name, speed, None) if speed else sign_class.name
    message = name_message(meaning)
    name = _regional(NAME, message, lang, country)
    if name is None and lang == _GERMAN and (not speed or speed.endswith(KMH)):
        return meaning.name_de
    return (name or translations(lang, DOMAIN).pgettext(NAME, message)).replace(_SPEED, speed)


def description_of(
    sign_class: SignClass, lang: str | None, country: str | None, *, unit: str | None = None
) -> str | None:
    """Return what a road user must do at a sign, in a sentence or two.

    The arguments are those of `name_of`. There is no description, and so the result is None, for a
    user's own class and where `lang` is None.

    Raises:
        InputError: If the language is none of ours.
    """
    if lang is None:
        return None
    lang = checked_language(lang)
    meaning = meaning_of(sign_class)
    if meaning is None:
        return None
    message = description_message(meaning)
    text = _regional(DESCRIPTION, message, lang, country)
    text = text or translations(lang, DOMAIN).pgettext(DESCRIPTION, message)
    return text.replace(_SPEED, _speed(meaning, country, unit))


def name_message(meaning: Meaning) -> str:
    """Return the English text under which the catalogues list a meaning's name."""
    return with_speed(meaning.name, _SPEED, None)


def description_message(meaning: Meaning) -> str:
    """Return the English text under which the catalogues list a meaning's description."""
    return _descriptions()[meaning.key.removesuffix(f"_{meaning.speed_kmh}")]


@cache
def regional_domains(lang: str) -> dict[str, str]:
    """Return the gettext domain of each country that has terms of its own in a language."""
    files = (LOCALES / lang).glob(f"{DOMAIN}_*.po")
    return {file.stem.removeprefix(f"{DOMAIN}_"): file.stem for file in files}


def _regional(context: str, message: str, lang: str, country: str | None) -> str | None:
    """Return a country's own wording of a message, or None if it uses the language's."""
    domain = regional_domains(lang).get(country or "")
    text = translations(lang, domain).pgettext(context, message) if domain else message
    return None if text == message else text


def _speed(meaning: Meaning, country: str | None, unit: str | None) -> str:
    """Write the speed that a sign shows, or nothing if it shows none.

    The unit is the symbol that signs print, in every language. Where a country's signs show either
    unit and none was read, the number stands alone.
    """
    if not meaning.speed_kmh:
        return ""
    unit = speed_unit(country, unit)
    return f"{meaning.speed_kmh} {unit}" if unit else str(meaning.speed_kmh)


@cache
def _descriptions() -> dict[str, str]:
    """Return the English descriptions by meaning. A key there leaves out the meaning's speed."""
    with _DESCRIPTIONS.open(encoding="utf-8", newline="") as lines:
        rows = csv.DictReader(lines)
        return {key: row["description"] for row in rows for key in row["meanings"].split()}
