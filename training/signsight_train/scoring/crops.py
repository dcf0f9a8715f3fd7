"""Compute classification metrics for crops that each show one sign.

`score` gets the model's answer for each crop. `ScoredCrops` derives accuracy, precision,
calibration error and false positives from those answers. An answer is "recognized" if the model was
confident enough to name the sign.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from signsight.catalogue import Kind
from signsight.model.results.schema import Result
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.scoring.figures import (
    ClassScore,
    ConfidenceAndCorrectness,
    Figures,
    GivenAnswer,
    Mistake,
    Ranking,
    ScoredSet,
    Trial,
    WeakClass,
    calibration_error,
    class_score,
    share,
    weakest_classes,
)
from signsight_train.scoring.predictors import Predictor, answers_to, ranking_of


class Outcome(NamedTuple):
    """The model's answer for one crop, together with the crop's ground truth."""

    case: Case
    ranking: Ranking
    recognized: bool
    box: Box | None = None
    speed_kmh: int | None = None  # The speed that the top-1 class shows, if any.

    @property
    def predicted(self) -> int:
        """The top-1 class id."""
        return self.ranking[0][0]

    @property
    def confidence(self) -> float:
        """The probability of the top-1 class."""
        return self.ranking[0][1]

    @property
    def right(self) -> bool:
        """Whether the top-1 class is correct, however low its confidence."""
        return self.predicted in self.case.answers

    @property
    def is_hit(self) -> bool:
        """Whether the answer is a true positive: confident enough to be reported, and correct."""
        return self.recognized and self.right

    @property
    def confidence_and_correctness(self) -> ConfidenceAndCorrectness:
        """The top-1 probability and whether that class is correct, to measure calibration."""
        return self.confidence, self.right

    @property
    def recognized_speed(self) -> int | None:
        """The speed in km/h that the model reports, or None if the sign is not recognized."""
        return self.speed_kmh if self.recognized else None

    @property
    def is_recognized_but_wrong(self) -> bool:
        """Whether the model confidently names a wrong class."""
        return self.recognized and not self.right

    @property
    def truth(self) -> int:
        """The true class id. If several are acceptable and one was predicted, it is that one."""
        return self.predicted if self.right else self.case.label

    def as_trial(self) -> Trial:
        """Return the outcome as a trial. A crop that may be of no class counts for false alarms."""
        answers = [GivenAnswer(*self.ranking[0], self.box)] if self.recognized else []
        if UNKNOWN in self.case.answers:
            return Trial.of_false_alarms(self.case, [] if self.right else answers)
        return Trial(self.case, None, True, self.is_hit, answers)


@dataclass
class ScoredCrops(ScoredSet):
    """The answers for a set of crops, and the classification metrics computed from them."""

    outcomes: list[Outcome]

    @cached_property
    def known(self) -> list[Outcome]:
        """The outcomes of the crops that certainly show one of the model's classes."""
        return [each for each in self.outcomes if UNKNOWN not in each.case.answers]

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        """The confusion matrix, as counts by (true class id, predicted class id)."""
        return Counter((each.truth, each.predicted) for each in self.known)

    def figures(self) -> Figures:
        """Return accuracy and precision, and the false positive rate on unknown signs.

        Crops from a folder that mixes known and unknown classes are reported apart, as "mixed".
        """
        maybe_unknown = [each for each in self.outcomes if UNKNOWN in each.case.answers]
        other = [
            each.is_recognized_but_wrong for each in maybe_unknown if each.case.label == UNKNOWN
        ]
        mixed = [
            each.is_recognized_but_wrong for each in maybe_unknown if each.case.label != UNKNOWN
        ]
        figures = _classification_figures(self.known)
        if other:
            figures |= {"unknown_pictures": len(other), "unknown_recognized": share(other)}
        if mixed:
            figures |= {"mixed_pictures": len(mixed), "mixed_wrong": share(mixed)}
        if self.known:
            figures["precision"] = share([each.right for each in self._recognized_answers()])
        return figures

    def figures_of(self, labels: Collection[int]) -> Figures:
        """Return the classification metrics of the crops whose true class is in `labels`."""
        return _classification_figures([each for each in self.known if each.case.label in labels])

    def groups(self) -> dict[str, Figures]:
        """Return how often speed, weight and size limits are reported as a wrong speed.

        A wrong speed is the most harmful mistake, so signs that the model has no class for count
        too.
        """
        groups: dict[str, Figures] = {}
        if limits := self._showing(Kind.SPEED_LIMIT):
            wrong = [
                each.recognized_speed
                not in (None, *(sign.speed_kmh for sign in each.case.meanings))
                for each in limits
            ]
            groups["speed_limits"] = {"signs": len(wrong), "wrong_speed": share(wrong)}
        if limits := self._showing(Kind.VEHICLE_LIMIT):
            taken = [each.recognized_speed is not None for each in limits]
            groups["weight_and_size_limits"] = {"signs": len(taken), "as_speed": share(taken)}
        return groups

    def per_class(self) -> list[ClassScore]:
        """Return precision and recall for each class that occurs or was answered."""
        hits = Counter(each.predicted for each in self.known if each.is_hit)
        claimed = Counter(each.predicted for each in self._recognized_answers())
        present = Counter(each.truth for each in self.known)
        return [class_score(n, hits[n], claimed[n], present[n]) for n in sorted(present | claimed)]

    def weakest(self) -> list[WeakClass]:
        """Return the classes with the lowest recall, worst first."""
        return weakest_classes((each.case.answers, each.is_hit) for each in self.known)

    def mistakes(self) -> list[Mistake]:
        """Return false positives, wrong answers and missed signs, the most confident first."""
        kinds = [("false alarm", each) for each in self._false_positives()] + [
            ("wrong" if each.recognized else "not recognized", each)
            for each in self.known
            if not each.is_hit
        ]
        kinds.sort(key=lambda pair: -pair[1].confidence)
        return [Mistake(kind, each.case, each.ranking, each.box) for kind, each in kinds]

    def trials(self) -> list[Trial]:
        """Return a trial for each crop."""
        return [each.as_trial() for each in self.outcomes]

    def _showing(self, kind: Kind) -> list[Outcome]:
        """Return the outcomes of the crops whose possible meanings are all of this kind."""
        return [o for o in self.outcomes if {each.kind for each in o.case.meanings} == {kind}]

    def _recognized_answers(self) -> list[Outcome]:
        """Return precision's denominator: recognized known signs, plus the false positives."""
        return [each for each in self.known if each.recognized] + self._false_positives()

    def _false_positives(self) -> list[Outcome]:
        """Return the wrongly recognized crops for which "not recognized" is a right answer."""
        return [
            each
            for each in self.outcomes
            if each.is_recognized_but_wrong and UNKNOWN in each.case.answers
        ]


def score(cases: list[Case], predictor: Predictor, title: str) -> list[Outcome]:
    """Classify each readable crop with `predictor`. `title` labels the progress bar."""

    def outcome_of(case: Case, answer: Result) -> Outcome:
        speed = answer["predictions"][0].get("speed_kmh")
        return Outcome(case, ranking_of(answer), answer["recognized"], Box(**answer["box"]), speed)

    return [outcome_of(*each) for each in answers_to(cases, predictor.predict, title)]


def _classification_figures(known: list[Outcome]) -> Figures:
    """Compute top-1 and top-5 accuracy, recognition rates and calibration error of known signs."""
    if not known:
        return {}
    return {
        "pictures": len(known),
        "accuracy": share([each.right for each in known]),
        "top5": share([bool(dict(each.ranking).keys() & each.case.answers) for each in known]),
        "recognized": share([each.recognized for each in known]),
        "recognized_and_right": share([each.is_hit for each in known]),
        "recognized_and_wrong": share([each.is_recognized_but_wrong for each in known]),
        "calibration_error": calibration_error([each.confidence_and_correctness for each in known]),
    }
