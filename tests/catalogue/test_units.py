"""Speeds in mph, and figures in countries whose signs are not metric."""

import pytest

from signsight.catalogue import as_printed, class_with, in_speed_unit, speed_unit, world_classes
from signsight.catalogue.osm import ReadSign, rule_of
from signsight.catalogue.reading import Reading
from signsight.translation import LANGUAGES
from tests.catalogue.poles import THIRTY, sign, understood

WITHOUT_A_TABLE = ["IT", "US", "JP", "GB", "ZA", None]


def test_a_printed_mph_overrules_the_countrys_unit():
    units = [speed_unit(country) for country in ("GB", "US", "IE", "CA", "MM", None)]
    assert units == ["mph", "mph", "km/h", "km/h", None, "km/h"]
    assert speed_unit("DE", "mph") == speed_unit("MM", "mph") == "mph"


def test_a_class_in_mph_is_renamed_and_its_speed_is_converted():
    thirty = THIRTY.sign_class.in_country("DE")
    for restated in (
        in_speed_unit(thirty.in_country("GB"), "GB"),
        in_speed_unit(thirty, "DE", "mph"),
    ):
        assert (restated.name, restated.speed_kmh) == ("Speed limit (30 mph)", 48)
        assert "30 mph" in restated.name_de
        assert restated.code is restated.stvo_code is None
    unknown = in_speed_unit(thirty, "MM")
    assert (unknown.name, unknown.speed_kmh) == ("Speed limit (30)", None)
    assert in_speed_unit(thirty, "DE") is thirty


def test_a_speed_in_mph_has_its_printed_value_and_unit():
    assert as_printed(THIRTY.sign_class, Reading(), "US") == Reading(value=30, unit="mph")
    assert not as_printed(THIRTY.sign_class, Reading(), "CA")


@pytest.mark.parametrize("lang", [None, *LANGUAGES])
def test_no_sentence_says_kmh_where_speeds_are_in_mph(lang):
    for each in (each for each in world_classes() if each.speed_kmh):
        printed = Reading(value=each.speed_kmh, unit="mph")
        for reading, country in ((Reading(), "US"), (printed, "US"), (printed, "FR")):
            sentence = rule_of(ReadSign(each, reading), [], country, lang).description
            assert f"{each.speed_kmh} mph" in sentence
            assert "km" not in sentence


@pytest.mark.parametrize(
    ("pole", "country", "is_trusted"),
    [
        ([sign("weight_limit", 10, "t")], "US", False),
        ([sign("height_limit", 1.4, "m")], "US", False),
        ([THIRTY, understood("plate_weight_in_tonnes", value=5, unit="t")], "US", False),
        ([THIRTY, understood("plate_length_of_the_stretch", value=2, unit="m")], "GB", False),
        ([THIRTY, sign("plate_distance", 2, "km")], "PR", True),
        ([sign("steep_descent", 8, "%")], "US", True),
        ([sign("weight_limit", 7.5, "t")], "GB", True),
        ([sign("height_limit", 4.4, "m")], "GB", True),
        ([sign("weight_limit", 10, "t")], "CA", True),
    ],
)
def test_a_figure_whose_unit_may_be_imperial_is_not_stated(pole, country, is_trusted):
    rule, (sign_class, reading) = rule_of(pole[0], pole[1:], country), pole[-1]
    assert rule.complete == is_trusted
    assert (f"{reading.value:g}" in rule.description) == is_trusted
    assert (as_printed(sign_class, reading, country).unit is not None) == is_trusted
    assert is_trusted or rule.osm_tags is None


@pytest.mark.parametrize("country", WITHOUT_A_TABLE)
def test_a_country_without_a_table_gets_no_code_and_no_other_countrys_law(country):
    for each in world_classes():
        rule = rule_of(ReadSign(each), [], country)
        assert rule.traffic_sign in (None, "city_limit"), each.meaning
        assert "3.5" not in rule.description
        for value in (rule.osm_tags or {}).values():
            assert "{" not in value
            assert ":" not in value or value.startswith(f"{country}:")


@pytest.mark.parametrize("key", ["school_speed_limit", "night_speed_limit", "no_parking_at_times"])
def test_a_sign_whose_speed_or_times_are_not_read_is_incomplete(key):
    rule = rule_of(ReadSign(class_with(key)), [], "US")
    assert (rule.complete, rule.osm_tags) == (False, None)
