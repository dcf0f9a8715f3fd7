"""Check the gettext catalogues of one domain. Each domain's own test calls `faults_in`."""

import re

from signsight.translation import ENGLISH, LANGUAGES
from signsight.translation.catalogues import read_catalogue

TRANSLATED = [lang for lang in LANGUAGES if lang != ENGLISH]
PLURAL_FORMS = {lang: 3 if lang == "pl" else 2 for lang in TRANSLATED}


def faults_in(domain, sources, languages=TRANSLATED):
    """Describe every fault of a domain's catalogues. A test asserts that the list is empty.

    `sources` has each text that the product looks up, as a string or as (context, string). A
    message with plural forms is given by its singular. Placeholders are written {name}.
    """
    wanted = {(None, source) if isinstance(source, str) else tuple(source) for source in sources}
    return [
        f"{lang}/{domain}.po: {fault}"
        for lang in languages
        for fault in _faults(read_catalogue(lang, domain), wanted, PLURAL_FORMS[lang])
    ]


def _faults(catalogue, wanted, plural_forms):
    found = {(each.context, _forms(each.id)[0]): each for each in catalogue if each.id}
    yield from (f"missing {key}" for key in sorted(wanted - found.keys(), key=str))
    yield from (f"obsolete {key}" for key in [*(found.keys() - wanted), *catalogue.obsolete])
    if catalogue.num_plurals != plural_forms:
        yield f"the header needs {plural_forms} plural forms"
    for key, message in found.items():
        forms = _forms(message.string)
        if message.fuzzy:
            yield f"fuzzy {key}"
        if not all(forms):
            yield f"missing {'a plural form of ' if any(forms) else ''}{key}"
        elif not _placeholders_match(_forms(message.id), forms):
            yield f"other placeholders in {key}"


def _placeholders_match(sources, forms):
    """A singular may spell its count out, as in "one sign", if the English singular does."""
    least, most = _placeholders(sources[0]), _placeholders(sources[-1])
    singular, *plurals = map(_placeholders, forms)
    return least <= singular <= most and all(each == most for each in plurals)


def _placeholders(text):
    return set(re.findall(r"\{[^{}]*\}|[{}]", text))


def _forms(text):
    return [text] if isinstance(text, str) else list(text)
