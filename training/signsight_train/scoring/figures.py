"""What scores of single signs and of scenes have in common."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from signsight.box import Box
from signsight_train.datasets.dataset import Case

Figures: TypeAlias = dict[str, float]
Ranking: TypeAlias = list[tuple[int, float]]  # Class and probability, likeliest first.


class Mistake(NamedTuple):
    kind: str
    case: Case  # The picture, and what was right.
    ranking: Ranking  # Empty if there was no answer.
    box: Box | None


class ClassScore(NamedTuple):
    class_id: int
    pictures: int  # Or boxes.
    precision: float | None
    recall: float | None


class ScoredSet(Protocol):
    name: str
    about: str  # Which pictures these are, in a sentence or two.

    def figures(self, labels: Collection[int] | None = None) -> Figures:
        """Of all classes, or of these alone."""

    def per_class(self) -> list[ClassScore]: ...

    def mistakes(self) -> list[Mistake]:
        """The most confident first."""


def share(flags: Sequence[bool]) -> float:
    return round(sum(flags) / len(flags), 5) if flags else 0.0


def class_score(label: int, hits: int, claimed: int, present: int) -> ClassScore:
    precision, recall = (round(hits / whole, 4) if whole else None for whole in (claimed, present))
    return ClassScore(label, present, precision, recall)
