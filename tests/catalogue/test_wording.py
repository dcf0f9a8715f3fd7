"""The classes' names and descriptions, in every language."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from signsight.catalogue import SignClass, class_with, meaning_of, meanings, meanings_in, wording
from signsight.catalogue.wording import (
    DESCRIPTION,
    DOMAIN,
    NAME,
    description_message,
    description_of,
    name_message,
    name_of,
    regional_domains,
)
from signsight.errors import InputError
from signsight.translation import LANGUAGES
from tests.translation.checks import TRANSLATED, faults_in

SHIPPED = sorted((Path(__file__).parents[2] / "models").glob("*/model.json"))
# Each language without a country, and then with each country that has terms of its own.
PLACES = [(lang, country) for lang in TRANSLATED for country in (None, *regional_domains(lang))]
# The words for left and for right.
SIDES = {
    "en": (r"\bleft\b", r"\bright\b(?! of way| angles)"),
    "de": (r"\blink[se]", r"\brecht(?:s|e[nr]?\b)"),
    "fr": (r"\bgauche\b", r"\bdroite\b"),
    "it": (r"\bsinistra\b", r"\bdestra\b"),
    "es": (r"\bizquierd[ao]\b", r"\bderech[ao]\b"),
    "nl": (r"\blink(?:s|er)", r"\brecht(?:s|er)"),
    "pl": (r"\blew", r"\b(?:w prawo|prawej|prawą|prawy|prawostronne)"),
    "pt": (r"\besquerda\b", r"\bdireita\b"),
}
# The words with which the name of a sign that ends a rule begins.
END = {
    "de": "Ende",
    "fr": "Fin",
    "it": "Fine",
    "es": "Fin",
    "nl": "Einde",
    "pl": "Koniec",
    "pt": "Fim",
}


def names():
    return {(NAME, name_message(each)) for each in meanings().values()}


def descriptions():
    return {(DESCRIPTION, description_message(each)) for each in meanings().values()}


def classes_in(country):
    return [class_with(key) for key in sorted(meanings_in(country) if country else meanings())]


def sides(text, lang):
    """List the sides that a text names, in the order in which it first names them."""
    found = [re.search(pattern, text, re.IGNORECASE) for pattern in SIDES[lang]]
    places = {side: at.start() for side, at in zip(("left", "right"), found, strict=True) if at}
    return sorted(places, key=places.get)


def test_every_meaning_has_one_description_and_none_is_left_over():
    file = Path(wording.__file__).with_name("descriptions.csv")
    rows = csv.DictReader(file.read_text(encoding="utf-8").splitlines())
    listed = [key for row in rows for key in row["meanings"].split()]
    wanted = {each.key.removesuffix(f"_{each.speed_kmh}") for each in meanings().values()}
    assert sorted(listed) == sorted(wanted)


def test_a_description_is_one_or_two_sentences():
    for _, text in descriptions():
        assert re.fullmatch(r"[A-Z][^.]+\.( [A-Z][^.]+\.)?", text)


@pytest.mark.parametrize("lang", TRANSLATED)
def test_no_text_is_missing(lang):
    # The German names are in meanings.csv, but only with speeds in km/h.
    wanted = {each for each in names() if lang != "de" or "{speed}" in each[1]}
    assert faults_in(DOMAIN, wanted | descriptions(), [lang]) == []


@pytest.mark.parametrize(("lang", "country"), [place for place in PLACES if place[1]])
def test_a_country_s_terms_are_all_for_texts_that_exist(lang, country):
    faults = faults_in(regional_domains(lang)[country], names() | descriptions(), [lang])
    assert [fault for fault in faults if ": missing (" not in fault] == []


@pytest.mark.parametrize("model", SHIPPED, ids=lambda file: file.parent.name)
def test_every_class_of_a_shipped_model_has_a_meaning_to_translate(model):
    stored = json.loads(model.read_text(encoding="utf-8"))
    for sign in map(SignClass.model_validate, stored["classes"]):
        assert meaning_of(sign), sign.name
        assert name_of(sign, None, None) == sign.name
        assert description_of(sign, "fr", None) != description_of(sign, "en", None)


@pytest.mark.parametrize(("lang", "country"), PLACES)
def test_no_two_classes_share_a_name(lang, country):
    counts = Counter(name_of(sign, lang, country) for sign in classes_in(country))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize(("lang", "country"), PLACES)
def test_a_description_names_left_and_right_as_the_english_does(lang, country):
    for sign in classes_in(country):
        english, text = description_of(sign, "en", country), description_of(sign, lang, country)
        # German states the rule of the right as "rechts vor links".
        assert sides(text.replace(" vor links", ""), lang) == sides(english, "en"), text


@pytest.mark.parametrize(("lang", "country"), PLACES)
def test_a_name_has_the_side_of_its_meaning(lang, country):
    for sign in classes_in(country):
        words = sign.meaning.split("_")
        wanted = {"left", "right"}.intersection(words)
        if len(wanted) == 1 and "angles" not in words:
            name = name_of(sign, lang, country)
            # A name that gives both sides says where the other road users go.
            assert wanted <= set(sides(name, lang)), name
            assert len(sides(name, lang)) == 1 or "segregated" in words, name


@pytest.mark.parametrize("lang", TRANSLATED)
def test_the_end_of_a_rule_is_named_as_one(lang):
    signs = [sign for sign in classes_in(None) if sign.meaning.startswith("end_of_")]
    others = {name_of(sign, lang, None) for sign in signs}
    others = {name for name in others if not name.startswith(f"{END[lang]} ")}
    assert others <= {"Via libera", "Sortie de tunnel"}  # These are the official names.


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("key", ["speed_limit_30", "speed_zone_30", "end_of_minimum_speed_30"])
def test_a_speed_is_in_the_unit_of_the_country_or_of_the_sign(lang, key):
    sign = class_with(key)
    for text_of in (name_of, description_of):
        assert "30 mph" in text_of(sign, lang, "GB")
        assert "30 mph" in text_of(sign, lang, "FR", unit="mph")
        assert re.search("30 km/h|Tempo 30", text_of(sign, lang, "FR"))
        assert not re.search("km/h|mph|Tempo", text_of(sign, lang, "GI"))


def test_without_a_language_only_the_unit_changes():
    sign = class_with("speed_limit_30")
    assert name_of(sign, None, "FR") == "Speed limit (30 km/h)"
    assert name_of(sign, None, "US") == "Speed limit (30 mph)"
    assert description_of(sign, None, "FR") is None


@pytest.mark.parametrize(
    ("lang", "country", "name"),
    [
        ("de", "DE", "Vorfahrt gewähren"),
        ("de", "AT", "Vorrang geben"),
        ("fr", "FR", "Cédez le passage"),
        ("fr", "BE", "Cédez le passage"),
        ("fr", "AT", "Cédez le passage"),
        ("pt", "PT", "Cedência de passagem"),
        ("pt_BR", "BR", "Dê a preferência"),
    ],
)
def test_a_country_s_own_term_comes_before_the_language_s(lang, country, name):
    assert name_of(class_with("yield"), lang, country) == name


def test_a_user_s_own_class_keeps_its_name_and_has_no_description():
    own = SignClass(class_id=0, name="Forklifts {speed} 8 km/h")
    assert name_of(own, "fr", "GB") == own.name
    assert description_of(own, "fr", "GB") is None


@pytest.mark.parametrize("text_of", [name_of, description_of])
def test_a_language_that_we_lack_is_refused_with_the_choices(text_of):
    with pytest.raises(InputError, match="en, de, fr"):
        text_of(class_with("stop"), "sv", None)
