"""Each country's own law, and what holds where we do not know it."""

import pytest

from signsight.catalogue import countries, meanings
from signsight.catalogue.osm import ReadSign, rule_of
from signsight.catalogue.osm.law import entry_of, everywhere, law_of
from signsight.catalogue.reading import Reading
from tests.catalogue.poles import ACCESS, CYCLES, LORRIES, THIRTY, hours, sign, understood

MOPEDS_SPARED = "motor_vehicle=no moped=yes mofa=yes"
LAW = [
    ("FR BE NL AT PL FI", [sign("no_motorcycles")], "motorcycle=no"),
    ("DE", [sign("no_motorcycles")], "motorcycle=no moped=no mofa=no"),
    ("DK", [sign("no_motorcycles")], "motorcycle=no moped=no"),
    ("FR AT NL BE FI PL", [sign("no_mopeds")], "moped=no mofa=no"),
    ("DE DK", [sign("no_mopeds")], "mofa=no"),
    ("FR BE FI", [sign("no_lorries")], "goods=no hgv=no"),
    ("DE AT NL PL DK", [sign("no_lorries")], "hgv=no"),
    ("FR NL BE PL", [sign("no_motor_vehicles")], MOPEDS_SPARED),
    (
        "NL",
        [sign("no_motor_vehicles"), ACCESS],
        "motor_vehicle=destination moped=yes mofa=yes",
    ),
    ("FR", [sign("no_motor_vehicles"), LORRIES], "goods=no hgv=no"),
    ("BE", [sign("no_buses")], "tourist_bus=no"),
    ("DK", [sign("no_cycling")], "bicycle=no mofa=no"),
    ("DK", [sign("no_vehicles"), CYCLES], "vehicle=no bicycle=yes mofa=yes"),
    ("AT", [sign("length_limit", 10, "m")], "maxlength:hgv=10"),
    ("FR", [sign("weight_limit", 3.5, "t")], "maxweightrating=3.5"),
    (
        "BE",
        [sign("no_vehicles"), sign("plate_except_cycles_and_mopeds")],
        "vehicle=no bicycle=yes mofa=yes moped=yes",
    ),
    ("PL", [sign("no_lorries_with_trailers")], "trailer=no"),
    ("BE", [sign("cycle_street")], "cyclestreet=yes maxspeed=30"),
    ("FI", [sign("cycle_street")], "cyclestreet=yes"),
    ("BE CZ", [sign("town_entrance", text="Gent")], ""),
    ("FR", [sign("town_entrance", text="Lille")], "zone:traffic=FR:urban"),
    ("DE FR GB", [THIRTY, sign("plate_except_taxis")], ""),
    ("FI DK", [THIRTY, hours("08:00-17:00")], ""),
    ("GB IE MT", [sign("no_parking")], "parking:left:restriction=no_parking"),
    ("CZ", [sign("no_parking")], "parking:right:restriction=no_parking"),
    ("DE", [sign("no_parking", variant="stands_left")], "parking:left:restriction=no_parking"),
    ("GB", [sign("height_limit", 4.4, "m")], "maxheight=4.4"),
    ("US PR", [sign("axle_load_limit", 5, "t")], ""),
]


@pytest.mark.parametrize(("where", "pole", "tags"), LAW)
def test_a_sign_gets_the_tags_of_its_countrys_law(where, pole, tags):
    expected = dict(tag.split("=") for tag in tags.split()) or None
    for country in where.split():
        assert rule_of(pole[0], pole[1:], country).osm_tags == expected, country


@pytest.mark.parametrize("country", [None, "CZ", "GB"])
@pytest.mark.parametrize(
    ("pole", "words"),
    [
        ([sign("no_lorries")], "No lorries"),
        ([sign("no_motorcycles")], "No motorcycles"),
        ([sign("no_motor_vehicles")], "No motor vehicles"),
        ([sign("weight_limit", 7.5, "t")], "Weight limit of 7.5 t"),
        ([sign("cycle_street")], "Cycle street"),
        ([sign("no_vehicles"), CYCLES], "No vehicles, except cycles"),
        ([sign("no_passing"), LORRIES], "No passing, for lorries"),
    ],
)
def test_an_unknown_law_gives_no_tags_and_claims_no_scope(pole, words, country):
    rule = rule_of(pole[0], pole[1:], country)
    assert (rule.complete, rule.osm_tags, rule.description) == (True, None, words)


def test_a_parking_ban_has_no_side_without_a_country_or_arrows():
    assert rule_of(sign("no_stopping"), [], None).osm_tags is None
    with_arrows = rule_of(sign("no_stopping", variant="start_left"), [], None)
    assert with_arrows.osm_tags == {"parking:left:restriction": "no_stopping"}


def test_a_vehicle_that_a_plate_excepts_is_not_banned_at_certain_hours_either():
    plates = [hours("Sa,Su"), sign("plate_except_scheduled_buses")]
    tags = rule_of(sign("no_buses"), plates, "DE").osm_tags
    assert tags == {"bus": "yes", "tourist_bus:conditional": "no @ (Sa,Su)"}


@pytest.mark.parametrize("country", ["GB", "US", "IM", "JE", "PR"])
def test_a_speed_is_in_the_countrys_unit(country):
    zone = rule_of(sign("speed_zone_20"), [], country)
    assert zone[2:] == ({"maxspeed": "20 mph"}, "At most 20 mph in this zone")
    assert rule_of(sign("end_of_speed_zone_20"), [], country).description == "End of 20 mph zone"
    wet = rule_of(THIRTY, [sign("plate_when_wet")], country)
    assert wet.osm_tags == {"maxspeed:conditional": "30 mph @ wet"}


def test_a_bare_speed_has_no_unit_and_no_tags_where_signs_show_either():
    assert rule_of(THIRTY, [], "MM")[2:] == (None, "At most 30")
    assert rule_of(sign("speed_limit_30", 30, "mph"), [], "MM").osm_tags == {"maxspeed": "30 mph"}


@pytest.mark.parametrize(
    ("pole", "value"),
    [
        ([sign("speed_zone_30")], "NL:A01-30-ZB"),
        ([THIRTY], "NL:A01-30"),
        ([sign("yield")], "NL:B06"),
        ([sign("no_buses")], "NL:C07a"),
        ([sign("height_limit", 3.1, "m")], "NL:C19[3.1]"),
        ([sign("no_lorries")], "AT:52.7a-1"),
        ([sign("lorry_weight_limit", 3.5, "t")], "AT:52.7a-2[3.5]"),
        ([sign("length_limit", 10, "m")], "AT:52.7a-3[10]"),
        ([sign("no_vehicles"), ReadSign(None, Reading("Privatweg"))], "AT:52.1,54[Privatweg]"),
        ([THIRTY, understood("plate_reminder", text="RAPPEL")], "FR:B14[30],M9z[RAPPEL]"),
    ],
)
def test_a_code_is_written_as_the_countrys_mappers_do(pole, value):
    assert rule_of(pole[0], pole[1:], value[:2]).traffic_sign == value


def test_every_entry_belongs_to_a_meaning():
    national = [key for country in countries() for key in law_of(country).meanings]
    shared = everywhere()
    assert {*shared["meanings"], *shared["words"].values(), *national} <= set(meanings())


@pytest.mark.parametrize("country", ["AT", "BE", "DE", "DK", "FI", "FR", "NL", "PL"])
def test_no_country_differs_in_what_is_said_to_be_the_same_everywhere(country):
    assert law_of(country).meanings
    for meaning in meanings().values():
        shared, national = entry_of(meaning, None), entry_of(meaning, country)
        if "sets" in shared or "effect" in shared:
            for field in ("sets", "spares", "effect", "terms", "purposes_allowed"):
                assert national.get(field) == shared.get(field), meaning.key
