"""What a series of signs means for a vehicle under each country's law."""

from datetime import datetime

import pytest

from signsight.catalogue import meanings, speed_law
from signsight.catalogue.speed_law import speed_law_of
from signsight.catalogue.territories import all_countries
from signsight.surveying.describing.sightings import Sighting
from signsight.surveying.inventory.sign import Face, Sign
from signsight.surveying.limits.evaluation import in_force
from signsight.surveying.limits.orders import order_of
from signsight.surveying.limits.roadside import Passing
from signsight.surveying.limits.scope import Vehicle
from signsight.surveying.limits.situation import Situation

WEDNESDAY = "2026-06-17T10:00"
CAR, LORRY, VAN_SIZED_LORRY, BUS = Vehicle(), Vehicle("hgv", 12), Vehicle("hgv", 5), Vehicle("bus")


def limit(country, *steps, vehicle=CAR, time=WEDNESDAY):
    """Return the limit and its conditions after some steps.

    A step is "turn", a number of metres to drive, or the signs that stand together. A sign is a
    meaning, or a tuple of a meaning and its plates.
    """
    situation, metres = Situation(country), 0
    for step in steps:
        if step == "turn":
            situation = situation.after_turn(is_sure=True)
        elif isinstance(step, int):
            metres += step
            situation = situation.expired(metres)
        else:
            signs = step if isinstance(step, list) else [step]
            orders = [_order(each, country) for each in signs if each != "children"]
            situation = situation.after_signs(
                list(filter(None, orders)), metres, "children" in signs
            )
    found = in_force(situation, vehicle, datetime.fromisoformat(time))
    return (found.maxspeed, *found.conditions) if found.conditions else found.maxspeed


def _order(sign, country):
    meaning, *plates = sign if isinstance(sign, tuple) else (sign,)
    faces = tuple(Face(meaning=each) if isinstance(each, str) else each for each in plates)
    listed = Sign(id=1, meaning=meaning, plates=faces, country=country)
    return order_of(Passing(Sighting(listed, True, 0, None, {}, 999, 999), 0, 3, is_ours=True))


def hours(text):
    return Face(meaning="plate_on_certain_days", hours=text)


@pytest.mark.parametrize(
    ("country", "steps", "expected"),
    [
        ("DE", ["speed_limit_70", "end_of_speed_limit_70"], None),
        ("DE", ["town_exit", "speed_limit_70", "end_of_all_limits"], 100),
        ("DE", ["town_exit", "turn"], None),
        ("DE", [("town_entrance", Face())], 50),
        ("DE", ["town_exit", ("town_entrance", "plate_distance")], 100),
        ("DE", ["speed_limit_70", "town_entrance"], 50),
        ("DE", [["speed_limit_30", "town_entrance"], "turn"], 50),
        ("AT", [["speed_limit_30", "town_entrance"], "turn"], 30),
        ("DE", ["town_entrance", "speed_zone_30", "turn", "end_of_speed_zone_30"], 50),
        ("DE", ["speed_zone_30", "speed_limit_10", "end_of_speed_limit_10"], 30),
        ("DE", ["town_entrance", "speed_zone_30", "speed_limit_50", "turn"], None),
        ("DE", ["town_entrance", "speed_limit_100", "end_of_all_limits"], None),
        ("DE", ["speed_zone_30", "home_zone"], None),
        ("DE", ["speed_zone_30", "home_zone", "end_of_home_zone"], 30),
        ("NL", ["home_zone", "turn"], 15),
        ("DE", ["town_exit", "motorway"], None),
        ("PL", ["town_exit", "motorway"], 140),
        ("FR", ["motorway"], (130, "110 @ wet")),
        ("FR", ["town_exit"], 80),
        ("BE", ["town_entrance"], None),
        ("KE", ["town_entrance"], None),
        ("KE", ["speed_limit_80"], 80),
        ("GI", ["speed_limit_30"], None),
        ("DE", ["speed_limit_70", "yield", 5000], 70),
        ("NL", ["town_entrance", "speed_limit_30", "yield"], None),
        ("NL", ["town_entrance", "speed_limit_30", "yield", 300], 50),
        ("NL", ["speed_limit_60", 1200], None),
        ("NL", ["speed_zone_30", "yield", 1200], 30),
        ("KE", ["speed_limit_80", "yield", 300], None),
        ("DE", [["speed_limit_30", "children"], 100], 30),
        ("DE", ["town_entrance", ["speed_limit_30", "children"], 500], None),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_noise_protection")], 30),
        ("DE", ["town_entrance", "speed_limit_30", ("speed_limit_30", "plate_end")], 50),
        ("DE", ["speed_limit_100", ("speed_limit_60", "plate_to_the_right")], 100),
        ("DE", ["speed_limit_100", ("speed_limit_60", "plate_this_lane")], None),
        ("DE", ["town_exit", "speed_limit_70", ("end_of_all_limits", "plate_lorries")], None),
        (
            "DE",
            ["speed_limit_100", ("speed_limit_80", "plate_when_wet"), "end_of_speed_limit_80"],
            100,
        ),
        ("DE", [[("speed_limit_80", "plate_when_wet"), "speed_limit_100"]], (100, "80 @ wet")),
        ("DE", [("speed_limit_80", "plate_when_wet")], (None, "80 @ wet")),
        ("US", ["speed_limit_45", "school_speed_limit"], None),
        ("US", ["speed_limit_65", "lorry_speed_limit"], 65),
    ],
)
def test_a_cars_limit_follows_the_countrys_law(country, steps, expected):
    assert limit(country, *steps) == expected


WEIGHT = Face(meaning="plate_weight_in_tonnes", value=7.5, unit="t")


@pytest.mark.parametrize(
    ("country", "steps", "vehicle", "expected"),
    [
        ("DE", ["town_exit"], LORRY, 60),
        ("DE", ["town_exit"], VAN_SIZED_LORRY, 80),
        ("DE", ["town_exit"], Vehicle("hgv"), (80, "60 @ (maxweightrating>7.5)")),
        ("DE", ["town_exit"], Vehicle("motorcycle"), 100),
        ("DE", ["speed_limit_100"], LORRY, (80, "60 @ rural")),
        ("DE", ["motorway"], LORRY, 80),
        ("DE", ["motorway", "speed_limit_120"], BUS, (80, "100 @ coach")),
        ("DE", ["town_entrance", "speed_limit_70"], LORRY, 70),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_lorries")], LORRY, 30),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_lorries")], BUS, 50),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_lorries", "plate_buses")], BUS, 30),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_except_buses")], BUS, 50),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_except_buses", WEIGHT)], BUS, None),
        ("DE", ["town_entrance", ("speed_limit_30", WEIGHT)], LORRY, 30),
        ("DE", ["town_entrance", ("speed_limit_30", WEIGHT)], Vehicle("hgv", 7.5), 50),
        ("DE", ["town_entrance", ("speed_limit_30", WEIGHT)], CAR, 50),
        ("DE", ["town_entrance", ("speed_limit_30", "plate_weight_in_tonnes")], CAR, None),
        ("KE", ["speed_limit_50"], LORRY, 50),
        ("KE", ["speed_limit_100"], LORRY, None),
        ("US", ["speed_limit_35", "lorry_speed_limit"], LORRY, None),
    ],
)
def test_plates_and_maximum_speeds_depend_on_the_vehicle(country, steps, vehicle, expected):
    assert limit(country, *steps, vehicle=vehicle) == expected


@pytest.mark.parametrize(
    ("country", "printed", "time", "expected"),
    [
        ("DE", "22:00-06:00", "2026-06-17T05:59", 30),
        ("DE", "22:00-06:00", "2026-06-17T06:00", 50),
        ("DE", "Mo-Sa; PH off", "2026-05-02T10:00", 30),
        ("DE", "Mo-Sa; PH off", "2026-05-01T10:00", 50),
        (
            "DE",
            "Mo-Sa; PH off",
            "2026-06-04T10:00",
            (50, "30 @ (Mo-Sa; PH off)"),
        ),  # Corpus Christi.
        ("IN", "Mo-Sa; PH off", WEDNESDAY, (50, "30 @ (Mo-Sa; PH off)")),
        ("DE", "Mo-Fr; SH off", WEDNESDAY, (50, "30 @ (Mo-Fr; SH off)")),
        ("FI", "08:00-17:00", WEDNESDAY, (50, "30 @ (08:00-17:00)")),
    ],
)
def test_hours_are_evaluated_or_else_reported(country, printed, time, expected):
    steps = "speed_limit_50", ("speed_limit_30", hours(printed))
    assert limit(country, *steps, time=time) == expected


def test_the_law_names_only_meanings_and_countries_that_exist():
    signs, laws = speed_law._signs(), speed_law._countries()
    streets = {key for law in laws.values() for key in law.streets}
    assert {*signs.signs, *signs.plates, *signs.lane_boards, *streets} <= meanings().keys()
    assert laws.keys() <= set(all_countries())
    assert speed_law_of("KE").caps is None
