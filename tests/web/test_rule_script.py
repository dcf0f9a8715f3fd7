"""The review page computes OpenStreetMap's values as the library does."""

import dataclasses
import itertools
import json

from signsight.catalogue.osm import SCRIPT, ReadSign, notation_of, rule_of
from signsight.catalogue.osm.rule import class_of_plate
from signsight.catalogue.reading import Reading
from tests.catalogue.poles import ACCESS, LORRIES, UNKNOWN, WRITTEN, hours, sign, understood

SIGNS = [
    *(UNKNOWN, sign("height_limit"), sign("town_exit"), sign("cattle"), sign("one_way_left")),
    *(sign("speed_zone_30", 30, "mph"), sign("no_parking", variant="stands_left")),
    sign("no_buses"),
    *(pole[0] for pole, _, _ in WRITTEN),
]
PLATES = [
    *(UNKNOWN, hours(None), sign("plate_cycles_in_both_directions")),
    hours("Mo-Sa 07:00-18:00; PH off; Su,PH 10:00-12:00"),
    hours("Tu,Th,Fr 08:00-11:00,16:00-18:00; PH off; SH off"),
    understood("plate_remark", text="Luftreinhaltung"),
    understood("plate_distance", value=300, unit="m"),
    ReadSign(None, Reading("an Markttagen 6-14 h", hours="06:00-14:00")),
    *(plate for pole, _, _ in WRITTEN for plate in pole[1:]),
]


def test_the_script_gives_the_same_rules(page):
    def as_json(part, country):
        sign_class = class_of_plate(part)
        notation = sign_class and notation_of(sign_class, country)
        return {"notation": notation, "reading": dataclasses.asdict(part.reading)}

    pairs = [LORRIES, ACCESS, hours("Sa,Su"), sign("plate_except_scheduled_buses")]
    below = [(), *zip(PLATES), *itertools.permutations(pairs, 2)]
    cases = list(itertools.product(SIGNS, below, ["DE", "FR", "FI", "GB", None]))
    given = [[as_json(one, cc), [as_json(each, cc) for each in some]] for one, some, cc in cases]
    page.add_script_tag(path=SCRIPT)
    script = "given => JSON.stringify(JSON.parse(given).map(each => ruleOf(...each)))"
    answers = json.loads(page.evaluate(script, json.dumps(given)))
    for case, answer in zip(cases, answers, strict=True):
        rule = rule_of(*case)
        assert answer == rule._asdict() | {"complete": rule.complete, "reasons": [*rule.reasons]}
