"""Choosing a language, loading catalogues, and the check that every domain's test relies on."""

import pytest

from signsight import InputError
from signsight.translation import catalogues, checked_language, messages, negotiated, translations
from tests.support import python
from tests.translation.checks import faults_in

POLISH = """
msgid "Hello, {name}"
msgstr "Cześć, {name}"

msgctxt "verb"
msgid "Stop"
msgstr "Zatrzymaj"

msgid "One sign"
msgid_plural "{count} signs"
msgstr[0] "{count} znak"
msgstr[1] "{count} znaki"
msgstr[2] "{count} znaków"
"""
SOURCES = ["Hello, {name}", ("verb", "Stop"), "One sign"]


@pytest.fixture
def domain_of(tmp_path, monkeypatch):
    """Write a Polish catalogue, and return its domain, which no other test shares."""

    def write(text):
        (tmp_path / "pl").mkdir()
        (tmp_path / "pl" / f"{tmp_path.name}.po").write_text(text, encoding="utf-8")
        return tmp_path.name

    monkeypatch.setattr(catalogues, "LOCALES", tmp_path)
    return write


@pytest.mark.parametrize(
    ("text", "lang"),
    [("fr", "fr"), ("FR", "fr"), ("fr-CA", "fr"), ("pt_BR", "pt"), (" de_DE.UTF-8 ", "de")],
)
def test_a_language_is_accepted_as_people_write_it(text, lang):
    assert checked_language(text) == lang


@pytest.mark.parametrize("text", ["ja", "", "french", "fry", "fr,de", "../fr", "fr-", "x" * 9999])
def test_an_unknown_language_is_refused_with_the_choices(text):
    with pytest.raises(InputError, match=r"^.{,99}Choose one of en, de, fr, it, es, nl, pl, pt\.$"):
        checked_language(text)


@pytest.mark.parametrize(
    ("header", "lang"),
    [
        ("fr-CH, fr;q=0.9, en;q=0.8, *;q=0.5", "fr"),
        ("ja,en;q=0.2,nl; Q=0.7", "nl"),
        ("pl,de", "pl"),
        ("de;q=0,it;q=0.1", "it"),
        ("de;q=nan,;;,es", "es"),
        ("de;q=0", "en"),
        ("ja", "en"),
        ("*", "en"),
        (None, "en"),
    ],
)
def test_accept_language_gives_the_most_preferred_language_that_we_have(header, lang):
    assert negotiated(header) == lang


def test_texts_are_found_by_context_and_count(domain_of):
    polish = translations("pl", domain_of(POLISH))
    assert polish.gettext("Hello, {name}") == "Cześć, {name}"
    assert (polish.pgettext("verb", "Stop"), polish.gettext("Stop")) == ("Zatrzymaj", "Stop")
    forms = [polish.ngettext("One sign", "{count} signs", count) for count in (1, 22, 12)]
    assert forms == ["{count} znak", "{count} znaki", "{count} znaków"]


def test_a_page_gets_plural_forms_by_their_intl_category(domain_of):
    one, few, many = "{count} znak", "{count} znaki", "{count} znaków"
    assert messages("pl", domain_of(POLISH)) == {
        "Hello, {name}": "Cześć, {name}",
        "verb\x04Stop": "Zatrzymaj",
        "One sign": {"one": one, "few": few, "many": many, "other": many},
    }


def test_babel_is_not_imported_until_a_catalogue_is_needed():
    program = (
        "import sys, signsight.catalogue.osm, signsight.translation as t\n"
        "t.translations(t.negotiated('en'), 'rules'), t.messages('en', 'rules')\n"
        "print('babel' in sys.modules)"
    )
    assert python(program).strip() == "False"


def test_the_check_passes_a_sound_catalogue(domain_of):
    assert faults_in(domain_of(POLISH), SOURCES, ["pl"]) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"Zatrzymaj"', '""', "missing"),
        ('msgctxt "verb"\nmsgid "Stop"\nmsgstr "Zatrzymaj"', "", "missing"),
        ('msgctxt "verb"', '#, fuzzy\nmsgctxt "verb"', "fuzzy"),
        ('msgctxt "verb"', 'msgid "Go"\nmsgstr "Jedź"\n\nmsgctxt "verb"', "obsolete"),
        ('msgctxt "verb"', '#~ msgid "Go"\n#~ msgstr "Jedź"\n\nmsgctxt "verb"', "obsolete"),
        ('msgstr[2] "{count} znaków"', "", "missing a plural form"),
        ("Cześć, {name}", "Cześć, {imię}", "other placeholders"),
        ("{count} znaki", "znaki", "other placeholders"),
    ],
)
def test_the_check_finds_each_kind_of_fault(domain_of, old, new, fault):
    (found,) = faults_in(domain_of(POLISH.replace(old, new)), SOURCES, ["pl"])
    assert f".po: {fault}" in found
