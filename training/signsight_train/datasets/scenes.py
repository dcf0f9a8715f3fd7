"""The types for scenes: whole photos with a bounding box on each sign.

A scene holds only its file's path and its annotations, so a large data set takes little memory.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from signsight.catalogue import SignClass
from signsight.catalogue.reading import Reading
from signsight.primitives.box import Box

NONE_OF_THESE_KIND = "none"  # The kind of a box that a person has labelled "none of these".
# The kinds in `Scene.others` that are not signs: "none of these", traffic lights and signs' backs.
NON_SIGN_KINDS = (NONE_OF_THESE_KIND, "light", "back")


class Plate(NamedTuple):
    """An annotated supplementary plate, with its class and its transcript."""

    box: Box
    sign: Box  # The bounding box of the sign below which the plate hangs.
    # The acceptable classes, as German (StVO) codes, or as meaning keys where there is no code.
    kinds: tuple[str, ...]
    reading: Reading

    @property
    def is_legible(self) -> bool:
        """Whether the annotator could tell the plate's class or read its text."""
        return bool(self.kinds or self.reading)


@dataclass
class Scene:
    """A photo and its annotations. Boxes are in pixels, after applying the EXIF orientation.

    Attributes:
        file: The photo.
        signs: The box and the label of each sign of the data set's classes.
        others: The box and the kind of each object outside those classes. The kind is a German
            (StVO) code, "board", "plate", "sign" (of unknown class), "light", "back" or "none".
        plates: Supplementary plates with their transcripts, which only scoring uses.
        boxes_every_sign: Whether a detection without a box is surely a false positive.
    """

    file: Path
    signs: list[tuple[Box, int]] = field(default_factory=list)
    others: list[tuple[Box, str]] = field(default_factory=list)
    plates: list[Plate] = field(default_factory=list)
    boxes_every_sign: bool = True


@dataclass
class Scenes:
    """A data set of annotated photos: its classes, and its training, validation and test parts."""

    classes: list[SignClass]
    train: list[Scene]
    # Empty unless the data comes with its own validation part.
    validation: list[Scene] = field(default_factory=list)
    test: list[Scene] = field(default_factory=list)
    # True if the annotators looked for every listed class, even for one that has no box here.
    annotates_all_classes: bool = False

    @property
    def boxed_labels(self) -> set[int]:
        """The labels of the classes that have a bounding box in any of the three parts."""
        photos = self.train + self.validation + self.test
        return {label for scene in photos for _, label in scene.signs}

    def is_annotated(self) -> list[bool]:
        """Tell for each class whether its signs were annotated, so that it can be scored.

        Labelling tools list every class of a project, used or not. A detection of a class that
        nobody annotated may well be right, so it must not count as a false positive.
        """
        boxed = self.boxed_labels
        return [self.annotates_all_classes or each.class_id in boxed for each in self.classes]

    def relabelled(self, labels: list[int]) -> "Scenes":
        """Return the scenes with each sign's label n replaced by `labels[n]`."""
        train, validation, test = (
            [replace(each, signs=[(box, labels[n]) for box, n in each.signs]) for each in part]
            for part in (self.train, self.validation, self.test)
        )
        return replace(self, train=train, validation=validation, test=test)
