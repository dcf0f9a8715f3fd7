"""Pair two models' answers on one set of pictures, and count what was fixed and what broke.

A right answer is better than no name, which is better than a wrong name. On a picture without a
sign, fewer false alarms are better.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from signsight.primitives.box import Box
from signsight_train.datasets.dataset import UNKNOWN, Case
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.validation.splitting import source_key
from signsight_train.scoring.detections import MIN_MATCH_IOU
from signsight_train.scoring.figures import GivenAnswer, ScoredSet, Trial
from signsight_train.scoring.paired.significance import Difference

# The names of a set's three measures in metrics.json.
RIGHT = "right"
WRONG = "wrong"
FALSE_ALARMS = "false_alarms"

# Matches the names of crops that tell which photo they were cut from: those that `fit` cuts, as in
# "a.jpg at 1,2,30,30", and GTSIGN-220's files, which start with the photo's id.
_CROP_NAME = re.compile(r"(.+) at [-\d,]+|(?:.*/)?(\d+)_\d+_[OS]_\d+\.\w+")


class Pair(NamedTuple):
    """The old and the new model's answers for one sign, or for one picture's false alarms."""

    old: Trial
    new: Trial

    @property
    def is_fixed(self) -> bool:
        """Whether the new answer is better than the old one."""
        return self.new.grade > self.old.grade

    @property
    def is_broken(self) -> bool:
        """Whether the new answer is worse than the old one."""
        return self.new.grade < self.old.grade

    @property
    def box(self) -> Box | None:
        """The sign's box, or else that of a false alarm which only the worse model gave."""
        better, worse = sorted(self, key=lambda each: -each.grade)
        own = (each for each in worse.answers if not answer_at(each.box, better.answers))
        return self.new.box or next((each.box for each in own), None)


class Changes:
    """Some pairs of answers, with those among them that were fixed and those that broke."""

    def __init__(self, pairs: list[Pair]) -> None:
        self.pairs = pairs
        self.fixed = [each for each in pairs if each.is_fixed]
        self.broken = [each for each in pairs if each.is_broken]

    @cached_property
    def right(self) -> Difference:
        """The difference in the number of right answers."""
        counts = ((_photo_of(new.case), old.is_right, new.is_right) for old, new in self.pairs)
        return Difference(counts, more_is_better=True)

    @cached_property
    def wrong(self) -> Difference:
        """The difference in the number of wrong names or false alarms."""
        counts = ((_photo_of(new.case), old.errors, new.errors) for old, new in self.pairs)
        return Difference(counts, more_is_better=False)


class PairedSet:
    """Two models' results on one set. Only what both of them were scored on is paired.

    Attributes:
        name: The set's name.
        about: A description of its pictures.
        signs: The pairs for the labelled signs.
        alarms: The pairs for the pictures in which false alarms are counted.
        classes: The pairs for the signs of each class, by the class ids that are right for them.
        measures: The set's differences by name: RIGHT, WRONG and FALSE_ALARMS, where they apply.
    """

    def __init__(self, old: ScoredSet, new: ScoredSet) -> None:
        self.name, self.about = new.name, new.about
        pairs = _paired(old.trials(), new.trials())
        self.signs = Changes([each for each in pairs if each.new.shows_sign])
        self.alarms = Changes([each for each in pairs if not each.new.shows_sign])
        by_class = defaultdict(list)
        for each in self.signs.pairs:
            by_class[tuple(sorted(set(each.new.case.answers) - {UNKNOWN}))].append(each)
        self.classes = {labels: Changes(its_pairs) for labels, its_pairs in by_class.items()}
        self.measures: dict[str, Difference] = {}
        if self.signs.pairs:
            self.measures |= {RIGHT: self.signs.right, WRONG: self.signs.wrong}
        if self.alarms.pairs:
            self.measures[FALSE_ALARMS] = self.alarms.wrong


def answer_at(box: Box | None, answers: Iterable[GivenAnswer]) -> GivenAnswer | None:
    """Return the answer whose box matches `box` best, or None if none matches."""
    overlaps = {each: each.box.iou(box) for each in answers if box and each.box}
    matching = (each for each in overlaps if overlaps[each] >= MIN_MATCH_IOU)
    return max(matching, key=overlaps.__getitem__, default=None)


def _paired(old: list[Trial], new: list[Trial]) -> list[Pair]:
    """Pair the trials of the same picture and box. Those of equal names are paired in order."""
    by_place: dict[object, tuple[list[Trial], list[Trial]]] = defaultdict(lambda: ([], []))
    for side, trials in enumerate((old, new)):
        for each in trials:
            by_place[each.case.file, each.box][side].append(each)
    return [pair for sides in by_place.values() for pair in map(Pair, *sides)]


def _photo_of(case: Case) -> str:
    """Return a key that the crops of one photo share, as do its copies and a track's frames."""
    if not case.file:
        return str(id(case.source))
    if crop := _CROP_NAME.fullmatch(case.file):
        return source_key(Path(crop[1] or crop[2]))
    file = Path(case.file)
    track = gtsrb.track_of(file)
    return str(file.with_name(track)) if track else source_key(file)
