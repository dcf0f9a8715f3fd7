"""Score what a model reads on signs: figures, hours and words."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from signsight.catalogue.reading import Reading, letters
from signsight.model.results.schema import Result, SignOrPlate
from signsight.primitives.box import Box
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.readings import Transcript
from signsight_train.scoring.figures import Figures, Mistake, ScoredSet, share
from signsight_train.scoring.predictors import Predictor, answers_to, ranking_of

_TIMED = 60  # Pictures. They are asked for twice more, and one at a time.


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "misread"
    UNREAD = "not read"


class _Attempt(NamedTuple):
    truth: Transcript
    answer: Result

    @property
    def verdict(self) -> Verdict:
        return judge(self.truth.reading, self.answer)


@dataclass
class ScoredReadings(ScoredSet):
    attempts: list[_Attempt]
    milliseconds: float | None

    def figures(self) -> Figures:
        figures = _of_legible([each for each in self.attempts if each.truth.reading])
        if illegible := [each for each in self.attempts if not each.truth.reading]:
            answered = share([each.verdict == Verdict.WRONG for each in illegible])
            figures |= {"illegible": len(illegible), "illegible_answered": answered}
        return figures | ({} if self.milliseconds is None else {"reading_ms": self.milliseconds})

    def groups(self) -> dict[str, Figures]:
        groups = defaultdict(list)
        for each in self.attempts:
            if each.truth.reading:
                groups[each.truth.group].append(each)
        return {name: _of_legible(groups[name]) for name in sorted(groups)}

    def mistakes(self) -> list[Mistake]:
        failed = [each for each in self.attempts if each.verdict == Verdict.WRONG]
        failed += [a for a in self.attempts if a.truth.reading and a.verdict == Verdict.UNREAD]
        return [
            Mistake(
                each.verdict,
                Case(each.truth.file, UNKNOWN),
                ranking_of(each.answer),
                Box(**each.answer["box"]),
                in_words(each.truth.reading) or "illegible",
                in_words(reading_in(each.answer)),
            )
            for each in failed
        ]


def score_readings(
    name: str, about: str, truths: list[Transcript], predictor: Predictor
) -> ScoredReadings:
    by_file = {str(each.file): each for each in truths}
    answers = answers_to([Case(each.file, UNKNOWN) for each in truths], predictor.predict, name)
    attempts = [_Attempt(by_file[case.file], answer) for case, answer in answers]
    read = [each.truth.file.read_bytes() for each in attempts if reading_in(each.answer)]
    timed = read[:: len(read) // _TIMED + 1]
    cost = statistics.mean(_reading_seconds(data, predictor) for data in timed) if timed else None
    return ScoredReadings(name, about, attempts, cost and round(cost * 1000, 1))


def judge(truth: Reading, answer: SignOrPlate) -> Verdict:
    """A figure is judged by its value and unit, and times by their meaning, not their spelling."""
    said = reading_in(answer)
    if not said:
        return Verdict.UNREAD
    if truth.value is not None and said.value is not None:
        is_right = (truth.value, truth.unit) == (said.value, said.unit)
    elif truth.hours and said.hours:
        is_right = truth.hours.replace(" ", "") == said.hours.replace(" ", "")
    else:
        is_right = bool(truth.text and said.text and letters(truth.text) == letters(said.text))
        if is_right and (truth.value is not None or truth.hours):
            return Verdict.UNREAD  # The words are there, but not what they mean.
    return Verdict.RIGHT if is_right else Verdict.WRONG


def reading_in(answer: SignOrPlate) -> Reading:
    return Reading(answer.get("text"), answer.get("value"), answer.get("unit"), answer.get("hours"))


def in_words(reading: Reading) -> str:
    if reading.value is not None:
        return f"{reading.value:g} {reading.unit or ''}".strip()
    return reading.hours or reading.text or ""


def _of_legible(attempts: list[_Attempt]) -> Figures:
    if not attempts:
        return {}
    return {
        "legible": len(attempts),
        "read_rightly": share([each.verdict == Verdict.RIGHT for each in attempts]),
        "read_wrongly": share([each.verdict == Verdict.WRONG for each in attempts]),
    }


def _reading_seconds(data: bytes, predictor: Predictor) -> float:
    """How much longer the answer takes than without reading."""
    start = predictor.clock()
    predictor.predict(data, read=False)
    middle = predictor.clock()
    predictor.predict(data)
    return (predictor.clock() - middle) - (middle - start)
