from pathlib import Path

import pytest

from signsight import Box
from signsight.catalogue import classes_of, meaning_with
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import Case
from signsight_train.datasets.scenes import Scene
from signsight_train.scoring.crops import Outcome, ScoredCrops
from signsight_train.scoring.detections import Detection, GroundTruth, ScoredScenes
from signsight_train.scoring.ranking import Estimate, verdicts
from signsight_train.scoring.scenes import score_scenes

TIE = "cannot be told apart"


def scored_crops(answers):
    """Build scored crops from (true label or case, predicted label, probability) triples."""
    cases = [truth if isinstance(truth, Case) else Case(b"", truth) for truth, *_ in answers]
    outcomes = [
        Outcome(case, [(predicted, probability)], probability >= 0.5)
        for case, (_, predicted, probability) in zip(cases, answers, strict=True)
    ]
    return ScoredCrops("", "", outcomes)


def test_figures_follow_their_definitions():
    answers = [(0, 0, 0.9), (0, 1, 0.9), (1, 1, 0.4), (1, 1, 1.0), (-1, 0, 0.6), (-1, 0, 0.1)]
    assert scored_crops(answers).figures() == {
        "pictures": 4,
        "accuracy": 0.75,
        "top5": 0.75,
        "recognized": 0.75,
        "recognized_and_right": 0.5,
        "recognized_and_wrong": 0.25,
        "calibration_error": pytest.approx((2 * 0.4 + 0.6 + 0) / 4),
        "unknown_pictures": 2,
        "unknown_recognized": 0.5,
        "precision": 0.5,
    }


def test_an_accepted_other_sign_lowers_precision_and_every_failure_is_a_mistake():
    answers = [(0, 0, 0.9), (0, 0, 0.3), (1, 0, 0.7), (-1, 0, 0.8), (-1, 1, 0.1)]
    scored = scored_crops(answers)
    assert scored.per_class() == [(0, 2, 0.3333, 0.5), (1, 1, None, 0)]
    assert scored.figures()["precision"] == pytest.approx(1 / 3, abs=1e-4)
    assert [each.kind for each in scored.mistakes()] == ["false alarm", "wrong", "not recognized"]


def test_a_folder_that_mixes_known_and_other_variants_counts_for_neither():
    mixed = Case(b"", 0, (0, -1))
    answers = [(mixed, *answer) for answer in ((0, 0.9), (1, 0.2), (1, 0.9), (0, 0.1))]
    figures = scored_crops([*answers, (Case(b"", 0, (0, 1)), 1, 0.9)]).figures()
    assert (figures["pictures"], figures["accuracy"]) == (1, 1)
    assert (figures["mixed_pictures"], figures["mixed_wrong"]) == (4, 0.25)
    assert "unknown_pictures" not in figures


def test_the_weakest_classes_come_first_and_a_mixed_folder_is_one_of_them():
    either = Case(b"", 2, (2, 3))
    answers = [(0, 0, 0.9)] * 5 + [(1, 1, 0.9)] * 4 + [(1, 1, 0.3), (4, 0, 0.9)]
    answers += [(either, predicted, 0.9) for predicted in (3, 3, 3, 0, 0)]
    assert scored_crops(answers).weakest() == [((2, 3), 5, 0.6), ((1,), 5, 0.8)]


def test_a_wrong_speed_counts_also_on_a_sign_that_the_model_lacks():
    def outcome(code, speed, recognized=True):
        case = Case(b"", -1, meanings=(meaning_with(code),))
        return Outcome(case, [(0, 0.9)], recognized, speed_kmh=speed)

    outcomes = [outcome("274-40", speed) for speed in (40, 60, None)]
    outcomes += [outcome("274-40", 60, False), outcome("262", 120), outcome("265", None)]
    assert ScoredCrops("", "", outcomes).groups() == {
        "speed_limits": {"signs": 4, "wrong_speed": 0.25},
        "weight_and_size_limits": {"signs": 2, "as_speed": 0.5},
    }


def square(place, side=40):
    return Box(100 * place, 0, side, side)


def test_boxes_give_recall_precision_and_map_by_their_definitions():
    truths = [GroundTruth(square(place), (label,)) for place, label in enumerate((0, 0, 0, 1))]
    answers = [(0, 0, 0.99), (0, 0, 0.9), (1, 0, 0.8), (2, 0, 0.3), (3, 0, 0.2)]
    scored = ScoredScenes("", "", {0, 1})
    found = [Detection(square(at), [(n, p)], p >= 0.5) for at, n, p in answers]
    scored.add(Path("a"), found, truths)
    figures = scored.figures()
    assert (figures["recall"], figures["precision"]) == (0.5, 0.66667)
    assert figures["map50"] == pytest.approx((1 + 3 / 4 + 3 / 4) / 3 / 2, abs=1e-5)
    assert figures["calibration_error"] == pytest.approx((0.01 + 0.2 + 0.7 + 0.2) / 4)
    assert [(each.kind, each.box.x) for each in scored.mistakes()] == [
        ("false box", 0),
        ("missed box", 200),
        ("missed box", 300),
    ]


def test_other_signs_are_scored_apart_and_only_where_their_class_is_known(tmp_path, write):
    classes = classes_of("DE")
    marked = [("241", 40), ("283", 40), ("sign", 40), ("plate", 40), ("314", 20), ("light", 40)]
    others = [(square(place, side), kind) for place, (kind, side) in enumerate(marked)]
    scene = Scene(write(tmp_path / "a.png", (800, 100)), [(square(7), 14)], others)
    answers = {0: "241-31", 2: "314", 3: "314", 4: "314", 5: "314", 7: "206"}

    class Answers:
        def detect(self, data):
            return [
                {
                    "box": square(place, 20 if place == 4 else 40)._asdict(),
                    "predictions": [
                        {"class_id": ClassList(classes).labels_under(code)[0], "probability": 1}
                    ],
                    "recognized": True,
                }
                for place, code in answers.items()
            ]

    sets = score_scenes("scenes", "", [scene], list(range(43)), classes, Answers())
    own, other = (
        [each.figures()[key] for key in ("signs", "recall", "precision")] for each in sets
    )
    assert (own, other) == ([1, 1, 1], [2, 0.5, 0.5])


def test_a_gap_that_chance_explains_is_not_a_ranking():
    assert verdicts([Estimate(0.33, 24, None), Estimate(0.5, 24, None)]) == [TIE, TIE]
    assert verdicts([Estimate(0.33, 2400, 0.01), Estimate(0.5, 2400, 0.01)]) == ["worse", "best"]
    assert verdicts([Estimate(0.33, 2400, 0.2), Estimate(0.5, 2400, 0.01)]) == [TIE, TIE]
