"""From answers about single signs to figures."""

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
    Figures,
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
    case: Case
    ranking: Ranking
    recognized: bool
    box: Box | None = None
    speed_kmh: int | None = None  # That of the guess.

    @property
    def guess(self) -> int:
        return self.ranking[0][0]

    @property
    def confidence(self) -> float:
        return self.ranking[0][1]

    @property
    def right(self) -> bool:
        return self.guess in self.case.answers

    @property
    def is_hit(self) -> bool:
        return self.recognized and self.right

    @property
    def trial(self) -> Trial:
        return self.confidence, self.right

    @property
    def named_speed(self) -> int | None:
        return self.speed_kmh if self.recognized else None

    @property
    def misleading(self) -> bool:
        return self.recognized and not self.right

    @property
    def truth(self) -> int:
        """Of several classes that may be right, the guess gets the benefit of the doubt."""
        return self.guess if self.right else self.case.label


@dataclass
class ScoredCrops(ScoredSet):
    outcomes: list[Outcome]

    @cached_property
    def known(self) -> list[Outcome]:
        """Those that surely show one of the model's classes."""
        return [each for each in self.outcomes if UNKNOWN not in each.case.answers]

    @cached_property
    def confusion(self) -> Counter[tuple[int, int]]:
        """Counts by true and predicted class."""
        return Counter((each.truth, each.guess) for each in self.known)

    def figures(self) -> Figures:
        doubtful = [each for each in self.outcomes if UNKNOWN in each.case.answers]
        other = [each.misleading for each in doubtful if each.case.label == UNKNOWN]
        mixed = [each.misleading for each in doubtful if each.case.label != UNKNOWN]
        figures = _of_known(self.known)
        if other:
            figures |= {"unknown_pictures": len(other), "unknown_recognized": share(other)}
        if mixed:
            figures |= {"mixed_pictures": len(mixed), "mixed_wrong": share(mixed)}
        if self.known:
            figures["precision"] = share([each.right for each in self._claims()])
        return figures

    def figures_of(self, labels: Collection[int]) -> Figures:
        return _of_known([each for each in self.known if each.case.label in labels])

    def groups(self) -> dict[str, Figures]:
        """A wrong speed is the most harmful mistake, also on a sign that the model lacks."""
        groups: dict[str, Figures] = {}
        if limits := self._showing(Kind.SPEED_LIMIT):
            wrong = [
                each.named_speed not in (None, *(sign.speed_kmh for sign in each.case.meanings))
                for each in limits
            ]
            groups["speed_limits"] = {"signs": len(wrong), "wrong_speed": share(wrong)}
        if limits := self._showing(Kind.VEHICLE_LIMIT):
            taken = [each.named_speed is not None for each in limits]
            groups["weight_and_size_limits"] = {"signs": len(taken), "as_speed": share(taken)}
        return groups

    def per_class(self) -> list[ClassScore]:
        hits = Counter(each.guess for each in self.known if each.is_hit)
        claimed = Counter(each.guess for each in self._claims())
        present = Counter(each.truth for each in self.known)
        return [class_score(n, hits[n], claimed[n], present[n]) for n in sorted(present | claimed)]

    def weakest(self) -> list[WeakClass]:
        return weakest_classes((each.case.answers, each.is_hit) for each in self.known)

    def mistakes(self) -> list[Mistake]:
        kinds = [("false alarm", each) for each in self._false_alarms()] + [
            ("wrong" if each.recognized else "not recognized", each)
            for each in self.known
            if not each.is_hit
        ]
        kinds.sort(key=lambda pair: -pair[1].confidence)
        return [Mistake(kind, each.case, each.ranking, each.box) for kind, each in kinds]

    def _showing(self, kind: Kind) -> list[Outcome]:
        return [o for o in self.outcomes if {each.kind for each in o.case.meanings} == {kind}]

    def _claims(self) -> list[Outcome]:
        return [each for each in self.known if each.recognized] + self._false_alarms()

    def _false_alarms(self) -> list[Outcome]:
        return [each for each in self.outcomes if each.misleading and UNKNOWN in each.case.answers]


def score(cases: list[Case], predictor: Predictor, title: str) -> list[Outcome]:
    def outcome_of(case: Case, answer: Result) -> Outcome:
        speed = answer["predictions"][0].get("speed_kmh")
        return Outcome(case, ranking_of(answer), answer["recognized"], Box(**answer["box"]), speed)

    return [outcome_of(*each) for each in answers_to(cases, predictor.predict, title)]


def _of_known(known: list[Outcome]) -> Figures:
    if not known:
        return {}
    return {
        "pictures": len(known),
        "accuracy": share([each.right for each in known]),
        "top5": share([bool(dict(each.ranking).keys() & each.case.answers) for each in known]),
        "recognized": share([each.recognized for each in known]),
        "recognized_and_right": share([each.is_hit for each in known]),
        "recognized_and_wrong": share([each.misleading for each in known]),
        "calibration_error": calibration_error([each.trial for each in known]),
    }
