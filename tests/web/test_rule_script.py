"""The review page computes OpenStreetMap's values as the library does."""

import dataclasses
import itertools
import json

from signsight.catalogue.osm import SCRIPT, notation_of, rule_of
from tests.catalogue.poles import ACCESS, LORRIES, UNKNOWN, WRITTEN, hours, sign


def test_the_script_gives_the_same_rules(page):
    def as_json(part, country):
        notation = part.sign_class and notation_of(part.sign_class, country)
        return {"notation": notation, "reading": dataclasses.asdict(part.reading)}

    signs = [UNKNOWN, sign("height_limit"), sign("town_exit"), sign("cattle"), sign("one_way_left")]
    signs += [pole[0] for pole, _, _ in WRITTEN]
    signs += [sign("speed_zone_30", 30, "mph")]
    plates = [UNKNOWN, hours(None), sign("plate_cycles_in_both_directions")]
    plates += [plate for pole, _, _ in WRITTEN for plate in pole[1:]]
    below = [(), *zip(plates), *itertools.permutations([LORRIES, ACCESS, hours("Sa,Su")], 2)]
    cases = list(itertools.product(signs, below, ["DE", None]))
    given = [[as_json(one, cc), [as_json(each, cc) for each in some]] for one, some, cc in cases]
    page.add_script_tag(path=SCRIPT)
    script = "given => JSON.stringify(JSON.parse(given).map(each => ruleOf(...each)))"
    answers = json.loads(page.evaluate(script, json.dumps(given)))
    for case, answer in zip(cases, answers, strict=True):
        rule = rule_of(*case)
        assert answer == rule._asdict() | {"complete": rule.complete, "reasons": [*rule.reasons]}
