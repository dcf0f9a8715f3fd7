"""Load the gettext catalogues, for Python and for pages.

A .po file is parsed with Babel at its first use and compiled in memory, so there are no .mo files.
Babel is imported only then, because most programs never ask for a language.
"""

from functools import cache
from gettext import GNUTranslations, NullTranslations, c2py
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from signsight.translation.languages import ENGLISH, checked_language

if TYPE_CHECKING:
    from babel.messages import Catalog

LOCALES = Path(__file__).with_name("locales")

# The character that gettext puts between a message's context and its source text.
_CONTEXT_SEPARATOR = "\x04"
# Counts that show every plural form of whole numbers in our languages.
_SAMPLE_COUNTS = (1, 2, 5)


@cache
def translations(lang: str, domain: str) -> NullTranslations:
    """Return a domain's texts in a language, as an object with gettext, pgettext and ngettext.

    A text that the catalogue lacks, or marks as fuzzy, stays English.

    Raises:
        InputError: If the language is none of ours.
    """
    if checked_language(lang) == ENGLISH:
        return NullTranslations()
    from babel.messages.mofile import write_mo

    compiled = BytesIO()
    write_mo(compiled, read_catalogue(lang, domain))
    compiled.seek(0)
    return GNUTranslations(compiled)


@cache
def messages(lang: str, domain: str) -> dict[str, str | dict[str, str]]:
    """Return a domain's texts in a language, ready for JSON. Do not change the dictionary.

    A key is the English text. If the message has a context, the context and U+0004 come before it.
    A message with plural forms is listed under its singular. Its value then maps the categories of
    JavaScript's Intl.PluralRules to the forms, and "other" stands in for any category it lacks.
    The dictionary is empty for English.

    Raises:
        InputError: If the language is none of ours.
    """
    if checked_language(lang) == ENGLISH:
        return {}
    catalogue = read_catalogue(lang, domain)
    found: dict[str, str | dict[str, str]] = {}
    for message in catalogue:
        context = f"{message.context}{_CONTEXT_SEPARATOR}" if message.context else ""
        if not message.id or not message.string or message.fuzzy:
            continue
        if message.pluralizable:
            found[context + message.id[0]] = _by_category(list(message.string), catalogue)
        else:
            found[f"{context}{message.id}"] = str(message.string)
    return found


def read_catalogue(lang: str, domain: str) -> "Catalog":
    """Parse the .po file of a domain in a language other than English."""
    from babel.messages.pofile import read_po

    lang = checked_language(lang)
    with (LOCALES / lang / f"{domain}.po").open("rb") as file:
        return read_po(file, locale=lang, domain=domain, abort_invalid=True)


def _by_category(forms: list[str], catalogue: "Catalog") -> dict[str, str]:
    """Key a message's plural forms, which gettext numbers, by their CLDR categories."""
    from babel import Locale

    number_of, category_of = c2py(catalogue.plural_expr), Locale.parse(catalogue.locale).plural_form
    return {"other": forms[-1]} | {category_of(n): forms[number_of(n)] for n in _SAMPLE_COUNTS}
