"""Score the supplementary plates that hang below the signs which a model recognizes.

Each annotated plate is looked up by IoU among its sign's `plates`, and then its class and its OCR
reading are checked. Plates whose sign was missed are not counted.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from signsight.model.results.schema import Result, SignOrPlate
from signsight.primitives.box import Box
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.scenes import Plate
from signsight_train.scoring.detections import MIN_MATCH_IOU
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet, Trial, share
from signsight_train.scoring.predictors import ranking_of
from signsight_train.scoring.readings import (
    Verdict,
    format_reading,
    given_answer,
    judge_reading,
    reading_in,
)

Answer = TypeVar("Answer", bound=SignOrPlate)


class _Outcome(NamedTuple):
    """An annotated supplementary plate, the model's answer for it, and the verdict on that."""

    case: Case
    plate: Plate
    answer: SignOrPlate | None  # None if the model did not attach the plate to its sign.
    verdict: Verdict
    sign_has_rule: bool  # Whether the result for the plate's sign has `osm_tags`.

    @property
    def is_left_out_of_rule(self) -> bool:
        """Whether the sign got OpenStreetMap tags although this plate was not named or read."""
        is_understood = self.answer and (self.answer["recognized"] or reading_in(self.answer))
        return self.sign_has_rule and not is_understood

    @property
    def mistake(self) -> str:
        """The kind of mistake, as the report calls it, for a plate that was not right."""
        if self.verdict == Verdict.WRONG:
            return "wrong plate"
        if self.is_left_out_of_rule:
            return "plate left out of osm_tags"
        return "plate not named or read" if self.answer else "plate not attached"

    def as_trial(self) -> Trial:
        """Return the outcome as a trial."""
        is_answered = self.verdict != Verdict.UNREAD
        answers = [given_answer(self.answer)] if self.answer and is_answered else []
        is_right, text = self.verdict == Verdict.RIGHT, format_reading(self.plate.reading)
        return Trial(self.case, self.plate.box, True, is_right, answers, text)


@dataclass
class ScoredPlates(ScoredSet):
    """Accumulates how well supplementary plates are attached to their signs, named and read."""

    classes: ClassList
    _outcomes: list[_Outcome] = field(default_factory=list)

    def add(self, file: Path, signs: list[Result], plates: list[Plate]) -> None:
        """Judge one photo's annotated `plates` against the `signs` that the model detected."""
        for plate in plates:
            if (sign := _answer_at(plate.sign, signs)) and sign["recognized"]:
                labels = self.classes.labels_under(*plate.kinds)
                answer = _answer_at(plate.box, sign.get("plates", []))
                verdict = _judge_plate(plate, labels, answer) if answer else Verdict.UNREAD
                case = Case(file, labels[0] if labels else UNKNOWN, labels)
                self._outcomes.append(_Outcome(case, plate, answer, verdict, "osm_tags" in sign))

    def figures(self) -> Figures:
        """Return the fractions of supplementary plates linked to their sign, right and wrong."""
        return _figures(self._outcomes)

    def groups(self) -> dict[str, Figures]:
        """Return the metrics of the legible plates alone."""
        return {"legible": _figures([each for each in self._outcomes if each.plate.is_legible])}

    def mistakes(self) -> list[Mistake]:
        """Return each plate that was wrong, not attached, or neither named nor read."""
        return [
            Mistake(
                each.mistake,
                each.case,
                ranking_of(each.answer) if each.answer else [],
                each.plate.box,
                " ".join((*each.plate.kinds, format_reading(each.plate.reading))).strip()
                or "illegible",
                format_reading(reading_in(each.answer)) if each.answer else "",
            )
            for each in self._outcomes
            if each.verdict != Verdict.RIGHT
        ]

    def trials(self) -> list[Trial]:
        """Return each supplementary plate's outcome, in the form that compares two models."""
        return [each.as_trial() for each in self._outcomes]


def _figures(outcomes: list[_Outcome]) -> Figures:
    """Count the plates, and compute the fractions linked to their sign, right and wrong."""
    return {
        "plates": len(outcomes),
        "attached": share([each.answer is not None for each in outcomes]),
        "named_or_read": share([each.verdict == Verdict.RIGHT for each in outcomes]),
        "wrong": share([each.verdict == Verdict.WRONG for each in outcomes]),
        "left_out_of_osm_tags": sum(each.is_left_out_of_rule for each in outcomes),
    }


def _answer_at(box: Box, answers: list[Answer]) -> Answer | None:
    """Return the first answer whose bounding box matches `box` by IoU, or None."""
    return next((each for each in answers if Box(**each["box"]).iou(box) >= MIN_MATCH_IOU), None)


def _judge_plate(plate: Plate, labels: tuple[int, ...], answer: SignOrPlate) -> Verdict:
    """Judge the answer for a plate: it is wrong if either its class or its reading is wrong.

    `labels` are the acceptable classes. The class of an illegible plate cannot be checked, so only
    the reading counts there.
    """
    reading = judge_reading(plate.reading, answer)
    if not (answer["recognized"] and plate.is_legible) or reading == Verdict.WRONG:
        return reading
    return Verdict.RIGHT if answer["predictions"][0]["class_id"] in labels else Verdict.WRONG
