"""The sign systems, and the meanings that are possible in each country."""

import re

import pytest

from signsight.catalogue import (
    countries,
    meanings,
    meanings_in,
    signs_of,
    systems,
    systems_of,
    world_classes,
)


@pytest.mark.parametrize(
    ("country", "used"),
    [
        ("IT", {"vienna"}),
        ("US", {"mutcd"}),
        ("CL", {"latin_american"}),
        ("AU", {"australasian"}),
        ("IE", {"vienna", "mutcd"}),
        ("GF", {"vienna"}),  # French Guiana has France's signs.
    ],
)
def test_a_country_has_its_sign_systems(country, used):
    assert set(systems_of(country)) == used <= set(systems())


@pytest.mark.parametrize(
    ("country", "possible", "impossible"),
    [
        ("IT", "minimum_speed_100 priority_road elk", "kangaroos no_turn_on_red"),
        ("US", "speed_limit_55 plate_all_way stop yield", "priority_road end_of_speed_limit_50"),
        ("AR", "speed_limit_60 no_straight_ahead hairpin_left", "priority_road"),
        ("RE", "no_left_turn", "elk"),
    ],
)
def test_a_country_has_the_meanings_of_its_table_or_its_system(country, possible, impossible):
    assert set(possible.split()) <= meanings_in(country)
    assert meanings_in(country).isdisjoint(impossible.split())


def test_the_worlds_classes_cover_every_table_and_have_only_countries_codes():
    classes = world_classes()
    listed = {sign.meaning for table in countries() + systems() for sign in signs_of(table)}
    assert {each.meaning for each in classes} == listed
    assert {country for each in classes for country in each.codes} == set(countries())


def test_every_listed_meaning_is_drawn_somewhere():
    signs = [sign for table in countries() + systems() for sign in signs_of(table)]
    drawn = {sign.meaning for sign in signs if sign.drawings}
    assert {sign.meaning for sign in signs if sign.meaning not in drawn} <= meanings_in("DE")


@pytest.mark.parametrize(
    ("country", "code", "key"),
    [
        ("BR", "R-25a", "turn_left_ahead"),  # A red ring with no bar is an order in Brazil.
        ("BR", "R-34", "cycle_path"),
        ("CA", "Rb-4", "minimum_speed_50"),
        ("CA", "Wa-7", "plate_advisory_speed"),
        ("AU", "G9-79", "speed_limit_ahead"),
        ("NO", "812", "plate_advisory_speed"),
    ],
)
def test_a_sign_that_looks_like_a_ban_or_a_limit_keeps_its_own_meaning(country, code, key):
    assert next(sign.meaning for sign in signs_of(country) if sign.code == code) == key


@pytest.mark.parametrize("system", systems())
def test_a_sprite_of_a_speed_shows_the_speed_of_its_meaning(system):
    for sign in signs_of(system):
        speed = meanings()[sign.meaning].speed_kmh
        for name in () if sign.edits or not speed else sign.drawings:
            assert re.findall(r"-(\d+)--", name) in ([], [str(speed)])


def test_a_meaning_has_mapillarys_label_where_there_is_one():
    keys = "stop", "speed_limit_55", "minimum_speed_60", "street_lamp_ring"
    assert [meanings()[key].mapillary for key in keys] == [
        "regulatory--stop",
        "regulatory--maximum-speed-limit-55",
        "information--minimum-speed-60",
        None,
    ]
