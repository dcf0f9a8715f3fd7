"""Compute detection metrics for whole photos: recall, precision and mAP at IoU 0.5.

As in Pascal VOC, detections are matched greedily to ground-truth boxes, the most confident first.
Recall and precision count only recognized detections, while mAP ranks all of them.
"""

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
from signsight_train.scoring.predictors import ranking_of

# A detection needs this IoU with a ground-truth box to match it, as in Pascal VOC.
MIN_MATCH_IOU = 0.5
# A detection whose IoU with the whole picture exceeds this has not localized a sign. The evaluation
# report counts such detections as "whole-frame answers".
_MIN_WHOLE_FRAME_IOU = 0.95


class Detection(NamedTuple):
    """One detected sign or supplementary plate: its bounding box and its class ranking."""

    box: Box
    ranking: Ranking
    recognized: bool
    is_whole_frame: bool = False

    @property
    def predicted(self) -> int:
        """The top-1 class id."""
        return self.ranking[0][0]

    @property
    def confidence(self) -> float:
        """The probability of the top-1 class."""
        return self.ranking[0][1]

    def as_answer(self) -> GivenAnswer:
        """Return the top-1 class with its probability and box."""
        return GivenAnswer(self.predicted, self.confidence, self.box)


class GroundTruth(NamedTuple):
    """An annotated sign: its bounding box and its acceptable classes."""

    box: Box
    labels: tuple[int, ...]  # A detection of any of these classes is correct.


class _JudgedDetection(NamedTuple):
    """A detection after matching. `right` tells a true positive from a false positive."""

    label: int
    confidence: float
    recognized: bool
    right: bool


class _JudgedSign(NamedTuple):
    """A ground-truth sign after matching. `is_hit` tells if a confident detection matched it."""

    labels: tuple[int, ...]
    is_hit: bool
    # Taken from the most confident detection that overlaps the sign, if there is one.
    confidence_and_correctness: ConfidenceAndCorrectness | None


@dataclass
class ScoredScenes(ScoredSet):
    """Accumulates the detections of a set of photos, and computes detection metrics from them.

    A true positive is recognized, has the right class, and overlaps a ground-truth box that no more
    confident detection has matched.
    """

    labels: Collection[int]  # The annotated classes. Detections of other classes are ignored.
    # An unmatched detection whose longer side has fewer pixels than this is ignored.
    min_side: float = 0
    _scene_count: int = 0
    _whole_frame_count: int = 0
    _signs: list[_JudgedSign] = field(default_factory=list)
    _detections: list[_JudgedDetection] = field(default_factory=list)
    _mistakes: list[Mistake] = field(default_factory=list)
    _trials: list[Trial] = field(default_factory=list)

    def add(
        self,
        file: Path,
        found: list[Detection],
        truths: list[GroundTruth],
        ignored: Collection[Box] = (),
    ) -> None:
        """Match one photo's detections to its ground truth, and record the results.

        Args:
            file: The photo, for the list of mistakes.
            found: The model's detections.
            truths: The annotated signs.
            ignored: Regions in which an unmatched detection is not a false positive.
        """
        self._scene_count += 1
        self._whole_frame_count += sum(each.is_whole_frame for each in found)
        found = sorted(found, key=lambda each: -each.confidence)
        unmatched, missed = list(truths), list(truths)
        for each in found:
            if truth := _match(each, unmatched):
                self._detections.append(
                    _JudgedDetection(truth.labels[0], each.confidence, each.recognized, True)
                )
                unmatched.remove(truth)
                if each.recognized:
                    missed.remove(truth)
            elif self._is_false_positive(each, ignored):
                self._detections.append(
                    _JudgedDetection(each.predicted, each.confidence, each.recognized, False)
                )
                if each.recognized:
                    self._mistakes.append(_false_box(file, each, truths))
        self._mistakes += [_missed_box(file, truth, found) for truth in missed]
        self._signs += [
            _JudgedSign(t.labels, t not in missed, _confidence_and_correctness(t, found))
            for t in truths
        ]
        named = [each for each in found if each.recognized]
        self._trials += [_sign_trial(file, truth, truth not in missed, named) for truth in truths]
        # A wrong name on an annotated sign is in that sign's trial, so it is no false alarm too.
        alarms = [
            each.as_answer()
            for each in named
            if self._is_false_positive(each, ignored)
            and not any(_overlaps(t, each) for t in truths)
        ]
        self._trials.append(Trial.of_false_alarms(Case(file, UNKNOWN), alarms))

    def figures(self) -> Figures:
        """Return recall, precision, mAP and calibration error over all photos."""
        return self._figures(self._signs, self._detections)

    def figures_of(self, labels: Collection[int]) -> Figures:
        """Return the detection metrics of the classes in `labels`, or {} if none has a box."""
        signs = [each for each in self._signs if each.labels[0] in labels]
        detections = [each for each in self._detections if each.label in labels]
        return self._figures(signs, detections) if signs else {}

    def per_class(self) -> list[ClassScore]:
        """Return precision and recall for each class that occurs or was detected."""
        present = Counter(each.labels[0] for each in self._signs)
        claimed = Counter(each.label for each in self._detections if each.recognized)
        hits = Counter(each.label for each in self._detections if each.recognized and each.right)
        return [class_score(n, hits[n], claimed[n], present[n]) for n in sorted(present | claimed)]

    def weakest(self) -> list[WeakClass]:
        """Return the classes with the lowest recall, worst first."""
        return weakest_classes((each.labels, each.is_hit) for each in self._signs)

    def mistakes(self) -> list[Mistake]:
        """Return the false positives and the missed signs, the most confident first."""
        return sorted(self._mistakes, key=lambda each: -each.ranking[0][1] if each.ranking else 0)

    def trials(self) -> list[Trial]:
        """Return a trial for each annotated sign, and one for each photo's false alarms."""
        return self._trials

    def _figures(self, signs: list[_JudgedSign], detections: list[_JudgedDetection]) -> Figures:
        """Compute the detection metrics from these matched signs and detections."""
        by_label = defaultdict(list)
        for detection in detections:
            by_label[detection.label].append(detection)
        present = Counter(each.labels[0] for each in signs)
        precisions = [_average_precision(by_label[n], count) for n, count in present.items()]
        trials = [
            each.confidence_and_correctness for each in signs if each.confidence_and_correctness
        ]
        return {
            "scenes": self._scene_count,
            "signs": len(signs),
            "recall": share([each.is_hit for each in signs]),
            "precision": share([each.right for each in detections if each.recognized]),
            "map50": round(sum(precisions) / max(len(precisions), 1), 5),
            **({"calibration_error": calibration_error(trials)} if trials else {}),
            "whole_frame_answers": self._whole_frame_count,
        }

    def _is_false_positive(self, detection: Detection, ignored: Collection[Box]) -> bool:
        """Tell whether an unmatched detection counts as a false positive.

        It does not if its class is not annotated, it is too small, or it lies mostly inside an
        ignored region.
        """
        box = detection.box
        is_ignored = any(box.share_inside(other) >= MIN_MATCH_IOU for other in ignored)
        is_small = max(box.width, box.height) < self.min_side
        return detection.predicted in self.labels and not (is_ignored or is_small)


def detections_in(signs: list[Result], frame: Box) -> list[Detection]:
    """Flatten the results of `detect` into one detection for each sign and supplementary plate.

    `frame` is the bounding box of the whole picture.
    """
    answers = [each for sign in signs for each in (sign, *sign.get("plates", []))]
    boxes = [Box(**each["box"]) for each in answers]
    return [
        Detection(box, ranking_of(each), each["recognized"], box.iou(frame) > _MIN_WHOLE_FRAME_IOU)
        for each, box in zip(answers, boxes, strict=True)
    ]


def _match(found: Detection, truths: list[GroundTruth]) -> GroundTruth | None:
    """Return the ground truth of the detection's class that it overlaps best, if any matches."""
    fitting = [each for each in truths if found.predicted in each.labels and _overlaps(each, found)]
    return max(fitting, key=lambda truth: truth.box.iou(found.box), default=None)


def _overlaps(truth: GroundTruth, found: Detection) -> bool:
    """Tell whether a detection's IoU with a ground-truth box suffices for a match."""
    return truth.box.iou(found.box) >= MIN_MATCH_IOU


def _confidence_and_correctness(
    truth: GroundTruth, found: list[Detection]
) -> ConfidenceAndCorrectness | None:
    """Return the confidence and correctness of the first detection that overlaps `truth`."""
    answers = (each for each in found if _overlaps(truth, each))
    return next(((each.confidence, each.predicted in truth.labels) for each in answers), None)


def _sign_trial(file: Path, truth: GroundTruth, is_hit: bool, named: list[Detection]) -> Trial:
    """Describe how an annotated sign was named. `named` are the recognized detections."""
    answers = [
        each.as_answer()
        for each in named
        if _overlaps(truth, each) and (each.predicted in truth.labels) == is_hit
    ]
    return Trial(Case(file, truth.labels[0], truth.labels), truth.box, True, is_hit, answers[:1])


def _false_box(file: Path, found: Detection, truths: list[GroundTruth]) -> Mistake:
    """Describe a false positive, naming the true class if it overlaps an annotated sign."""
    label = next((truth.labels[0] for truth in truths if _overlaps(truth, found)), UNKNOWN)
    return Mistake("false box", Case(file, label), found.ranking, found.box)


def _missed_box(file: Path, truth: GroundTruth, found: list[Detection]) -> Mistake:
    """Describe a missed sign, with the class ranking of a detection that overlaps it, if any."""
    ranking = next((each.ranking for each in found if _overlaps(truth, each)), [])
    return Mistake("missed box", Case(file, truth.labels[0], truth.labels), ranking, truth.box)


def _average_precision(detections: list[_JudgedDetection], present: int) -> float:
    """Compute one class's average precision, with Pascal VOC's all-point interpolation.

    `present` is the number of ground-truth boxes of that class.
    """
    right = np.array([each.right for each in sorted(detections, key=lambda c: -c.confidence)], bool)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    interpolated = np.maximum.accumulate(precision[::-1])[::-1]
    return float(interpolated[right].sum() / present)
