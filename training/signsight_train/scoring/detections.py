"""From the boxes that a model gives for whole photos to recall, precision and mAP."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
from signsight_train.scoring.predictors import ranking_of

SAME_BOX = 0.5  # IoU from which two boxes mean the same thing.
_WHOLE_FRAME = 0.95  # Of the picture's area.


class Detection(NamedTuple):
    box: Box
    ranking: Ranking
    recognized: bool
    is_whole_frame: bool = False

    @property
    def guess(self) -> int:
        return self.ranking[0][0]

    @property
    def confidence(self) -> float:
        return self.ranking[0][1]


class Truth(NamedTuple):
    box: Box
    labels: tuple[int, ...]  # Any of these is right.


class _Claim(NamedTuple):
    label: int
    confidence: float
    recognized: bool
    right: bool


class _MarkedSign(NamedTuple):
    labels: tuple[int, ...]
    is_hit: bool
    trial: Trial | None  # Of the answer at its place, if there is one.


@dataclass
class ScoredScenes(ScoredSet):
    """A hit is recognized, of the right class, and overlaps a sign that no surer box has."""

    labels: Collection[int]  # The classes that these scenes have boxes for. Others do not count.
    smallest: float = 0  # A stray box whose longer side is below this does not count either.
    _scenes: int = 0
    _whole_frames: int = 0
    _signs: list[_MarkedSign] = field(default_factory=list)
    _claims: list[_Claim] = field(default_factory=list)
    _mistakes: list[Mistake] = field(default_factory=list)

    def add(
        self, file: Path, found: list[Detection], truths: list[Truth], ignored: Collection[Box] = ()
    ) -> None:
        self._scenes += 1
        self._whole_frames += sum(each.is_whole_frame for each in found)
        found = sorted(found, key=lambda each: -each.confidence)
        unclaimed, missed = list(truths), list(truths)
        for each in found:
            if truth := _match(each, unclaimed):
                self._claims.append(_Claim(truth.labels[0], each.confidence, each.recognized, True))
                unclaimed.remove(truth)
                if each.recognized:
                    missed.remove(truth)
            elif self._counts(each, ignored):
                self._claims.append(_Claim(each.guess, each.confidence, each.recognized, False))
                if each.recognized:
                    self._mistakes.append(_false_box(file, each, truths))
        self._mistakes += [_missed_box(file, truth, found) for truth in missed]
        self._signs += [_MarkedSign(t.labels, t not in missed, _trial(t, found)) for t in truths]

    def figures(self) -> Figures:
        return self._figures(self._signs, self._claims)

    def figures_of(self, labels: Collection[int]) -> Figures:
        signs = [each for each in self._signs if each.labels[0] in labels]
        claims = [each for each in self._claims if each.label in labels]
        return self._figures(signs, claims) if signs else {}

    def per_class(self) -> list[ClassScore]:
        present = Counter(each.labels[0] for each in self._signs)
        claimed = Counter(each.label for each in self._claims if each.recognized)
        hits = Counter(each.label for each in self._claims if each.recognized and each.right)
        return [class_score(n, hits[n], claimed[n], present[n]) for n in sorted(present | claimed)]

    def weakest(self) -> list[WeakClass]:
        return weakest_classes((each.labels, each.is_hit) for each in self._signs)

    def mistakes(self) -> list[Mistake]:
        return sorted(self._mistakes, key=lambda each: -each.ranking[0][1] if each.ranking else 0)

    def _figures(self, signs: list[_MarkedSign], claims: list[_Claim]) -> Figures:
        by_label = defaultdict(list)
        for claim in claims:
            by_label[claim.label].append(claim)
        present = Counter(each.labels[0] for each in signs)
        precisions = [_average_precision(by_label[n], count) for n, count in present.items()]
        trials = [each.trial for each in signs if each.trial]
        return {
            "scenes": self._scenes,
            "signs": len(signs),
            "recall": share([each.is_hit for each in signs]),
            "precision": share([each.right for each in claims if each.recognized]),
            "map50": round(sum(precisions) / max(len(precisions), 1), 5),
            **({"calibration_error": calibration_error(trials)} if trials else {}),
            "whole_frame_answers": self._whole_frames,
        }

    def _counts(self, stray: Detection, ignored: Collection[Box]) -> bool:
        box = stray.box
        is_ignored = any(box.share_inside(other) >= SAME_BOX for other in ignored)
        is_small = max(box.width, box.height) < self.smallest
        return stray.guess in self.labels and not (is_ignored or is_small)


def detections_in(signs: list[Result], frame: Box) -> list[Detection]:
    """The signs and their plates."""
    answers = [each for sign in signs for each in (sign, *sign.get("plates", []))]
    boxes = [Box(**each["box"]) for each in answers]
    return [
        Detection(box, ranking_of(each), each["recognized"], box.iou(frame) > _WHOLE_FRAME)
        for each, box in zip(answers, boxes, strict=True)
    ]


def _match(found: Detection, truths: list[Truth]) -> Truth | None:
    fitting = [each for each in truths if found.guess in each.labels and _agree(each, found)]
    return max(fitting, key=lambda truth: truth.box.iou(found.box), default=None)


def _agree(truth: Truth, found: Detection) -> bool:
    return truth.box.iou(found.box) >= SAME_BOX


def _trial(truth: Truth, found: list[Detection]) -> Trial | None:
    answers = (each for each in found if _agree(truth, each))
    return next(((each.confidence, each.guess in truth.labels) for each in answers), None)


def _false_box(file: Path, found: Detection, truths: list[Truth]) -> Mistake:
    label = next((truth.labels[0] for truth in truths if _agree(truth, found)), UNKNOWN)
    return Mistake("false box", Case(file, label), found.ranking, found.box)


def _missed_box(file: Path, truth: Truth, found: list[Detection]) -> Mistake:
    ranking = next((each.ranking for each in found if _agree(truth, each)), [])
    return Mistake("missed box", Case(file, truth.labels[0], truth.labels), ranking, truth.box)


def _average_precision(claims: list[_Claim], present: int) -> float:
    """The area under the curve of precision against recall, as Pascal VOC has it since 2010."""
    right = np.array([each.right for each in sorted(claims, key=lambda c: -c.confidence)], bool)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float(best_from_here[right].sum() / present)
