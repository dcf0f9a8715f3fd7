"""What texts mean, and which mean nothing."""

from datetime import datetime

import numpy as np
import pytest
from opening_hours import OpeningHours, validate

from signsight.catalogue import Carries, meanings
from signsight.catalogue.languages import languages, languages_of
from signsight.catalogue.symbols import symbols
from signsight.reading.grammars.figures import limits, plate_figures, ring_figures
from signsight.reading.grammars.hours import hour_tokens
from signsight.reading.grammars.schedule import opening_hours, with_implied_days
from signsight.reading.grammars.words import names
from signsight.reading.ocr.ctc import likelihood
from signsight.reading.ocr.vote import vote


def meant(grammar, *guesses):
    return vote([list(guesses)], grammar).winner


def schedule(plate, country="DE"):
    lines = [
        meant(lambda text: hour_tokens(text, country), (line, 1.0)) for line in plate.split(" / ")
    ]
    if not all(lines):
        return None
    implied_days = languages_of(country)[0].implied_days
    return opening_hours(with_implied_days([(line, False) for line in lines], implied_days))


@pytest.mark.parametrize(
    ("text", "carries", "figure"),
    [
        ("3,8 m", "height", (3.8, "m")),
        ("3,30 m", "height", (3.3, "m")),
        ("3m20", "height", (3.2, "m")),
        ("32m", "height", (3.2, "m")),
        ("3.5t", "weight", (3.5, "t")),
        ("5t5", "weight", (5.5, "t")),
        ("75t", "weight", (7.5, "t")),
        ("121", "weight", (12, "t")),
        ("30t", "weight", (30, "t")),
        ("←10m→", "length", (10, "m")),
        ("10 %", "slope", (10, "%")),
        ("28t", "weight", (28, "t")),
        ("30", "weight", None),
        ("3", "height", None),
        ("9 m", "height", None),
        ("3,5 t", "height", None),
    ],
)
def test_a_limit_has_its_value_or_none(text, carries, figure):
    assert meant(lambda text: limits(text, Carries(carries)), (text, 1.0)) == figure


def test_a_unit_tells_a_weight_from_a_speed():
    assert meant(ring_figures, ("30", 1.0)) == (30, "km/h")
    assert meant(ring_figures, ("30t", 1.0)) == (30, "t")


def test_two_likely_values_give_neither():
    assert meant(plate_figures, ("600m", 0.7), ("800m", 0.3)) is None


def test_metres_with_decimals_are_no_distance():
    assert meant(plate_figures, ("4,5 m", 1.0)) is None


def test_an_arrow_is_not_a_one():
    assert meant(lambda text: plate_figures(text, has_arrows=True), ("↑500m1", 1.0)) == (500, "m")


@pytest.mark.parametrize(
    ("plate", "hours"),
    [
        ("22-6 h", "22:00-06:00"),
        ("7-9 h / 15-19 h", "07:00-09:00,15:00-19:00"),
        ("Mo.-Fr. / 630-9 h / 14-17.45 Uhr", "Mo-Fr 06:30-09:00,14:00-17:45"),
        ("Mo-Fr 9-17 h / Sa 9-13 h", "Mo-Fr 09:00-17:00; Sa 09:00-13:00"),
        ("Di, Do, Fr / 16-18 h", "Tu,Th,Fr 16:00-18:00"),
        ("werktags / 9-24 h", "Mo-Sa 09:00-24:00; PH off"),
        ("werktags / außer samstags", "Mo-Fr; PH off"),
        ("6-22 h / an Sonn- und Feiertagen", "Su,PH 06:00-22:00"),
        ("Sa und So", "Sa,Su"),
    ],
)
def test_hours_are_spelled_as_openstreetmap_parses_them(plate, hours):
    assert schedule(plate) == hours
    assert validate(hours)


@pytest.mark.parametrize(
    "plate",
    [
        "7-25 h",
        "0-18 h",
        "7-7 h",
        "7-1",
        "Mo-Fr 8-18 h / Sa",
        "Mo-Sa 8-9 h / Sa 9-13 h",
        "9-17 h / 8-10 h",
    ],
)
def test_what_is_no_clear_schedule_gives_no_hours(plate):
    assert schedule(plate) is None


@pytest.mark.parametrize(
    ("country", "plate", "hours"),
    [
        ("DE", "Samstag 8-14 h", "Sa 08:00-14:00"),
        ("DE", "Donnerstag 07-17 Uhr", "Th 07:00-17:00"),
        (
            "DE",
            "werktags 7-18 h / sonn- und feiertags / 10-12 h",
            "Mo-Sa 07:00-18:00; Su,PH 10:00-12:00",
        ),
        ("FR", "du lundi au vendredi / de 8h30 à 18h", "Mo-Fr 08:30-18:00"),
        ("FR", "9h-19h / sauf dimanche / et jours fériés", "Mo-Sa 09:00-19:00; PH off"),
        ("NL", "ma t/m vr / 07.00-19.00 h", "Mo-Fr 07:00-19:00"),
        ("IT", "giorni feriali / dalle 8 alle 20", "Mo-Sa 08:00-20:00; PH off"),
        ("ES", "lunes a viernes / de 9 a 14 h", "Mo-Fr 09:00-14:00"),
        ("PT", "dias úteis / das 8h às 20h", "Mo-Fr 08:00-20:00; PH off"),
        ("PL", "pon.-pt. / w godz. 7-18", "Mo-Fr 07:00-18:00"),
        ("DK", "lørdag / 8-14", "Sa 08:00-14:00"),
        ("FI", "ma-pe 7-9, 15-18", "Mo-Fr 07:00-09:00,15:00-18:00"),
        ("FI", "8-17 / (8-13)", "Mo-Fr 08:00-17:00; Sa 08:00-13:00; PH off"),
        ("GB", "Mon-Sat / 8 am - 6.30 pm", "Mo-Sa 08:00-18:30"),
        ("FR", "Di 8h-12h", "Su 08:00-12:00"),
        ("DE", "Di 8-12 h", "Tu 08:00-12:00"),
        ("BE", "Di 8-12 h", None),
        ("FR", "sauf 8h-18h", None),
        ("FR", "sauf dimanche 8h-12h", None),
        ("GB", "4-6pm", None),
        ("DE", "(8-13 h)", None),
    ],
)
def test_hours_are_read_in_each_countrys_language(country, plate, hours):
    assert schedule(plate, country) == hours
    assert hours is None or validate(hours)


def test_hours_for_holidays_hold_on_a_holiday():
    hours = OpeningHours(schedule("werktags 7-18 h / sonn- und feiertags 10-12 h"), country="DE")
    christmas = (hours.is_open(datetime(2025, 12, 25, hour)) for hour in (8, 11))
    assert [*christmas, hours.is_open(datetime(2025, 12, 23, 8))] == [False, True, True]


@pytest.mark.parametrize("text", ["28 t", "15 km", "25 km", "7,5 t"])
def test_a_figure_that_was_read_clearly_beats_its_rival_with_a_dropped_comma(text):
    number, unit = text.replace(",", ".").split()
    assert meant(plate_figures, (text, 1.0)) == (float(number), unit)


def test_dots_that_blur_into_a_bar_are_an_umlaut():
    assert meant(names, ("Kotzenbūll", 1.0)) == "Kotzenbüll"


def test_the_likelihood_of_a_text_is_the_sum_over_its_alignments():
    steps = np.array([[0.2, 0.8], [0.5, 0.5], [0.3, 0.7]])  # A blank and one letter.
    twice, never = 0.8 * 0.5 * 0.7, 0.2 * 0.5 * 0.3
    found = [likelihood(steps, labels) for labels in ([1, 1], [1], [])]
    assert found == pytest.approx([twice, 1 - twice - never, never])


def test_every_word_list_names_plates_of_the_catalogue():
    tables = [
        table
        for each in languages()
        for table in (each.road_users, each.phrases, each.captions, each.before_figures)
    ]
    keys = {key for table in tables for key in table} - {"unclassified"}
    keys |= {*symbols().alone, *symbols().exceptions, *filter(None, symbols().exceptions.values())}
    assert len(languages()) == 10
    assert [key for key in keys if not meanings()[key].is_plate] == []
