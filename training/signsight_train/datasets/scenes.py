"""Whole photos with a box on each sign. A scene stays a file until someone looks at it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from signsight.catalogue import SignClass
from signsight.catalogue.reading import Reading
from signsight.primitives.box import Box

NO_SIGNS = ("light", "back")  # The kinds of `Scene.others` that only look like signs.


class Plate(NamedTuple):
    box: Box
    sign: Box  # The one that it hangs under.
    kinds: tuple[str, ...]  # StVO codes, or keys of meanings that have none. Any is right.
    reading: Reading

    @property
    def is_legible(self) -> bool:
        return bool(self.kinds or self.reading)


@dataclass
class Scene:
    """Boxes are in pixels of the upright picture.

    `others` lie outside the data set's classes. Their kind is an StVO code, "board", "plate",
    "sign" for one of unknown class, or one of NO_SIGNS.
    """

    file: Path
    signs: list[tuple[Box, int]] = field(default_factory=list)
    others: list[tuple[Box, str]] = field(default_factory=list)
    plates: list[Plate] = field(default_factory=list)  # For scoring only.


@dataclass
class Scenes:
    classes: list[SignClass]
    train: list[Scene]
    validation: list[Scene] = field(default_factory=list)  # Only where the layout has its own.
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
        """The same photos in another numbering, in which class n is `labels[n]`."""
        parts = (
            [replace(each, signs=[(box, labels[n]) for box, n in each.signs]) for each in part]
            for part in (self.train, self.validation, self.test)
        )
        return Scenes(self.classes, *parts)
