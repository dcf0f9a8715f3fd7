"""One street, driven twice by simulation. Between the drives, signs come, go and are replaced."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

from examples.drive import TOWN, Drive, Leg, Post
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.comparison.reconcile import reconcile
from tests.survey.simulation import Simulation

KINDS = ("50", "stop", "priority", "30", "no-entry", "yield", "turn-right", "70")
LEGS = [Leg(20, 12), Leg(8, 10, 40), Leg(20, 12), Leg(8, 10, -50), Leg(14, 12), Leg(20, 12)]
SECOND_DRIVE = 70  # Seconds, and so about 800 metres of the 1,040.


def street(seed):
    """Each post before and after, with its change. Some share a pole, or have a twin opposite."""
    random, posts = np.random.default_rng(seed), []
    for along in [*range(40, 780, 24), *range(880, 1020, 24)]:
        upper, lower = random.choice(KINDS, 2, replace=False).tolist()
        posts.append(Post(upper, along, above=3.2))
        posts += [[], [], [Post(lower, along, above=2.3)], [Post(upper, along, -5)]][along % 5 % 4]
    passed = [index for index, post in enumerate(posts) if post.along < 800]
    kinds = ["new", "missing", "changed"] * 3
    chosen = dict(zip(random.permutation(passed[::3]).tolist(), kinds, strict=False))
    for index, post in enumerate(posts):
        change = chosen.get(index, "same" if index in passed else "not_passed")
        after = {"missing": None, "changed": post._replace(kind="100")}.get(change, post)
        yield None if change == "new" else post, after, change


def drive(posts, seed):
    return Drive(LEGS, [post for post in posts if post], seed=seed)


@cache
def observed(model, posts, seed, span):
    return Simulation(model, seed=seed).film(drive(posts, seed), span).observe()


def survey(model, posts, seed, previous=None):
    signs, coverage = observed(model, posts, seed, previous and (0, SECOND_DRIVE))
    return reconcile(signs, coverage, model.classes, previous, None, print)


def mapped(posts, seed, file):
    """As a mapper would have them: a few metres off, and half of them with no direction."""
    random, features = np.random.default_rng(seed), []
    for number, (code, *place, facing) in enumerate(drive(posts, seed).truth(), 1001):
        place = TOWN.places(TOWN.points(place) + random.normal(size=2) * 1.5).tolist()
        value = f"DE:274[{code[4:]}]" if code.startswith("274") and number % 3 else f"DE:{code}"
        tags = {"@id": f"node/{number}", "traffic_sign": value}
        tags |= {"direction": f"{facing:.0f}"} if number % 2 else {}
        point = {"type": "Point", "coordinates": place[::-1]}
        features.append({"type": "Feature", "geometry": point, "properties": tags})
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return read_previous(file, None, print)


def row_of(post, signs):
    """The nearest row with the post's code."""
    ((code, *place, _),) = drive([post], 0).truth()
    metres = {
        sign: np.hypot(*TOWN.points(sign.place) - TOWN.points(place))
        for sign in signs
        if sign.code == code
    }
    return min(metres, key=metres.get)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("earlier", ["survey", "openstreetmap"])
def test_every_change_is_found_and_the_ids_are_kept(model, tmp_path, earlier, seed):
    before, after, changes = zip(*street(seed), strict=True)
    if earlier == "survey":
        previous = survey(model, before, 2 * seed)
    else:
        previous = mapped(before, seed, tmp_path / "export.geojson")
    signs = survey(model, after, 2 * seed + 1, previous).signs
    by_id, outcomes = {sign.id: sign for sign in signs}, Counter()
    for old, new, change in zip(before, after, changes, strict=True):
        row = by_id[row_of(old, previous.signs).id] if old else row_of(new, signs)
        outcomes[change, row.change] += 1
        if old and new and row.change in ("same", "changed"):
            assert row == row_of(new, signs)
    assert [outcomes[change, change] for change in ("new", "missing", "changed")] == [3, 3, 3]
    assert outcomes["not_passed", "not_passed"] == changes.count("not_passed") > 5
    alarms = sum(sign.change in ("new", "missing", "changed") for sign in signs) - 9
    print(f"{len(changes)} signs, {alarms} false alarms: {dict(outcomes)}")
    assert alarms <= len(changes) / 25
