"""The rules of a comparison, on answers that the tests make up."""

from pathlib import Path

import numpy as np
import pytest

from signsight import Box
from signsight.catalogue import meanings
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.report.findings import Findings
from signsight_train.scoring.crops import Outcome, ScoredCrops
from signsight_train.scoring.detections import Detection, GroundTruth, ScoredScenes
from signsight_train.scoring.paired.baseline import Baseline
from signsight_train.scoring.paired.comparison import Comparison
from signsight_train.scoring.paired.opposites import are_opposites
from signsight_train.scoring.paired.significance import Difference, significant_losses
from tests.support import NO_ENTRY, SPEED_50, STOP, TURN_RIGHT, YIELD

TURN_LEFT = TURN_RIGHT + 1


@pytest.fixture
def report(model):
    """Return a function that compares an old and a new scored set, and gives the report on that."""

    def report(old, new):
        comparison = Comparison(Baseline(model, model))
        comparison.add([old], [new])
        return Findings(model.manifest, [], comparison=comparison).against

    return report


def crops(answers, file="{}.png"):
    """Build two scored sets from (truth, old answer, new answer) triples. None is no name."""
    cases = [Case(Path(file.format(n)), each[0]) for n, each in enumerate(answers)]

    def scored(side):
        said = (each[side] for each in answers)
        outcomes = (
            Outcome(case, [(label or 0, 0.9)], label is not None)
            for case, label in zip(cases, said, strict=True)
        )
        return ScoredCrops("set", "", list(outcomes))

    return scored(1), scored(2)


UNCHANGED = [(label, label, label) for label in range(20, 43)] * 5


def test_three_lost_signs_of_five_are_suspected_by_name_but_do_not_fail(report):
    against = report(*crops(UNCHANGED + [(STOP, STOP, NO_ENTRY)] * 3 + [(STOP, STOP, STOP)] * 2))
    assert not against.comparison.has_regressed
    assert against.suspicions == [
        'In set, "Stop" lost 3 of 5 signs: 5 were right, and now 2 are. '
        "The new answers are No entry (3)."
    ]
    assert "suspected" in against.conclusion


def test_a_ruined_class_fails_although_the_whole_set_improved(report):
    against = report(*crops(UNCHANGED + [(STOP, STOP, None)] * 8 + [(YIELD, None, YIELD)] * 40))
    figures = against.metrics()["sets"]["set"]
    assert (figures["fixed"], figures["broke"], figures["right"]["status"]) == (40, 8, "passed")
    assert figures["right"]["interval"][0] > 0
    statuses = [(each["name"], each["status"]) for each in figures["classes"]]
    assert statuses == [("Stop", "regressed"), ("Yield", "passed")]
    assert against.comparison.has_regressed


def test_a_loss_that_is_spread_thinly_over_the_classes_fails_the_whole_set(report):
    against = report(*crops(UNCHANGED + [(label, label, None) for label in range(20, 32)]))
    (reason,) = against.regressions
    assert "right answers went from 127 to 115 on 127 signs: -9.45% (95% interval" in reason


def test_a_slight_loss_in_a_large_class_is_only_suspected(report):
    answers = [(STOP, STOP, STOP)] * 400 + [(STOP, STOP, None)] * 10 + [(YIELD, None, YIELD)] * 10
    against = report(*crops(answers))
    assert (len(against.regressions), len(against.suspicions)) == (0, 1)


def test_more_false_alarms_fail(report):
    against = report(*crops([(UNKNOWN, None, STOP)] * 9 + [(UNKNOWN, None, None)] * 90))
    assert "false alarms went from 0 to 9 on 99 pictures" in against.regressions[0]


@pytest.mark.parametrize(("gained", "fails"), [(0, True), (30, False)])
def test_more_wrong_names_fail_unless_more_right_ones_came_with_them(report, gained, fails):
    answers = [(STOP, None, NO_ENTRY)] * 10 + [(STOP, None, STOP)] * gained
    assert report(*crops(answers)).comparison.has_regressed == fails


@pytest.mark.parametrize(("old", "fails"), [(TURN_RIGHT, True), (None, True), (TURN_LEFT, False)])
def test_one_opposite_meaning_fails_if_it_is_new(report, old, fails):
    against = report(*crops([*UNCHANGED, (TURN_RIGHT, old, TURN_LEFT)]))
    assert against.comparison.has_regressed == fails
    assert [row[2] for row in against.change_rows()] == ["new opposite"] * fails


@pytest.mark.parametrize(
    "file",
    ["00007_0000{}.ppm", "a_jpg.rf.{}.jpg", "a.jpg at {},0,9,9", "x/1234567890123_{}_O_1.jpg"],
)
def test_the_crops_of_one_photo_or_track_count_as_one(report, file):
    against = report(*crops([(STOP, STOP, None)] * 10, file))
    assert not against.comparison.has_regressed
    assert "fewer than 6 different photos" in against.notes[0]


def test_the_interval_resamples_photos_and_not_signs():
    def interval(signs_per_photo):
        counts = [(str(n // signs_per_photo), 1, n >= 100) for n in range(400)]
        return Difference(counts, more_is_better=True).interval

    # The binomial standard error of a quarter is 0.022 for 400 photos, and 0.068 for 40.
    assert interval(1) == pytest.approx((-0.292, -0.208), abs=0.01)
    assert interval(10) == pytest.approx((-0.384, -0.116), abs=0.02)


def test_equally_good_models_with_hundreds_of_classes_rarely_differ_significantly():
    rng = np.random.default_rng(0)

    def any_class_fails():
        sizes = rng.geometric(1 / 20, 200)
        rights = (rng.random((size, 2)) < rng.uniform(0.6, 1) for size in sizes)
        counts = ([(str(n), *pair) for n, pair in enumerate(each.tolist())] for each in rights)
        return bool(significant_losses([Difference(each, True) for each in counts]))

    assert sum(any_class_fails() for _ in range(40)) <= 2


def test_a_scenes_wrong_name_and_its_false_alarm_are_told_apart(report):
    sign, tree, wall = (Box(x, 0, 40, 40) for x in (0, 100, 200))

    def scored(*found):
        scenes = ScoredScenes("set", "", {STOP, SPEED_50})
        detections = [Detection(box, [(label, 0.9)], True) for box, label in found]
        scenes.add(Path("a.jpg"), detections, [GroundTruth(sign, (STOP,))])
        return scenes

    old = scored((sign, STOP), (tree, STOP))
    new = scored((sign, NO_ENTRY), (tree, STOP), (wall, STOP))
    assert [row[2:7] for row in report(old, new).change_rows()] == [
        ["broke", "Stop", "Stop", "No entry", sign.x],
        ["broke", "", "Stop", "Stop; Stop", wall.x],
    ]


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("minimum_speed_60", "speed_limit_80", True),
        ("end_of_speed_limit_80", "speed_limit_80", True),
        ("end_of_all_limits", "speed_limit_30", True),
        ("end_of_speed_zone_30", "speed_zone_30", True),
        ("weight_limit", "speed_limit_30", True),
        ("advisory_speed", "speed_limit_60", True),
        ("turn_left_ahead", "no_left_turn", True),
        ("turn_right_here", "no_right_turn", True),
        ("ahead_only", "no_straight_ahead", True),
        ("u_turn", "no_u_turn", True),
        ("cycle_path", "no_cycling", True),
        ("keep_left", "keep_right", True),
        ("no_passing", "end_of_no_passing", True),
        ("motorway", "end_of_motorway", True),
        ("plate_cycles", "plate_except_cycles", True),
        ("town_entrance", "town_exit", True),
        ("speed_limit_30", "speed_limit_80", False),
        ("speed_limit_30", "speed_zone_30", False),
        ("turn_left_ahead", "turn_left_here", False),
        ("pedestrians", "no_pedestrians", False),
        ("stop", "yield", False),
        ("yield", "yield", False),
    ],
)
def test_opposite_meanings_follow_from_the_catalogue(one, other, expected):
    one, other = meanings()[one], meanings()[other]
    assert are_opposites(one, other) == are_opposites(other, one) == expected
