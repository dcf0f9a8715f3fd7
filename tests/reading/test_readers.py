"""The real text network on drawn signs, whatever a classifier would call them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.draw import BLUE
from signsight.catalogue import Carries, meanings
from signsight.catalogue.reading import Reading
from signsight.reading.finding import Finding
from signsight.reading.grammars.spelling import as_place_names
from signsight.reading.names import read_name
from signsight.reading.ocr.engine import Ocr
from signsight.reading.plates.reader import Plate, read_plate
from signsight.reading.rings import check_speed, read_figure, read_ring
from signsight.reading.variants import ARROWS, VariantReader
from tests.reading.drawn import bicycle, lettered, no_stopping, panel, ring, seen, stacked, town

ocr = Ocr()


def plate(crop, key="plate_at_certain_hours", country="DE"):
    return read_plate(ocr, lambda _: {}, Plate(crop, None, {key: 1.0}, country))


@pytest.mark.parametrize("view", [{}, {"narrowed": 0.6}, {"tilt": 8}, {"width": 56}], ids=str)
@pytest.mark.parametrize(
    ("sign", "key", "figure"),
    [
        (ring("7,5t"), "weight_limit", (7.5, "t")),
        (ring("3,8m", wedges=True), "height_limit", (3.8, "m")),
        (ring("3m20", wedges=True), "height_limit", (3.2, "m")),
    ],
)
def test_a_limit_is_read_from_any_side(sign, key, figure, view):
    assert read_figure(ocr, seen(sign, **view), meanings()[key]).reading == Reading(None, *figure)


def test_a_unit_above_the_decimals_is_read():
    finding = read_figure(ocr, seen(stacked("3", "m", "50")), meanings()["height_limit"])
    assert finding.reading == Reading(None, 3.5, "m")


@pytest.mark.parametrize(
    ("text", "instead"),
    [
        ("30", None),
        ("30t", ("weight_limit",)),
        ("3,30m", ("height_limit", "width_limit")),
        ("90", ("speed_limit_90",)),
    ],
)
def test_a_figure_confirms_or_corrects_a_speed(text, instead):
    assert check_speed(ocr, seen(ring(text)), meanings()["speed_limit_30"]).meanings == instead


def test_a_plate_with_days_is_named_for_them():
    finding = plate(seen(panel("Mo-Fr 8-18 h", "Sa 8-14 h"), tilt=-7, narrowed=0.8))
    assert finding.reading.hours == "Mo-Fr 08:00-18:00; Sa 08:00-14:00"
    assert finding.meanings == ("plate_on_certain_days",)


def test_the_plate_below_is_not_read_with_it():
    assert plate(seen(panel("7-18 h"), panel("Mo-Fr"))).reading.hours == "07:00-18:00"


def test_one_illegible_line_leaves_the_whole_plate_unread():
    assert not plate(seen(panel("#&%#§", "7-18 h"))).reading


def test_words_name_a_plate():
    finding = plate(seen(panel("Liefer-", "verkehr", "frei")))
    assert (finding.reading.text, finding.meanings) == (
        "Lieferverkehr frei",
        ("plate_except_deliveries",),
    )


def test_other_words_are_read_and_withdraw_the_name():
    finding = plate(seen(panel("Besucher", "frei")), "plate_except_for_access")
    assert (finding.reading.text, finding.meanings) == ("Besucher frei", ())


def test_a_redrawn_symbol_does_not_overrule_a_word_that_only_the_classifier_saw():
    def reading(key):
        classified = Plate(seen(lettered(above=bicycle())), None, {key: 1.0}, "DE")
        return read_plate(ocr, lambda _: {"plate_cycles": 0.99}, classified).reading

    assert reading("plate_cycles").meaning == "plate_cycles"
    assert not reading("plate_except_cycles")


def test_a_number_plate_is_never_read_out():
    assert plate(seen(panel("KA AB 1234"))) == Finding()


def test_hours_beside_a_plates_words_are_never_dropped():
    assert plate(seen(panel("Schule", "7-16 h")), "plate_school").reading.hours == "07:00-16:00"
    assert plate(seen(panel("Schule", "#&%#§", "7-16 h")), "plate_school").meanings == ()


def test_figures_and_hours_are_read_abroad():
    distance = plate(seen(panel("150 m")), "plate_distance", "FR").reading
    assert distance == Reading(None, 150, "m", meaning="plate_distance")
    assert plate(seen(panel("8-17 h")), country="FR").reading.hours == "08:00-17:00"


def test_a_figure_that_the_picture_cuts_off_is_not_read():
    crop = seen(panel("1500 m", heights=[110]), width=240)
    assert plate(crop, "plate_distance").reading.value == 1500
    assert not plate(crop[:, 72:], "plate_distance").reading


def test_a_blurred_speed_is_withdrawn_only_if_the_classifier_doubts_it_too():
    crop, speed = seen(ring("30"), blur=9), meanings()["speed_limit_30"]
    assert check_speed(ocr, crop, speed).meanings is None
    assert check_speed(ocr, crop, speed, rival=0.3).meanings == ()
    assert check_speed(ocr, seen(ring("30")), speed, rival=0.3).meanings is None


def test_a_towns_name_is_its_tallest_line():
    sign = town("Stadt", "Darmstadt", "Kreis Nord", heights=[40, 80, 45])
    assert read_name(ocr, seen(sign), Carries.TOWN, "DE").reading.text == "Darmstadt"


@pytest.mark.parametrize("name", ["Oybin", "Zschopau", "Friesoythe", "Xanten", "Aix-Noulette"])
def test_an_odd_name_is_not_bent_into_a_usual_one(name):
    sign = town(name, "Kreis Nord", heights=[70, 40])
    assert read_name(ocr, seen(sign), Carries.TOWN, "DE").reading.text == name


def test_spelling_settles_a_doubtful_letter_but_adds_no_certainty():
    guesses = as_place_names([("Neustodt", 0.3), ("Neustadt", 0.1), ("Neu5tadt", 0.05)])
    assert guesses[0][0] == "Neustadt"
    assert sum(p for _, p in guesses) == pytest.approx(0.45)


def test_a_street_name_is_read_white_on_blue():
    sign = panel("Lindenallee", ground=BLUE, ink="white")
    assert read_name(ocr, seen(sign), Carries.STREET, "DE").reading.text == "Lindenallee"


@pytest.mark.parametrize(
    ("arrows", "variant"),
    [
        ((-1, 0), "start_right"),
        ((0, 1), "end_right"),
        ((-1, 1), "middle_right"),
        ((1, 0), "start_left"),
        ((0, 0), None),
    ],
)
def test_the_arrows_of_a_parking_ban_are_seen(arrows, variant):
    assert (
        VariantReader("cpu", 1).read(seen(no_stopping(*arrows)), ARROWS).reading.variant == variant
    )


def test_what_is_too_blurred_is_not_read():
    assert not read_figure(ocr, seen(ring("7,5t"), blur=7), meanings()["weight_limit"]).reading
    assert not plate(seen(panel("Mo-Fr", "8-18 h"), blur=5)).reading


@settings(max_examples=25)
@given(st.integers(32, 400), st.integers(32, 400), st.integers(1, 12), st.integers(0, 9))
def test_blots_of_any_shape_say_nothing(width, height, cells, seed):
    blots = np.random.default_rng(seed).integers(0, 256, (cells, cells, 3), np.uint8)
    crop = blots[np.arange(height) * cells // height][:, np.arange(width) * cells // width]
    findings = [
        plate(crop, "plate_length_of_the_stretch"),
        read_ring(ocr, crop),
        read_figure(ocr, crop, meanings()["steep_ascent"]),
        read_name(ocr, crop, Carries.TOWN_EXIT, "DE"),
        read_name(ocr, crop, Carries.STREET, "DE"),
        VariantReader("cpu", 1).read(crop, ARROWS),
    ]
    assert not any(finding.reading for finding in findings)
