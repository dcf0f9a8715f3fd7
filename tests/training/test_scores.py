from pathlib import Path

import pytest

from signsight import Box
from signsight_train.datasets.dataset import Case
from signsight_train.datasets.scenes import Scene
from signsight_train.scoring.detections import Detection, ScoredScenes, Truth
from signsight_train.scoring.ranking import Estimate, verdicts
from signsight_train.scoring.scenes import score_scenes
from signsight_train.scoring.scores import Outcome, Scored
from signsight_train.signs import catalogue, sign_with

TIE = "cannot be told apart"


def test_figures_follow_their_definitions():
    answers = [(0, 0, 0.9), (0, 1, 0.9), (1, 1, 0.4), (1, 1, 1.0), (-1, 0, 0.6), (-1, 0, 0.1)]
    outcomes = [Outcome(Case(b"", label), [(guess, sure)]) for label, guess, sure in answers]
    assert Scored("", outcomes, 2).figures() == {
        "pictures": 4,
        "accuracy": 0.75,
        "top5": 0.75,
        "recognized": 0.75,
        "recognized_and_right": 0.5,
        "calibration_error": pytest.approx((2 * 0.4 + 0.6 + 0) / 4),
        "unknown_pictures": 2,
        "unknown_recognized": 0.5,
        "precision": 0.5,
    }


def test_an_accepted_other_sign_lowers_precision_and_every_failure_is_a_mistake():
    answers = [(0, 0, 0.9), (0, 0, 0.3), (1, 0, 0.7), (-1, 0, 0.8), (-1, 1, 0.1)]
    scored = Scored("", [Outcome(Case(b"", n), [(guess, p)]) for n, guess, p in answers], 2)
    assert scored.per_class() == [(0, 2, 0.5, 1), (1, 1, None, 0)]
    assert [each.kind for each in scored.mistakes()] == ["false alarm", "wrong", "not recognized"]


def test_a_folder_that_mixes_known_and_other_variants_counts_for_neither():
    mixed = Case(b"", 0, (0, -1))
    outcomes = [Outcome(mixed, [answer]) for answer in ((0, 0.9), (1, 0.2), (1, 0.9), (0, 0.1))]
    either = Outcome(Case(b"", 0, (0, 1)), [(1, 0.9)])
    figures = Scored("", [*outcomes, either], 2).figures()
    assert (figures["pictures"], figures["accuracy"]) == (1, 1)
    assert (figures["mixed_pictures"], figures["mixed_wrong"]) == (4, 0.25)
    assert "unknown_pictures" not in figures


def square(place, side=40):
    return Box(100 * place, 0, side, side)


def test_boxes_give_recall_precision_and_map_by_their_definitions():
    truths = [Truth(square(place), (label,)) for place, label in enumerate((0, 0, 0, 1))]
    answers = [(0, 0, 0.99), (0, 0, 0.9), (1, 0, 0.8), (2, 0, 0.3), (3, 0, 0.2)]
    scored = ScoredScenes("", "", {0, 1})
    scored.add(Path("a"), [Detection(square(at), [(n, p)]) for at, n, p in answers], truths)
    figures = scored.figures()
    assert (figures["recall"], figures["precision"]) == (0.5, 0.66667)
    assert figures["map50"] == pytest.approx((1 + 3 / 4 + 3 / 4) / 3 / 2, abs=1e-5)
    assert [(each.kind, each.box.x) for each in scored.mistakes()] == [
        ("false box", 0),
        ("missed box", 200),
        ("missed box", 300),
    ]


def test_other_signs_are_scored_apart_and_only_where_their_class_is_known(tmp_path, write):
    classes = [sign.sign_class for sign in catalogue()]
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
                        {"class_id": sign_with(code).sign_class.class_id, "probability": 1}
                    ],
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
