"""The base class of all scored sets, and the metrics that they share.

"Figures" are metrics by name, as they appear in metrics.json. The shared ones are per-class
precision and recall, the weakest classes, and the expected calibration error.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case

Figures: TypeAlias = dict[str, float]  # Counts and fractions, by their names in metrics.json.
Ranking: TypeAlias = list[tuple[int, float]]  # (class id, probability), the likeliest first.
# An answer's top-1 probability, and whether that class was correct.
ConfidenceAndCorrectness: TypeAlias = tuple[float, bool]

# The calibration error and the reliability diagram use this many equal confidence bins.
_CALIBRATION_BINS = 15
_MAX_WEAKEST_CLASSES = 8  # A report lists at most this many classes of lowest recall.
# A class needs this many ground-truth signs to appear in the report's list of the classes with the
# lowest recall. With fewer, a single miss would put it first.
_MIN_SIGNS_TO_RANK = 5


class Mistake(NamedTuple):
    """One wrong or missing answer, as the report and mistakes.csv show it."""

    kind: str  # Such as "wrong", "false box" or "missed box".
    case: Case  # The picture and its true class.
    ranking: Ranking  # The model's answer, which is empty if it gave none.
    box: Box | None
    expected: str = ""  # The true text of the sign, where OCR is scored.
    said: str = ""  # The text that the model read.


class GivenAnswer(NamedTuple):
    """A name or a reading that a model gave with enough confidence to report it."""

    label: int  # UNKNOWN for a reading without a class.
    probability: float
    box: Box | None
    text: str = ""  # The text that the model read, where OCR is scored.


class Trial(NamedTuple):
    """What a model said about one sign, or the false alarms that it gave in one picture."""

    case: Case  # The picture and the sign's true class.
    box: Box | None  # The sign's annotated box, if the picture is a scene.
    shows_sign: bool  # If False, `answers` are false alarms.
    is_right: bool
    answers: list[GivenAnswer]  # Empty if the model named nothing.
    expected: str = ""  # The true text of the sign, where OCR is scored.

    @property
    def errors(self) -> int:
        """The number of wrong names or false alarms."""
        return 0 if self.is_right else len(self.answers)

    @property
    def grade(self) -> int:
        """1 for a right answer, 0 for none, and less for each error."""
        return self.is_right - self.errors

    @classmethod
    def of_false_alarms(cls, case: Case, alarms: list[GivenAnswer]) -> Self:
        """Make the trial of a picture in which only false alarms are counted."""
        return cls(case, None, False, False, alarms)


class ClassScore(NamedTuple):
    """One class's precision and recall, counting only answers above the confidence threshold."""

    class_id: int
    pictures: int  # The number of crops, or ground-truth boxes, of this class.
    precision: float | None
    recall: float | None


class WeakClass(NamedTuple):
    """A class with low recall, and the number of signs on which that was measured."""

    class_ids: tuple[int, ...]  # Several, if the data's labels do not tell these classes apart.
    pictures: int
    recall: float


@dataclass
class ScoredSet(ABC):
    """A model's results on one set of pictures. Each subclass scores one kind of input."""

    name: str
    about: str  # A sentence or two for the report that say which pictures these are.

    @abstractmethod
    def figures(self) -> Figures:
        """Return the metrics of the whole set, by their names in metrics.json."""

    @abstractmethod
    def mistakes(self) -> list[Mistake]:
        """Return every wrong or missing answer, the most confident first."""

    @abstractmethod
    def trials(self) -> list[Trial]:
        """Return the result for each sign and picture, to be paired with another model's."""

    def figures_of(self, labels: Collection[int]) -> Figures:
        """Return the metrics of the classes in `labels`, or {} if the set has no class labels."""
        return {}

    def groups(self) -> dict[str, Figures]:
        """Return the metrics of notable subsets, such as the speed limits, by subset name."""
        return {}

    def per_class(self) -> list[ClassScore]:
        """Return each class's precision and recall, or [] if the set has no class labels."""
        return []

    def weakest(self) -> list[WeakClass]:
        """Return the classes with the lowest recall, or [] if the set has no class labels."""
        return []


def share(flags: Sequence[bool]) -> float:
    """Return the fraction of `flags` that are true, rounded to five decimals, or 0 for none."""
    return round(sum(flags) / len(flags), 5) if flags else 0.0


def class_score(label: int, hits: int, claimed: int, present: int) -> ClassScore:
    """Compute a class's precision and recall. Either is None if its denominator is 0.

    Args:
        label: The class id.
        hits: The number of true positives.
        claimed: The number of recognized answers of this class, right or wrong.
        present: The number of signs of this class in the ground truth.
    """
    precision, recall = (round(hits / whole, 4) if whole else None for whole in (claimed, present))
    return ClassScore(label, present, precision, recall)


def weakest_classes(signs: Iterable[tuple[Iterable[int], bool]]) -> list[WeakClass]:
    """Return the classes with the lowest recall, worst first.

    Args:
        signs: For each sign, its acceptable class ids and whether it was recognized as one of them.
    """
    hits = defaultdict(list)
    for labels, is_hit in signs:
        hits[tuple(dict.fromkeys(labels))].append(is_hit)
    classes = [WeakClass(labels, len(flags), share(flags)) for labels, flags in hits.items()]
    weak = [each for each in classes if each.pictures >= _MIN_SIGNS_TO_RANK and each.recall < 1]
    return sorted(weak, key=lambda each: (each.recall, -each.pictures))[:_MAX_WEAKEST_CLASSES]


def reliability(answers: Sequence[ConfidenceAndCorrectness]) -> list[tuple[float, float, int]]:
    """Return a reliability diagram: (mean confidence, accuracy, count) for each occupied bin."""
    confidence, right = np.array(answers).T
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    members = (bins == index for index in np.unique(bins))
    return [(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(answers: Sequence[ConfidenceAndCorrectness]) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy."""
    gaps = (count * abs(confidence - right) for confidence, right, count in reliability(answers))
    return round(sum(gaps) / len(answers), 5)
