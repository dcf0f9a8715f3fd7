"""OpenStreetMap's values, written and parsed."""

import pytest

from signsight.catalogue import SignClass, classes_of, countries, meaning_of
from signsight.catalogue.osm import ReadSign, notation_of, parse_tags, rule_of
from signsight.catalogue.reading import Reading
from tests.catalogue.poles import LORRIES, THIRTY, UNKNOWN, WRITTEN, hours, sign, understood

ZONES = "pedestrian_zone", "cycle_street", "home_zone"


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


@pytest.mark.parametrize(
    ("spelled", "words", "code"),
    [
        ("Mo-Sa 07:00-18:00; PH off", "Monday to Saturday 07:00-18:00 but not on holidays", "31"),
        (
            "Mo-Sa 07:00-18:00; PH off; Su,PH 10:00-12:00",
            "Monday to Saturday 07:00-18:00; Sunday and holidays 10:00-12:00",
            "31",
        ),
        ("Su,PH 06:00-22:00", "Sunday and holidays 06:00-22:00", "35"),
        (
            "Tu,Th,Fr 08:00-11:00,16:00-18:00",
            "Tuesday, Thursday and Friday 08:00-11:00 and 16:00-18:00",
            "34",
        ),
        (
            "Mo-Fr 07:00-17:00; PH off; SH off",
            "Monday to Friday 07:00-17:00 but not on holidays or school holidays",
            "32",
        ),
    ],
)
def test_hours_are_told_in_words_and_choose_their_plates_code(spelled, words, code):
    rule = rule_of(THIRTY, [LORRIES, hours(spelled)], "DE")
    assert rule.description == f"At most 30 km/h, for lorries, {words}"
    assert rule.traffic_sign == f"DE:274-30,1010-51,1042-{code}[{spelled}]"
    assert parse_tags({"traffic_sign": rule.traffic_sign}).signs[0].plates[1] == hours(spelled)


def test_values_follow_the_country():
    speed = SignClass(class_id=0, name="50", meaning="speed_limit_50", codes={"FR": "B14"})
    assert rule_of(ReadSign(speed), [], "FR").traffic_sign == "FR:B14[50]"
    nowhere = rule_of(sign("speed_zone_30"), [], None)
    assert (nowhere.traffic_sign, nowhere.osm_tags) == (None, {"maxspeed": "30"})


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
        ({"traffic_sign": "maxspeed", "maxspeed": "30 mph"}, [sign("speed_limit_30", 30, "mph")]),
        ({"traffic_sign": "DE:242;244;325"}, [*map(sign, ZONES)]),
        ({"traffic_sign": "DE:209-20;222-20"}, [sign("turn_right_ahead"), sign("keep_right")]),
        ({"traffic_sign": "DE:274.1-40"}, [sign("speed_zone_30")]),
        ({"traffic_sign": "NL:B06;NL:b6;NL:G07"}, [sign("yield"), sign("yield"), sign("footpath")]),
        ({"traffic_sign": "NL:A01-30;A1-30;A1[30]"}, [THIRTY] * 3),
        ({"traffic_sign": "NL:A01-45"}, [sign("speed_limit_45")]),
        ({"traffic_sign": "NL:A01-30-ZB;A1-30-ZB;A1ZB[30]"}, [sign("speed_zone_30")] * 3),
        ({"traffic_sign": "NL:A02-60-ZE"}, [sign("end_of_speed_zone_60")]),
        ({"traffic_sign": "NL:D05L;D05-L"}, [sign("turn_left_ahead")] * 2),
        ({"traffic_sign": "NL:C19-3.1"}, [sign("height_limit", 3.1, "m")]),
        ({"traffic_sign": "AT:52.7a-2[3.5]"}, [sign("lorry_weight_limit", 3.5, "t")]),
        ({"traffic_sign": "AT:52.7f-3"}, [sign("bus_length_limit")]),
        ({"traffic_sign": "AT:53.28a"}, [sign("optional_shared_path")]),
        ({"traffic_sign": "PL:B-32a"}, [sign("checkpoint")]),
        ({"traffic_sign": "PL:C-13/16a"}, [sign("end_of_shared_path")]),
        ({"traffic_sign": "BE:C5 + C7"}, [sign("no_motor_vehicles")]),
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


@pytest.mark.parametrize("value", ["PL:B-99", "PL:B-16-3", "AT:52.9c-2", "FR:B14-3", "DE:274-7"])
def test_a_hyphen_is_no_figure_where_the_country_does_not_write_one(value):
    assert parse_tags({"traffic_sign": value}) == ([], [value])


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("AT:52.1,54[Ausgenommen Anrainer, Radfahrer]", "Ausgenommen Anrainer, Radfahrer"),
        ("AT:52.1 [Ausgenommen Forst]", "Ausgenommen Forst"),
        ('AT:52.6c "Ausgenommen Berechtigte"', "Ausgenommen Berechtigte"),
        ("DE:283[nur Fahrbahn]", "nur Fahrbahn"),
        ("FR:B14[30];FR:M9z[Rappel]", "Rappel"),
        ("FR:B14[30],M11b1[8h-18h]", None),
        ("FR:B14[30];M11b1[8h-18h]", None),
        ("NL:C01,OB54", None),
        ("PL:B-1;PL:T-22", None),
        ("BE:C3,Q7", None),
    ],
)
def test_a_mapped_plate_of_no_known_meaning_is_quoted_or_leaves_its_sign_incomplete(value, text):
    (found,) = parse_tags({"traffic_sign": value}).signs
    rule = rule_of(found.sign, found.plates, found.country)
    assert found.plates == [ReadSign(None, Reading(text))]
    assert (rule.complete, rule.osm_tags) == (text is not None, None)


@pytest.mark.parametrize(
    ("plate", "spelled"),
    [
        ("1040-30[16-18]", "16:00-18:00"),
        ("1040-30[7.30 - 16 h]", "07:30-16:00"),
        ("1040-31[8h-11h30, 16h-18h]", "08:00-11:30,16:00-18:00"),
        ("1042-31[7-18]", "Mo-Sa 07:00-18:00; PH off"),
        ("1042-31[Mo-Sa 18:00-19:00]", "Mo-Sa 18:00-19:00; PH off"),
        ("1042-32[PH off;Mo-Sa 8:30-11:30,16-18]", "Mo-Sa 08:30-11:30,16:00-18:00; PH off"),
        ("1042-33[Sa 8-14]", "Sa 08:00-14:00"),
        ("1042-35[6-22]", "Su,PH 06:00-22:00"),
        ("1040-30[an Markttagen 6-14]", None),
        ("1040-30", None),
    ],
)
def test_a_mappers_hours_become_opening_hours_or_stay_unread(plate, spelled):
    (found,) = parse_tags({"traffic_sign": f"DE:283,{plate}"}).signs
    assert [each.reading.hours for each in found.plates] == [spelled]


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
