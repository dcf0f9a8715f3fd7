"""What all kinds of scored sets have in common."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from signsight.primitives.box import Box
from signsight_train.datasets.dataset import Case

Figures: TypeAlias = dict[str, float]
Ranking: TypeAlias = list[tuple[int, float]]  # Class and probability, likeliest first.
Trial: TypeAlias = tuple[float, bool]  # The probability that an answer got, and if it was right.

_BINS = 15
_WEAKEST = 8
_FEWEST_TO_RANK = 5  # With fewer pictures, one miss would put a class at the top.


class Mistake(NamedTuple):
    kind: str
    case: Case  # The picture, and which class was right.
    ranking: Ranking  # Empty if there was no answer.
    box: Box | None
    expected: str = ""  # In words, where more than a class was asked for.
    said: str = ""


class ClassScore(NamedTuple):
    """Precision and recall count recognized answers only, as they do for a whole set."""

    class_id: int
    pictures: int  # Or boxes.
    precision: float | None
    recall: float | None


class WeakClass(NamedTuple):
    class_ids: tuple[int, ...]  # Several where the data does not tell them apart.
    pictures: int
    recall: float


@dataclass
class ScoredSet(ABC):
    name: str
    about: str  # Which pictures these are, in a sentence or two.

    @abstractmethod
    def figures(self) -> Figures: ...

    @abstractmethod
    def mistakes(self) -> list[Mistake]:
        """The most confident first."""

    def figures_of(self, labels: Collection[int]) -> Figures:
        """Of these classes alone, if the set is labelled by class."""
        return {}

    def groups(self) -> dict[str, Figures]:
        """Figures for the parts of the set that people ask about."""
        return {}

    def per_class(self) -> list[ClassScore]:
        return []

    def weakest(self) -> list[WeakClass]:
        return []


def share(flags: Sequence[bool]) -> float:
    return round(sum(flags) / len(flags), 5) if flags else 0.0


def class_score(label: int, hits: int, claimed: int, present: int) -> ClassScore:
    precision, recall = (round(hits / whole, 4) if whole else None for whole in (claimed, present))
    return ClassScore(label, present, precision, recall)


def weakest_classes(signs: Iterable[tuple[Iterable[int], bool]]) -> list[WeakClass]:
    """From each sign's right classes and whether it was recognized as one. Worst first."""
    hits = defaultdict(list)
    for labels, is_hit in signs:
        hits[tuple(dict.fromkeys(labels))].append(is_hit)
    classes = [WeakClass(labels, len(flags), share(flags)) for labels, flags in hits.items()]
    weak = [each for each in classes if each.pictures >= _FEWEST_TO_RANK and each.recall < 1]
    return sorted(weak, key=lambda each: (each.recall, -each.pictures))[:_WEAKEST]


def reliability(trials: Sequence[Trial]) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and count in each occupied one of 15 equal bins."""
    confidence, right = np.array(trials).T
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    members = (bins == index for index in np.unique(bins))
    return [(float(confidence[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(trials: Sequence[Trial]) -> float:
    gaps = (count * abs(confidence - right) for confidence, right, count in reliability(trials))
    return round(sum(gaps) / len(trials), 5)
