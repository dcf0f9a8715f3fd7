"""List the languages that we speak, and pick one from an option or an Accept-Language header."""

import re
import reprlib

from signsight.errors import InputError

ENGLISH = "en"
# ISO 639-1 codes. English is the language of the source texts, so it has no catalogues.
LANGUAGES = (ENGLISH, "de", "fr", "it", "es", "nl", "pl", "pt")

# A language tag such as fr-CA, or a POSIX locale such as pt_BR.UTF-8. The group is the language.
_TAG = re.compile(r"([a-z]{2})(?:[-_.@][a-z0-9]{1,8})*", re.ASCII | re.IGNORECASE)
# One item of Accept-Language, such as "fr-CA;q=0.8". The groups are the tag and its weight.
_PREFERENCE = re.compile(r"([^;\s]+)(?:\s*;\s*q\s*=\s*(\d(?:\.\d*)?))?", re.ASCII | re.IGNORECASE)
# The number of items of Accept-Language that are read. Browsers send fewer than a dozen.
_MAX_PREFERENCES = 50


def checked_language(text: str) -> str:
    """Return the member of LANGUAGES that a user means, such as "pt" for "PT" or "pt_BR".

    Raises:
        InputError: If the text names none of our languages.
    """
    if language := _language_in(text):
        return language
    raise InputError(
        f"The language {reprlib.repr(text)} is not available. Choose one of {', '.join(LANGUAGES)}."
    )


def negotiated(accept_language: str | None) -> str:
    """Return the member of LANGUAGES that an Accept-Language header prefers, or else English.

    Of two languages with the same weight, the first wins. Malformed items are skipped.
    """
    best, best_weight = ENGLISH, 0.0
    for item in (accept_language or "").split(",", _MAX_PREFERENCES)[:_MAX_PREFERENCES]:
        if preference := _PREFERENCE.fullmatch(item.strip()):
            language, weight = _language_in(preference[1]), float(preference[2] or 1)
            if language and weight > best_weight:
                best, best_weight = language, weight
    return best


def _language_in(text: str) -> str | None:
    """Return the language of a tag if it is one of ours. The region and script are ignored."""
    tag = _TAG.fullmatch(text.strip())
    return tag[1].lower() if tag and tag[1].lower() in LANGUAGES else None
