"""What the readers share: an export's files, and what its labels say about one photo."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from signsight.primitives.box import Box
from signsight_train.datasets.files import all_files, folded, picture_files
from signsight_train.datasets.parts import ROLE_FOLDERS, Part, part_named


@dataclass
class AnnotatedPhoto:
    file: Path
    boxes: list[tuple[Box, str]] = field(default_factory=list)  # With their classes' names.
    size: tuple[float, float] | None = None  # The width and height that the labels assume.
    in_shares: bool = False  # Of the width and height, rather than in pixels.
    part: Part | None = None  # If more than its folder says so.


@dataclass
class Labels:
    names: list[str]  # Of the classes, in the export's order.
    photos: list[AnnotatedPhoto]


class Export:
    def __init__(self, root: Path, data_yaml: Path | None = None) -> None:
        """`data_yaml` is the one that the user named, if any."""
        self.root, self.data_yaml, self._files = root, data_yaml, all_files(root)

    @cached_property
    def pictures(self) -> list[Path]:
        return picture_files(self.root)

    def files(self, *endings: str) -> list[Path]:
        return [file for file in self._files if file.name.casefold().endswith(endings)]

    def pictures_of(self, label_file: Path) -> list[Path]:
        """Those of the same name: beside it, or in images/ where it is in labels/."""
        return self._by_place.get(self._place(label_file), [])

    def unlabelled_beside(self, photos: list[AnnotatedPhoto]) -> list[AnnotatedPhoto]:
        """Tools write no label file for a photo without signs."""
        files, folders = {each.file for each in photos}, {each.file.parent for each in photos}
        return [AnnotatedPhoto(f) for f in self.pictures if f.parent in folders and f not in files]

    def part_of(self, file: Path) -> Part | None:
        folders = file.relative_to(self.root).parts[:-1]
        return next(filter(None, map(part_named, reversed(folders))), None)

    @cached_property
    def _by_place(self) -> dict[tuple[str, ...], list[Path]]:
        places = defaultdict(list)
        for picture in self.pictures:
            places[self._place(picture)].append(picture)
        return places

    def _place(self, file: Path) -> tuple[str, ...]:
        folders = map(folded, file.relative_to(self.root).parts[:-1])
        return *(name for name in folders if name not in ROLE_FOLDERS), folded(file.stem)


def around_points(numbers: Sequence[float]) -> Box:
    """The box of a polygon that is given as x, y, x, y and so on."""
    across, down = numbers[::2], numbers[1::2]
    return Box(min(across), min(down), max(across) - min(across), max(down) - min(down))


def around_rotated(box: Box, degrees: float) -> Box:
    """CVAT gives a rotated box as the upright one and an angle about its centre."""
    cos, sin = (abs(ratio(math.radians(degrees))) for ratio in (math.cos, math.sin))
    width, height = box.width * cos + box.height * sin, box.width * sin + box.height * cos
    return Box.around(*box.centre, width, height)
