"""The container for everything that a network is trained or validated on.

A run has two of them, for training and for validation. Each holds real crops, drawings, scenes and
negatives, from which the classifier and the locator build their batches.
"""

from dataclasses import dataclass, field
from pathlib import Path

from signsight.catalogue import GERMANY, MINOR_CATEGORIES, Kind, SignClass, meaning_of
from signsight.primitives.arrays import Pixels
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.drawings import Drawing
from signsight_train.datasets.scenes import Scene

# A sign-free training picture whose longer side has at least this many pixels counts as a whole
# photo, not a crop, and is searched for the detector's false positives.
_MIN_PHOTO_SIDE = 100


@dataclass
class TrainingData:
    """The crops, drawings, scenes and negatives of one side of the validation split."""

    classes: list[SignClass]
    photos: list[Sample] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)
    negatives: list[Sample] = field(default_factory=list)
    # Crops of the locator's proposals in a user's photos that have no annotation. Most show signs
    # outside the classes, but some show a class that the annotator missed.
    unannotated: list[Sample] = field(default_factory=list)
    # The example picture of each class of the parent model (the one being fine-tuned), by label.
    parent_pictures: dict[int, Pixels] = field(default_factory=dict)
    # The parent model's classes whose outputs stay frozen, although there are drawings of them.
    # Only `fit --country` sets these.
    frozen_labels: frozenset[int] = frozenset()
    # Photos from other countries. Only some of their signs have a box, so no background or
    # negative is cut from them.
    abroad: list[Scene] = field(default_factory=list)
    # All of the parent model's drawings, each with its label. A class may have several.
    parent_designs: list[tuple[int, Pixels]] = field(default_factory=list)

    def __add__(self, other: "TrainingData") -> "TrainingData":
        """Concatenate two sets of training data, keeping the class list of the left one."""
        return TrainingData(
            self.classes,
            self.photos + other.photos,
            self.drawings + other.drawings,
            self.scenes + other.scenes,
            self.negatives + other.negatives,
            self.unannotated + other.unannotated,
            self.parent_pictures | other.parent_pictures,
            self.frozen_labels | other.frozen_labels,
            self.abroad + other.abroad,
            self.parent_designs + other.parent_designs,
        )

    @property
    def pictures(self) -> list[Sample]:
        """All real crops, negatives and drawings, as samples."""
        drawings = [Sample(each.rgba, each.label, each.code) for each in self.drawings]
        return self.photos + self.negatives + drawings

    @property
    def labels(self) -> set[int]:
        """The labels of all crops and drawings, including UNKNOWN if there are negatives."""
        pictures = self.pictures + self.unannotated
        return {label for each in pictures for label in (each.label, *each.variants)}

    @property
    def foreign_labels(self) -> list[int]:
        """The labels that only non-German drawings show, and that no real crop has."""
        german = (each for each in self.drawings if each.country == GERMANY)
        german_labels = TrainingData([], self.photos, [*german]).labels
        return sorted({each.label for each in self.drawings} - german_labels - {UNKNOWN})

    @property
    def adds_a_country(self) -> bool:
        """Whether this data is for `fit --country`, which freezes some of the parent's classes."""
        return bool(self.frozen_labels)

    @property
    def has_minor_signs(self) -> bool:
        """Whether the classes include direction boards, devices or supplementary plates.

        Only then does the model learn to detect such signs.
        """
        return any(each.category in MINOR_CATEGORIES for each in self.classes)

    def labels_of_kind(self, kind: Kind) -> set[int]:
        """Return the labels of the classes whose meaning is of this kind, such as speed limits."""
        meanings = enumerate(map(meaning_of, self.classes))
        return {label for label, meaning in meanings if meaning and meaning.kind is kind}

    @property
    def empty_scenes(self) -> list[Scene]:
        """The negatives that are whole photos, as scenes to be searched at full resolution."""
        large = (each for each in self.negatives if max(each.pixels.shape) >= _MIN_PHOTO_SIDE)
        return [Scene(Path(each.name)) for each in large if Path(each.name).is_file()]
