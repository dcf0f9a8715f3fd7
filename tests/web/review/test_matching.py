"""The page matches decisions to signs by the rule that the command uses."""

import json
import random
from dataclasses import replace

from signsight.catalogue.reading import Reading
from signsight.surveying.comparison.agreement import completed
from signsight.surveying.comparison.matching import Matching
from signsight.surveying.inventory.faces import face_of
from signsight.surveying.inventory.sign import Attributes, Face, Sign, part_of
from tests.survey.inventory.street import face, found, place, rows, survey

FACES = [
    face("stop"),
    face("yield"),
    face("height_limit"),
    face("height_limit", value=3.8, unit="m"),
    face("height_limit", value=4.0, unit="m", text="4 m"),
    face("street_name", text="Große Straße"),
    face("street_name", text="GROSSE STRASSE"),
    Face(name="Stop or yield", alternatives=("stop", "yield")),
]
PLATES = [
    face(None),
    face(None, text="Rappel"),
    face_of(None, Reading(text="RAPPEL", meaning="plate_reminder"), "DE"),
    face("plate_lorries"),
    face("plate_at_certain_hours"),
    face("plate_at_certain_hours", hours="07:00-17:00"),
    face("plate_at_certain_hours", hours="08:00-12:00"),
]
MATCH = """async ({ matchSigns }, text) => {
    const { signOf } = await import("state/survey.js");
    return JSON.parse(text).map((streets) => {
        const [now, before] = streets.map((features) => features.map(signOf));
        return [...matchSigns(now, before)]
            .map(([old, sign]) => [now.indexOf(sign), before.indexOf(old)]);
    });
}"""
COMPLETE = """async ({ completed }, text) => {
    const { featureOf, signOf } = await import("state/survey.js");
    return JSON.parse(text).map((pair) => featureOf(completed(...pair.map(signOf))));
}"""


def random_sign(chance, faces):
    plates = chance.choices(PLATES, k=chance.choice([0, 0, 0, 1, 2]))
    nowhere = dict.fromkeys(place(0)) if chance.random() < 0.1 else {}
    sign = Sign(
        **part_of(chance.choice(faces), Face),
        **place(chance.uniform(0, 40), chance.uniform(-5, 5)) | nowhere,
        plates=tuple(plates),
        direction=chance.choice([None, 0, 350, 74, 76, 180]),
        uncertainty_m=chance.choice([None, 1.0, 2.7, 12.0]),
        review=chance.choice([None, "confirmed", "rejected"]),
    )
    if chance.random() < 0.2:
        mistaken = Attributes(**part_of(random_sign(chance, faces), Attributes))
        return replace(sign, surveyed=mistaken)
    return sign


def as_json(signs):
    return json.dumps(signs, default=lambda sign: sign.__geo_interface__)


def test_the_script_pairs_crowded_streets_as_the_library_does(reviewer):
    chance, cases = random.Random(0), []
    for _ in range(300):
        faces = chance.sample(FACES, 3)
        cases.append([[random_sign(chance, faces) for _ in range(10)] for _ in ("now", "before")])
    answers = reviewer.call("matching/matching.js", MATCH, as_json(cases))
    assert list(map(dict, answers)) == [Matching(*case).pairs for case in cases]
    assert sum(map(len, answers)) > 2 * len(cases)


def test_the_script_fills_in_a_sign_as_the_library_does(reviewer):
    chance = random.Random(0)
    pairs = [[random_sign(chance, FACES) for _ in range(2)] for _ in range(1000)]
    answers = reviewer.call("matching/agreement.js", COMPLETE, as_json(pairs))
    assert answers == [completed(*pair).__geo_interface__ for pair in pairs]


def test_unsaved_decisions_reach_the_signs_that_saved_ones_reach(open_review, stvo, tmp_path):
    cases = [
        # Each is a sign's first record, which is rejected, and its record in the next survey.
        ({"north": 0}, {"north": 9}),
        ({"north": 100, "uncertainty_m": 1}, {"north": 106, "uncertainty_m": 1}),
        ({"north": 200, "uncertainty_m": 9}, {"north": 222, "uncertainty_m": 9}),
        ({"north": 300}, {"north": 301, "direction": 260}),
        ({"north": 400}, {"north": 401, "direction": 250}),
        ({"north": 500, "plates": ["plate_lorries"]}, {"north": 501}),
        ({"north": 600}, {"north": 601, "plates": ["plate_lorries"]}),
        ({"north": 700}, {"north": 702}),  # A duplicate of the sign at 705, which is the one seen.
    ]
    first, second = ([found("stop", **case[index]) for case in cases] for index in (0, 1))
    survey([*first, found("stop", 705)], stvo, out := tmp_path / "out")
    reviewer = open_review(out)
    reviewer.keys(*"x" * len(cases))
    reviewer.save(file := tmp_path / "saved.geojson")
    survey(second, stvo, out)
    by_page = open_review(out).save(tmp_path / "by-page.geojson")
    file.rename(out / "signs-corrected.geojson")
    survey(second, stvo, out)
    for signs in (by_page, rows(out / "signs.geojson")):
        rejected = [sign["review"] == "rejected" for sign in signs.values()][: len(cases)]
        assert rejected == [True, False, True, False, True, True, False, False]
