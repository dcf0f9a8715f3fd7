"""OpenStreetMap's values, written and parsed."""

import pytest

from signsight.catalogue import SignClass, classes_of, countries, meaning_of, meanings
from signsight.catalogue.osm import ReadSign, notation_of, parse_tags, rule_of
from signsight.catalogue.osm.notation import facts
from signsight.catalogue.reading import Reading
from tests.catalogue.poles import LORRIES, THIRTY, UNKNOWN, WRITTEN, hours, sign, understood


@pytest.mark.parametrize(("pole", "value", "tags"), WRITTEN, ids=[row[1] for row in WRITTEN])
def test_a_sign_with_its_plates_is_written_as_mappers_do(pole, value, tags):
    rule = rule_of(pole[0], pole[1:], "DE")
    assert (rule.complete, rule.traffic_sign, rule.osm_tags) == (True, value, tags)


@pytest.mark.parametrize(("pole", "value", "_"), WRITTEN, ids=[row[1] for row in WRITTEN])
def test_what_we_write_is_parsed_back(pole, value, _):
    (found,) = parse_tags({"traffic_sign": value}).signs
    assert [found.sign, *found.plates] == pole


@pytest.mark.parametrize(
    ("pole", "value", "reasons"),
    [
        ([sign("height_limit")], "DE:265", ("figure not read",)),
        ([THIRTY, UNKNOWN], "DE:274-30", ("plate not read",)),
        ([THIRTY, hours(None)], "DE:274-30", ("plate not read",)),
        ([sign("no_lorries"), sign("plate_weight_in_tonnes")], "DE:253", ("plate not read",)),
    ],
)
def test_what_was_not_read_leaves_a_sign_incomplete_and_without_tags(pole, value, reasons):
    rule = rule_of(pole[0], pole[1:], "DE")
    assert (rule.complete, rule.reasons, rule.traffic_sign) == (False, reasons, value)
    assert rule.osm_tags is None
    assert "not read" in rule.description


def test_a_town_sign_is_a_city_limit():
    rule = rule_of(sign("town_entrance", text="Kehl"), [], "DE")
    assert (rule.traffic_sign, rule.description) == ("city_limit", "Kehl begins")
    assert rule.osm_tags["maxspeed"] == "50"


def test_the_rule_is_told_in_plain_language():
    rule = rule_of(THIRTY, [LORRIES, hours("Mo-Sa 07:00-18:00; PH off")], "DE")
    assert rule.description == "At most 30 km/h, for lorries, Mo-Sa 07:00-18:00 but not on holidays"


def test_values_follow_the_country():
    speed = SignClass(class_id=0, name="50", meaning="speed_limit_50", codes={"FR": "B14"})
    assert rule_of(ReadSign(speed), [], "FR").traffic_sign == "FR:B14[50]"
    nowhere = rule_of(sign("speed_zone_30"), [], None)
    assert (nowhere.traffic_sign, nowhere.osm_tags) == (None, {"maxspeed": "30"})


def test_every_notation_belongs_to_a_meaning():
    national = [key for each in facts()["countries"].values() for key in each["meanings"]]
    assert {*facts()["meanings"], *facts()["words"].values(), *national} <= set(meanings())


@pytest.mark.parametrize(
    ("tags", "signs"),
    [
        ({"traffic_sign": "DE:274[30]"}, [THIRTY]),
        ({"traffic_sign": "de:274-53"}, [THIRTY]),
        ({"highway": "stop"}, [sign("stop")]),
        ({"traffic_sign": "DE:310"}, [sign("town_entrance")]),
        ({"traffic_sign": "274-30"}, [THIRTY]),
        ({"traffic_sign": "maxspeed", "maxspeed": "30"}, [THIRTY]),
        ({"traffic_sign": "DE:274", "maxspeed": "30"}, [THIRTY]),
        ({"traffic_sign:forward": "DE:274.1[20]"}, [sign("speed_zone_20")]),
        ({"traffic_sign": "DE:274.1:30"}, [sign("speed_zone_30")]),
        ({"traffic_sign": "DE:265-3,8"}, [sign("height_limit", 3.8, "m")]),
        ({"traffic_sign": "DE:265[3,8 m]"}, [sign("height_limit", 3.8, "m")]),
        ({"traffic_sign": "maxweight", "maxweight": "7.5"}, [sign("weight_limit", 7.5, "t")]),
        ({"traffic_sign": "DE:274-30; DE:276"}, [THIRTY, sign("no_passing")]),
        ({"traffic_sign": "DE:274-5,276"}, [sign("speed_limit_5"), sign("no_passing")]),
        ({"traffic_sign": "give_way;DE:215"}, [sign("yield"), sign("roundabout")]),
        ({"traffic_sign": "city_limit", "name": "Kehl"}, [sign("town_entrance", text="Kehl")]),
        ({"traffic_sign": "city_limit", "city_limit": "end"}, [sign("town_exit")]),
    ],
    ids=str,
)
def test_mappers_spellings_are_understood(tags, signs):
    parsed = parse_tags(tags)
    assert ([each.sign for each in parsed.signs], parsed.unknown) == (signs, [])


def test_what_is_not_understood_is_reported_and_a_plate_is_kept():
    parsed = parse_tags({"traffic_sign": "DE:250,1099-99;DE:999,1020-30;variable_message"})
    assert parsed.unknown == ["1099-99", "DE:999", "variable_message"]
    assert (parsed.signs[0].sign, parsed.signs[0].plates) == (sign("no_vehicles"), [UNKNOWN])


@pytest.mark.parametrize("country", countries())
def test_every_sign_of_a_country_is_parsed_back(country):
    for each in classes_of(country):
        units = notation_of(each, country)["units"]
        reading = Reading(value=3, unit=units[0]) if units else Reading()
        if value := rule_of(ReadSign(each, reading), [], country).traffic_sign:
            (found,) = parse_tags({"traffic_sign": value}).signs
            meant = [found.sign.sign_class, *found.alternatives]
            assert meaning_of(each).is_plate or each.meaning in [one.meaning for one in meant]


@pytest.mark.parametrize(
    ("plate", "country", "value", "tags"),
    [
        (understood("plate_distance", value=300, unit="m"), "DE", "DE:274-30,1004-30[300]", None),
        (understood("plate_distance", value=300, unit="m"), "PL", 'PL:B-33[30],"300 m"', None),
        (
            understood("plate_remark", text="Luftreinhaltung"),
            "DE",
            'DE:274-30,"Luftreinhaltung"',
            {"maxspeed": "30"},
        ),
        (understood("plate_reminder", text="herhaling"), None, None, {"maxspeed": "30"}),
    ],
)
def test_a_plate_of_no_class_has_the_meaning_of_its_text(plate, country, value, tags):
    rule = rule_of(THIRTY, [plate], country)
    assert (rule.complete, rule.traffic_sign, rule.osm_tags) == (True, value, tags)


def test_a_speed_that_is_printed_in_mph_has_no_code_that_claims_kmh():
    rule = rule_of(sign("speed_limit_30", 30, "mph"), [], "DE")
    assert rule[1:] == (None, {"maxspeed": "30 mph"}, "At most 30 mph")
