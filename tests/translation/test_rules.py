"""A rule's sentence in each language."""

import re

import pytest

from signsight import InputError
from signsight.catalogue import class_with, meanings
from signsight.catalogue.osm import ReadSign, notation_of, rule_of
from signsight.catalogue.osm.phrases import DAY_IN_A_RANGE, DOMAIN
from signsight.catalogue.reading import Reading
from signsight.catalogue.sign_class import SignClass
from signsight.catalogue.wording import name_of
from signsight.reading.grammars.hours import WEEK
from signsight.translation import LANGUAGES
from tests.catalogue.poles import LORRIES, THIRTY, UNKNOWN, WRITTEN, hours, sign
from tests.translation.checks import TRANSLATED, faults_in
from tests.translation.rule_messages import rule_messages

WORKING_DAYS = {
    "en": "At most 30 km/h, for lorries, Monday to Saturday from 07:00 to 18:30, "
    "except public holidays",
    "de": "Höchstens 30 km/h, für Lkw, von Montag bis Samstag von 07:00 bis 18:30 Uhr, "
    "außer an Feiertagen",
    "fr": "Vitesse limitée à 30 km/h, pour les camions, du lundi au samedi de 07:00 à 18:30, "
    "sauf les jours fériés",
    "it": "Velocità massima di 30 km/h, per gli autocarri, da lunedì a sabato dalle 07:00 alle "
    "18:30, tranne nei giorni festivi",
    "es": "Velocidad máxima de 30 km/h, para camiones, de lunes a sábado de 07:00 a 18:30, "
    "excepto los festivos",
    "nl": "Maximaal 30 km/h, voor vrachtauto's, van maandag tot en met zaterdag van 07:00 tot "
    "18:30 uur, behalve op feestdagen",
    "pl": "Maksymalnie 30 km/h, dotyczy samochodów ciężarowych, od poniedziałku do soboty od 07:00 "
    "do 18:30, ale nie w święta",
    "pt": "Velocidade máxima de 30 km/h, para camiões, de segunda-feira a sábado das 07:00 às "
    "18:30, exceto nos feriados",
}


def said(lang, main, *plates, country="DE"):
    return rule_of(main, plates, country, lang).description


def test_every_phrase_is_translated():
    sources, inflected = rule_messages(), [(DAY_IN_A_RANGE, day) for day in WEEK]
    assert faults_in(DOMAIN, sources, [lang for lang in TRANSLATED if lang != "pl"]) == []
    assert faults_in(DOMAIN, sources + inflected, ["pl"]) == []


@pytest.mark.parametrize("lang", LANGUAGES)
def test_days_and_hours_are_worded_for_a_driver(lang):
    assert said(lang, THIRTY, LORRIES, hours("Mo-Sa 07:00-18:30; PH off")) == WORKING_DAYS[lang]


@pytest.mark.parametrize(
    ("spelled", "lang", "words"),
    [
        ("Tu,Th,Fr", "pl", "we wtorki, w czwartki i w piątki"),
        ("Su,PH 10:00-24:00", "it", "la domenica e nei giorni festivi dalle 10:00 alle 24:00"),
        ("08:00-11:00,16:00-18:00", "en", "from 08:00 to 11:00 and from 16:00 to 18:00"),
        ("Su,PH off", "fr", "tous les jours, sauf le dimanche et les jours fériés"),
        ("Mo-Fr; Mo off; SH off", "en", "Monday to Friday, except Mondays and school holidays"),
        ("Sa; PH off; PH 10:00-12:00", "en", "Saturdays and public holidays from 10:00 to 12:00"),
        ("Apr-Oct", "de", "„Apr-Oct“"),
    ],
)
def test_each_shape_of_hours_keeps_its_meaning(spelled, lang, words):
    assert said(lang, THIRTY, hours(spelled)) == f"{said(lang, THIRTY)}, {words}"


def test_figures_are_written_as_the_language_writes_them():
    assert said("de", sign("height_limit", 3.8, "m")).endswith("Höhe über 3,8 m")
    assert said("fr", sign("steep_descent", 10, "%")) == "Descente de 10 %"
    assert said("en", THIRTY, sign("plate_distance", 1500, "m")).endswith(", in 1500 m")
    assert said("pl", THIRTY, sign("plate_distance", 1.5, "km")).endswith(", za 1,5 km")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_words_on_a_plate_are_quoted_as_printed(lang):
    printed = 'for lorries [A] "{figure}"'
    assert printed in said(lang, THIRTY, ReadSign(None, Reading(printed)))


def test_what_was_not_read_is_said_in_the_language():
    assert said("de", THIRTY, UNKNOWN) == "Höchstens 30 km/h, mit Zusatzzeichen (nicht gelesen)"
    assert said("pl", THIRTY, sign("plate_distance")).endswith(", odległość (nie odczytano)")
    height = sign("height_limit")
    assert said("nl", height) == f"{name_of(height.sign_class, 'nl', 'DE')} (niet gelezen)"


def test_the_law_is_the_countrys_and_the_words_are_the_languages():
    assert said("de", sign("no_lorries"), country="FR") == "Verbot für Güterfahrzeuge"
    assert said("de", sign("no_lorries"), country="IT") == "Verbot für Lkw"
    assert said("de", sign("no_parking", variant="start_left")).endswith(", ab hier")


def test_a_users_own_class_keeps_its_name():
    own = ReadSign(SignClass(class_id=0, name="Forklifts {only}"))
    assert said("fr", own, own) == "Forklifts {only}, Forklifts {only}"


def test_the_language_changes_nothing_but_the_sentence():
    for pole, _, _ in WRITTEN:
        assert rule_of(pole[0], pole[1:], "DE", "pl")[:3] == rule_of(pole[0], pole[1:], "DE")[:3]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_class_has_a_whole_sentence(lang):
    for key in meanings():
        units = notation_of(class_with(key), "FR")["units"]
        reading = Reading("Abc", 7.5, units[0]) if units else Reading("Abc", hours="Mo-Fr; PH off")
        sentence = said(lang, ReadSign(class_with(key), reading), country="FR")
        assert sentence
        assert not re.search(r"[{}]|None|Mo-Fr|PH|  ", sentence), key


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="Choose one of"):
        said("ja", THIRTY)
