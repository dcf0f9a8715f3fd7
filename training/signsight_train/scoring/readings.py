"""Score the OCR: the numbers, hours and words that a model reads on signs.

Each reading is compared with a transcript, and is right, misread or not read. An illegible sign
must get no reading. The time that OCR adds to an answer is measured on a sample.
"""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from signsight.catalogue.reading import Reading, letters
from signsight.model.results.schema import Result, SignOrPlate
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.formats.readings import Transcript
from signsight_train.scoring.figures import Figures, GivenAnswer, Mistake, ScoredSet, Trial, share
from signsight_train.scoring.predictors import Predictor, answers_to, ranking_of

# Most pictures on which `evaluate` measures the time that OCR adds. Each needs two further
# predictions in sequence, one with OCR and one without.
_MAX_TIMED_PICTURES = 60


class Verdict(StrEnum):
    """The result of comparing an OCR reading with its transcript."""

    RIGHT = "right"
    WRONG = "misread"
    UNREAD = "not read"


class _Attempt(NamedTuple):
    """A picture's transcript together with the model's answer for that picture."""

    truth: Transcript
    answer: Result

    @property
    def verdict(self) -> Verdict:
        """Whether the answer's reading is right, wrong or missing."""
        return judge_reading(self.truth.reading, self.answer)

    def as_trial(self) -> Trial:
        """Return the attempt as a trial. A reading of an illegible sign is a false alarm."""
        case, truth = Case(self.truth.file, UNKNOWN), self.truth.reading
        answers = [] if self.verdict == Verdict.UNREAD else [given_answer(self.answer)]
        is_right = self.verdict == Verdict.RIGHT
        return Trial(case, None, bool(truth), is_right, answers, format_reading(truth))


@dataclass
class ScoredReadings(ScoredSet):
    """The OCR results for a set of transcribed crops."""

    attempts: list[_Attempt]
    # The mean time that OCR adds to an answer. None if nothing was read.
    milliseconds: float | None

    def figures(self) -> Figures:
        """Return the OCR rates on legible and on illegible signs, and the time that OCR takes."""
        figures = _legible_figures([each for each in self.attempts if each.truth.reading])
        if illegible := [each for each in self.attempts if not each.truth.reading]:
            answered = share([each.verdict == Verdict.WRONG for each in illegible])
            figures |= {"illegible": len(illegible), "illegible_answered": answered}
        return figures | ({} if self.milliseconds is None else {"reading_ms": self.milliseconds})

    def groups(self) -> dict[str, Figures]:
        """Return the OCR rates for each group of legible signs, such as "hours" or "words"."""
        groups = defaultdict(list)
        for each in self.attempts:
            if each.truth.reading:
                groups[each.truth.group].append(each)
        return {name: _legible_figures(groups[name]) for name in sorted(groups)}

    def mistakes(self) -> list[Mistake]:
        """Return the misread signs, followed by the legible signs that got no reading."""
        failed = [each for each in self.attempts if each.verdict == Verdict.WRONG]
        failed += [a for a in self.attempts if a.truth.reading and a.verdict == Verdict.UNREAD]
        return [
            Mistake(
                each.verdict,
                Case(each.truth.file, UNKNOWN),
                ranking_of(each.answer),
                Box(**each.answer["box"]),
                format_reading(each.truth.reading) or "illegible",
                format_reading(reading_in(each.answer)),
            )
            for each in failed
        ]

    def trials(self) -> list[Trial]:
        """Return a trial for each transcribed crop."""
        return [each.as_trial() for each in self.attempts]


def score_readings(
    name: str, about: str, truths: list[Transcript], predictor: Predictor
) -> ScoredReadings:
    """Run `predict` on each transcribed picture, and time the OCR on a sample of them.

    `name` and `about` are the title and the description of the set in the report.
    """
    by_file = {str(each.file): each for each in truths}
    answers = answers_to([Case(each.file, UNKNOWN) for each in truths], predictor.predict, name)
    attempts = [_Attempt(by_file[case.file], answer) for case, answer in answers]
    read = [each.truth.file.read_bytes() for each in attempts if reading_in(each.answer)]
    timed = read[:: len(read) // _MAX_TIMED_PICTURES + 1]
    cost = statistics.mean(_reading_seconds(data, predictor) for data in timed) if timed else None
    return ScoredReadings(name, about, attempts, cost and round(cost * 1000, 1))


def judge_reading(truth: Reading, answer: SignOrPlate) -> Verdict:
    """Compare the OCR reading in `answer` with the true one.

    Numbers are compared by value and unit, hours in their opening_hours form, and any other text by
    its letters and digits.
    """
    reading = reading_in(answer)
    if not reading:
        return Verdict.UNREAD
    if truth.value is not None and reading.value is not None:
        is_right = (truth.value, truth.unit) == (reading.value, reading.unit)
    elif truth.hours and reading.hours:
        is_right = truth.hours.replace(" ", "") == reading.hours.replace(" ", "")
    else:
        is_right = bool(
            truth.text and reading.text and letters(truth.text) == letters(reading.text)
        )
        if is_right and (truth.value is not None or truth.hours):
            return Verdict.UNREAD  # The text is right, but its number or hours were not parsed.
    return Verdict.RIGHT if is_right else Verdict.WRONG


def reading_in(answer: SignOrPlate) -> Reading:
    """Return the OCR fields of a result as a Reading, which is falsy if nothing was read."""
    return Reading(answer.get("text"), answer.get("value"), answer.get("unit"), answer.get("hours"))


def given_answer(answer: SignOrPlate) -> GivenAnswer:
    """Return what a result says: its class if that is recognized, and its reading."""
    label, probability = ranking_of(answer)[0]
    text = format_reading(reading_in(answer))
    return GivenAnswer(label if answer["recognized"] else UNKNOWN, probability, None, text)


def format_reading(reading: Reading) -> str:
    """Format a reading for the report: its number and unit, or else its hours or its text."""
    if reading.value is not None:
        return f"{reading.value:g} {reading.unit or ''}".strip()
    return reading.hours or reading.text or ""


def _legible_figures(attempts: list[_Attempt]) -> Figures:
    """Count these legible signs, and compute the fractions that were read rightly and wrongly."""
    if not attempts:
        return {}
    return {
        "legible": len(attempts),
        "read_rightly": share([each.verdict == Verdict.RIGHT for each in attempts]),
        "read_wrongly": share([each.verdict == Verdict.WRONG for each in attempts]),
    }


def _reading_seconds(data: bytes, predictor: Predictor) -> float:
    """Return the seconds that OCR adds to one `predict` call, by timing it with and without."""
    start = predictor.clock()
    predictor.predict(data, read=False)
    middle = predictor.clock()
    predictor.predict(data)
    return (predictor.clock() - middle) - (middle - start)
