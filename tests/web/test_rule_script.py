"""The review page computes OpenStreetMap's values as the library does."""

import dataclasses
import itertools
import json

import pytest

from signsight.catalogue.osm import SCRIPT, ReadSign, notation_of, phrasebook, rule_of
from signsight.catalogue.osm.rule import class_of_plate
from signsight.catalogue.reading import Reading
from signsight.catalogue.wording import name_of
from signsight.translation import LANGUAGES
from tests.catalogue.poles import ACCESS, LORRIES, UNKNOWN, WRITTEN, hours, sign, understood

SIGNS = [
    *(UNKNOWN, sign("height_limit"), sign("town_exit"), sign("cattle"), sign("one_way_left")),
    *(sign("speed_zone_30", 30, "mph"), sign("no_parking", variant="stands_left")),
    *(sign("no_buses"), sign("town_entrance", text="Kehl"), sign("minimum_gap", 1500, "m")),
    *(pole[0] for pole, _, _ in WRITTEN),
]
PLATES = [
    *(UNKNOWN, hours(None), sign("plate_cycles_in_both_directions")),
    hours("Mo-Sa 07:00-18:00; PH off; Su,PH 10:00-12:00"),
    hours("Tu,Th,Fr 08:00-11:00,16:00-18:00; PH off; SH off"),
    *(hours("Su,PH off"), hours("Sa-Mo,We 22:00-06:00; Mo off"), hours("Apr-Oct 08:00-20:00")),
    understood("plate_remark", text="Luftreinhaltung"),
    ReadSign(None, Reading('Zone [A] "{text}" $&')),
    understood("plate_distance", value=300, unit="m"),
    ReadSign(None, Reading("an Markttagen 6-14 h", hours="06:00-14:00")),
    *(plate for pole, _, _ in WRITTEN for plate in pole[1:]),
]


def assert_the_script_agrees(page, cases, lang=None):
    def as_json(part, country):
        sign_class = class_of_plate(part)
        return {
            "notation": sign_class and notation_of(sign_class, country),
            "reading": dataclasses.asdict(part.reading),
            "name": sign_class and lang and name_of(sign_class, lang, country),
        }

    given = [[as_json(one, cc), [as_json(each, cc) for each in some]] for one, some, cc in cases]
    page.add_script_tag(path=SCRIPT)
    script = "([given, book]) => JSON.stringify(JSON.parse(given).map(it => ruleOf(...it, book)))"
    answers = json.loads(page.evaluate(script, [json.dumps(given), lang and phrasebook(lang)]))
    for case, answer in zip(cases, answers, strict=True):
        rule = rule_of(*case, lang)
        assert answer == rule._asdict() | {"complete": rule.complete, "reasons": [*rule.reasons]}


def test_the_script_gives_the_same_rules(page):
    pairs = [LORRIES, ACCESS, hours("Sa,Su"), sign("plate_except_scheduled_buses")]
    below = [(), *zip(PLATES), *itertools.permutations(pairs, 2)]
    cases = itertools.product(SIGNS, below, ["DE", "FR", "FI", "GB", None])
    assert_the_script_agrees(page, list(cases))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_script_gives_the_same_words_in_each_language(page, lang):
    poles = [*((each, ()) for each in SIGNS), *((sign("stop"), [each]) for each in PLATES)]
    cases = [(*pole, country) for pole in poles for country in ("DE", "US", "MM")]
    assert_the_script_agrees(page, cases, lang)
