"""Score the plates that hang under the signs which a model recognizes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from signsight.model.results.schema import Result, SignOrPlate
from signsight.primitives.box import Box
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.scenes import Plate
from signsight_train.scoring.detections import SAME_BOX
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet, share
from signsight_train.scoring.predictors import ranking_of
from signsight_train.scoring.readings import Verdict, in_words, judge, reading_in

Answer = TypeVar("Answer", bound=SignOrPlate)


class _Outcome(NamedTuple):
    case: Case
    plate: Plate
    answer: SignOrPlate | None  # None if its sign does not have it.
    verdict: Verdict
    sign_has_rule: bool

    @property
    def is_left_out_of_rule(self) -> bool:
        is_told = self.answer and (self.answer["recognized"] or reading_in(self.answer))
        return self.sign_has_rule and not is_told

    @property
    def mistake(self) -> str:
        if self.verdict == Verdict.WRONG:
            return "wrong plate"
        if self.is_left_out_of_rule:
            return "plate left out of osm_tags"
        return "plate not named or read" if self.answer else "plate not attached"


@dataclass
class ScoredPlates(ScoredSet):
    classes: ClassList
    _outcomes: list[_Outcome] = field(default_factory=list)

    def add(self, file: Path, signs: list[Result], plates: list[Plate]) -> None:
        for plate in plates:
            if (sign := _at(plate.sign, signs)) and sign["recognized"]:
                labels = self.classes.labels_under(*plate.kinds)
                answer = _at(plate.box, sign.get("plates", []))
                verdict = _judge(plate, labels, answer) if answer else Verdict.UNREAD
                case = Case(file, labels[0] if labels else UNKNOWN, labels)
                self._outcomes.append(_Outcome(case, plate, answer, verdict, "osm_tags" in sign))

    def figures(self) -> Figures:
        return _figures(self._outcomes)

    def groups(self) -> dict[str, Figures]:
        return {"legible": _figures([each for each in self._outcomes if each.plate.is_legible])}

    def mistakes(self) -> list[Mistake]:
        return [
            Mistake(
                each.mistake,
                each.case,
                ranking_of(each.answer) if each.answer else [],
                each.plate.box,
                " ".join((*each.plate.kinds, in_words(each.plate.reading))).strip() or "illegible",
                in_words(reading_in(each.answer)) if each.answer else "",
            )
            for each in self._outcomes
            if each.verdict != Verdict.RIGHT
        ]


def _figures(outcomes: list[_Outcome]) -> Figures:
    return {
        "plates": len(outcomes),
        "attached": share([each.answer is not None for each in outcomes]),
        "named_or_read": share([each.verdict == Verdict.RIGHT for each in outcomes]),
        "wrong": share([each.verdict == Verdict.WRONG for each in outcomes]),
        "left_out_of_osm_tags": sum(each.is_left_out_of_rule for each in outcomes),
    }


def _at(box: Box, answers: list[Answer]) -> Answer | None:
    return next((each for each in answers if Box(**each["box"]).iou(box) >= SAME_BOX), None)


def _judge(plate: Plate, labels: tuple[int, ...], answer: SignOrPlate) -> Verdict:
    """Its name and its reading must each be right or absent.

    The name of an illegible plate cannot be checked, so it counts neither way.
    """
    reading = judge(plate.reading, answer)
    if not (answer["recognized"] and plate.is_legible) or reading == Verdict.WRONG:
        return reading
    return Verdict.RIGHT if answer["predictions"][0]["class_id"] in labels else Verdict.WRONG
