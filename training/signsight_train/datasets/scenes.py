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

    def relabelled(self, labels: list[int]) -> "Scenes":
        """The same photos in another numbering, in which class n is `labels[n]`."""
        parts = (
            [replace(each, signs=[(box, labels[n]) for box, n in each.signs]) for each in part]
            for part in (self.train, self.validation, self.test)
        )
        return Scenes(self.classes, *parts)
