"""All that a network learns from, or is validated on."""

from dataclasses import dataclass, field
from pathlib import Path

from signsight.catalogue import GERMANY, MINOR_CATEGORIES, Kind, SignClass, meaning_of
from signsight.primitives.arrays import Pixels
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.scenes import Scene

_SEARCHABLE_SIDE = 100  # A non-sign of this size was a whole photo, with much in it to mistake.


@dataclass
class TrainingData:
    classes: list[SignClass]
    photos: list[Sample] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    negatives: list[Sample] = field(default_factory=list)
    # What the locator finds in a user's photos without a box: mostly other signs, but not always.
    unmarked: list[Sample] = field(default_factory=list)
    # The class pictures of the model that the run starts from.
    parent_pictures: dict[int, Pixels] = field(default_factory=dict)
    # That model's classes whose outputs stay as they are, though there are drawings of them.
    settled: frozenset[int] = frozenset()

    def __add__(self, other: "TrainingData") -> "TrainingData":
        return TrainingData(
            self.classes,
            self.photos + other.photos,
            self.drawings + other.drawings,
            self.scenes + other.scenes,
            self.negatives + other.negatives,
            self.unmarked + other.unmarked,
            self.parent_pictures | other.parent_pictures,
            self.settled | other.settled,
        )

    @property
    def pictures(self) -> list[Sample]:
        """All that are in memory, whatever their kind."""
        drawings = [Sample(each.rgba, each.label, each.code) for each in self.drawings]
        return self.photos + self.negatives + drawings

    @property
    def labels(self) -> set[int]:
        """The classes that it has photos or drawings of, and UNKNOWN if it has non-signs."""
        pictures = self.pictures + self.unmarked
        return {label for each in pictures for label in (each.label, *each.variants)}

    @property
    def foreign_labels(self) -> list[int]:
        """The classes that only other countries' drawings show. The photos cannot hold them."""
        home = (each for each in self.drawings if each.country == GERMANY)
        shown = TrainingData([], self.photos, [*home]).labels
        return sorted({each.label for each in self.drawings} - shown - {UNKNOWN})

    @property
    def adds_a_country(self) -> bool:
        """Its new classes are then shown no more often than that country's others."""
        return bool(self.settled)

    @property
    def has_minor_signs(self) -> bool:
        """Only a model that can name boards, devices and plates looks for them."""
        return any(each.category in MINOR_CATEGORIES for each in self.classes)

    def labels_of_kind(self, kind: Kind) -> set[int]:
        meanings = enumerate(map(meaning_of, self.classes))
        return {label for label, meaning in meanings if meaning and meaning.kind is kind}

    @property
    def empty_scenes(self) -> list[Scene]:
        """The non-signs that are whole photos, to be searched at their own size."""
        large = (each for each in self.negatives if max(each.pixels.shape) >= _SEARCHABLE_SIDE)
        return [Scene(Path(each.name)) for each in large if Path(each.name).is_file()]
