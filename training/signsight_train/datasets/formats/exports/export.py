"""The types and geometry that the readers of all labelling tools' export formats share.

`Export` lists an export's files and pairs label files with pictures. Each reader returns `Labels`,
whose boxes are still in the coordinates that the labelling tool used.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from signsight.primitives.box import Box
from signsight_train.datasets.files import all_files, folded, picture_files
from signsight_train.datasets.formats.parts import FILE_KIND_FOLDERS, Part, part_named


@dataclass
class AnnotatedPhoto:
    """A photo with its bounding boxes, as a label file gives them."""

    file: Path
    boxes: list[tuple[Box, str]] = field(default_factory=list)  # Each box with its class name.
    size: tuple[float, float] | None = None  # The width and height that the labels assume.
    is_normalized: bool = False  # True if boxes are fractions of the photo's size, not pixels.
    part: Part | None = None  # None leaves the part to be inferred from the photo's folder.


@dataclass
class Labels:
    """The class names and the annotated photos that a reader found in an export."""

    names: list[str]  # The class names, in the export's order.
    photos: list[AnnotatedPhoto]


class Export:
    """The files that a labelling tool exported into one folder."""

    def __init__(self, root: Path, data_yaml: Path | None = None) -> None:
        """List the files below `root`. `data_yaml` is a YOLO settings file that the user named."""
        self.root, self.data_yaml, self._files = root, data_yaml, all_files(root)

    @cached_property
    def pictures(self) -> list[Path]:
        """All picture files in the export."""
        return picture_files(self.root)

    def files(self, *endings: str) -> list[Path]:
        """Return the export's files whose lower-case names end with one of `endings`."""
        return [file for file in self._files if file.name.casefold().endswith(endings)]

    def pictures_of(self, label_file: Path) -> list[Path]:
        """Return the pictures with a label file's stem: beside it, or in images/ for labels/."""
        return self._pictures_by_key.get(self._pairing_key(label_file), [])

    def unlabelled_beside(self, photos: list[AnnotatedPhoto]) -> list[AnnotatedPhoto]:
        """Return the other pictures in the folders of `photos`, as photos without boxes.

        Labelling tools write no label file for a photo that shows no sign.
        """
        files, folders = {each.file for each in photos}, {each.file.parent for each in photos}
        return [AnnotatedPhoto(f) for f in self.pictures if f.parent in folders and f not in files]

    def part_of(self, file: Path) -> Part | None:
        """Return the part (train, validation or test) that a file's folders name, or None."""
        folders = file.relative_to(self.root).parts[:-1]
        return next(filter(None, map(part_named, reversed(folders))), None)

    @cached_property
    def _pictures_by_key(self) -> dict[tuple[str, ...], list[Path]]:
        pictures_by_key = defaultdict(list)
        for picture in self.pictures:
            pictures_by_key[self._pairing_key(picture)].append(picture)
        return pictures_by_key

    def _pairing_key(self, file: Path) -> tuple[str, ...]:
        """Return the key that a picture shares with its label file.

        The key is the relative path without the suffix and without folders such as images/ or
        labels/.
        """
        folders = map(folded, file.relative_to(self.root).parts[:-1])
        return *(name for name in folders if name not in FILE_KIND_FOLDERS), folded(file.stem)


def box_around_points(numbers: Sequence[float]) -> Box:
    """Return the bounding box of a polygon that is given as x1, y1, x2, y2 and so on."""
    xs, ys = numbers[::2], numbers[1::2]
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def box_around_rotated(box: Box, degrees: float) -> Box:
    """Return the axis-aligned bounding box of `box` after rotating it about its centre.

    CVAT stores a rotated box as the unrotated box and an angle.
    """
    cos, sin = (abs(ratio(math.radians(degrees))) for ratio in (math.cos, math.sin))
    width, height = box.width * cos + box.height * sin, box.width * sin + box.height * cos
    return Box.around(*box.centre, width, height)
