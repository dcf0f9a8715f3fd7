"""Find the signs that two models name differently in pictures without labels.

Nobody knows which model is right there, so these changes are listed and never judged.
"""

from dataclasses import dataclass
from functools import partial

from signsight.model.search import MAX_CROP_SIDE
from signsight.picture.picture import Picture
from signsight_train.datasets.dataset import Case
from signsight_train.scoring.detections import detections_in
from signsight_train.scoring.figures import GivenAnswer, Trial
from signsight_train.scoring.paired.changes import Pair, answer_at
from signsight_train.scoring.predictors import Predictor, answers_to, recognized_in


@dataclass
class UnlabelledSet:
    """The changed answers in a folder of pictures without labels."""

    name: str
    pictures: int
    changed: list[Pair]


def compare_unlabelled(
    name: str, cases: list[Case], old: Predictor, new: Predictor
) -> UnlabelledSet:
    """Run both models on each readable picture, and return the signs that they name differently."""
    answered = list(answers_to(cases, partial(_matched_answers, old, new), name))
    changed = [
        Pair(
            *(Trial(case, (after or before)[0].box, True, False, each) for each in (before, after))
        )
        for case, matches in answered
        for before, after in matches
        if [each.label for each in before] != [each.label for each in after]
    ]
    return UnlabelledSet(name, len(answered), changed)


def _matched_answers(
    old: Predictor, new: Predictor, data: bytes
) -> list[tuple[list[GivenAnswer], list[GivenAnswer]]]:
    """Return both models' answers for each sign. A list is empty if its model named nothing."""
    frame = Picture(data).bounds
    if max(frame.width, frame.height) <= MAX_CROP_SIDE:
        return [(recognized_in([old.predict(data)]), recognized_in([new.predict(data)]))]
    before, after = (
        [each.as_answer() for each in detections_in(model.detect(data), frame) if each.recognized]
        for model in (old, new)
    )
    matches = []
    for answer in after:
        if earlier := answer_at(answer.box, before):
            before.remove(earlier)
        matches.append(([earlier] if earlier else [], [answer]))
    return matches + [([each], []) for each in before]
