"""Signs with their plates, and the values that OpenStreetMap has for them."""

from signsight.catalogue import classes_of, countries
from signsight.catalogue.osm import ReadSign
from signsight.catalogue.reading import Reading

CLASSES = {sign.meaning: sign for sign in classes_of(*countries())}
UNKNOWN = ReadSign(None)


def sign(key, value=None, unit=None, **read):
    return ReadSign(CLASSES[key], Reading(value=value, unit=unit, **read))


def hours(spelled):
    return sign("plate_on_certain_days", hours=spelled)


def understood(key, **read):
    """A plate that the classifier did not name, but whose text has this meaning."""
    return ReadSign(None, Reading(meaning=key, **read))


THIRTY, LORRIES = sign("speed_limit_30"), sign("plate_lorries")
ACCESS, CYCLES = sign("plate_except_for_access"), sign("plate_except_cycles")

WRITTEN = [
    ([THIRTY], "DE:274-30", {"maxspeed": "30"}),
    ([THIRTY, LORRIES], "DE:274-30,1010-51", {"maxspeed:hgv": "30"}),
    (
        [THIRTY, sign("plate_at_certain_hours", hours="07:00-17:00")],
        "DE:274-30,1040-30[07:00-17:00]",
        {"maxspeed:conditional": "30 @ (07:00-17:00)"},
    ),
    (
        [THIRTY, LORRIES, hours("Mo-Fr 07:00-17:00; Sa 08:00-12:00")],
        "DE:274-30,1010-51,1042-33[Mo-Fr 07:00-17:00; Sa 08:00-12:00]",
        {"maxspeed:hgv:conditional": "30 @ (Mo-Fr 07:00-17:00; Sa 08:00-12:00)"},
    ),
    ([THIRTY, sign("plate_when_wet")], "DE:274-30,1053-35", {"maxspeed:conditional": "30 @ wet"}),
    ([THIRTY, sign("plate_school")], "DE:274-30,1012-50", {"maxspeed": "30"}),
    ([THIRTY, sign("plate_distance", 200, "m")], "DE:274-30,1004-30[200]", None),
    ([THIRTY, sign("plate_distance", 1.5, "km")], "DE:274-30,1004-31[1.5]", None),
    ([THIRTY, ReadSign(None, Reading("ab 18.03.20"))], 'DE:274-30,"ab 18.03.20"', None),
    (
        [sign("speed_zone_30")],
        "DE:274.1",
        {"maxspeed": "30", "zone:maxspeed": "DE:30", "source:maxspeed": "DE:zone30"},
    ),
    ([sign("end_of_speed_limit_80")], "DE:278-80", None),
    ([sign("height_limit", 3.8, "m")], "DE:265[3.8]", {"maxheight": "3.8"}),
    ([sign("steep_descent", 10, "%")], "DE:108[10]", {"incline": "-10%"}),
    (
        [sign("weight_limit", 12, "t"), ACCESS],
        "DE:262[12],1020-30",
        {"maxweight": "12", "maxweight:conditional": "none @ destination"},
    ),
    (
        [sign("no_vehicles"), ACCESS, CYCLES],
        "DE:250,1020-30,1022-10",
        {"vehicle": "destination", "bicycle": "yes"},
    ),
    (
        [sign("no_motor_vehicles"), sign("plate_except_farm_and_forestry_traffic")],
        "DE:260,1026-38",
        {"motor_vehicle": "agricultural;forestry"},
    ),
    ([sign("no_vehicles"), ACCESS, hours("Sa,Su")], "DE:250,1020-30,1042-51", None),
    (
        [sign("no_lorries"), sign("plate_weight_in_tonnes", 7.5, "t")],
        "DE:253,1053-33",
        {"hgv:conditional": "no @ (maxweightrating>7.5)"},
    ),
    (
        [sign("no_lorries"), sign("plate_weight_in_tonnes", 12, "t")],
        "DE:253,1053-37",
        {"hgv:conditional": "no @ (maxweightrating>12)"},
    ),
    (
        [sign("no_passing"), sign("plate_weight_in_tonnes", 3.5, "t")],
        "DE:276,1053-33[3.5]",
        {"overtaking:conditional": "no @ (maxweightrating>3.5)"},
    ),
    ([sign("no_stopping")], "DE:283", {"parking:right:restriction": "no_stopping"}),
    (
        [sign("no_parking", variant="start_left")],
        "DE:286-21",
        {"parking:left:restriction": "no_parking"},
    ),
    ([sign("no_stopping", variant="end_right")], "DE:283-20", None),
    ([sign("children")], "DE:136", None),
    ([sign("children", variant="right")], "DE:136-20", None),
    (
        [sign("cycle_street"), sign("plate_except_motorcycles_and_cars")],
        'DE:244.1,"Kfz-Verkehr frei"',
        {"bicycle": "designated", "bicycle_road": "yes", "vehicle": "no", "motor_vehicle": "yes"}
        | {"maxspeed": "30", "source:maxspeed": "DE:bicycle_road"},
    ),
]
