"""Read COCO exports: one JSON file for each part, with boxes or polygons in pixels.

The JSON files may lie anywhere in the export, and are recognized by their content. A polygon or a
rotated box is replaced by its axis-aligned bounding box.
"""

import re
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, ValidationError

from signsight.primitives.box import Box
from signsight_train.datasets.files import FileIndex
from signsight_train.datasets.formats.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    box_around_points,
    box_around_rotated,
)
from signsight_train.datasets.formats.parts import part_named
from signsight_train.datasets.formats.table import read_lines
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_COCO_KEY_PATTERN = re.compile(rb'"(images|categories)"\s*:\s*\[')


class _Entry(BaseModel):
    """The base of COCO's JSON objects. Ids are read as strings, since tools write either type."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Category(_Entry):
    id: str
    name: str


class _Image(_Entry):
    id: str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Attributes(_Entry):
    """CVAT's extra attributes of an annotation. `rotation` is in degrees."""

    rotation: float = 0


class _Annotation(_Entry):
    image_id: str
    category_id: str
    bbox: Box | tuple[()] | None = None
    # A list of polygons, or a run-length mask, which is not used.
    segmentation: list[list[float]] | dict[str, Any] | None = None
    # Only CVAT's form is used, for its rotation. Other tools write a list here.
    attributes: _Attributes | list[Any] | None = None

    def box(self) -> Box | None:
        """Return the axis-aligned box around the `bbox` or else the polygons, or None."""
        if self.bbox and self.bbox.area:
            degrees = self.attributes.rotation if isinstance(self.attributes, _Attributes) else 0
            return box_around_rotated(self.bbox, degrees)
        points = list(chain(*self.segmentation)) if isinstance(self.segmentation, list) else []
        return box_around_points(points) if len(points) > 1 else None


class _CocoFile(_Entry):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = []


def read_coco(export: Export) -> Labels | None:
    """Read all COCO files in an export, or return None if it has none."""
    files = [file for file in export.files(".json") if _is_coco(file.read_bytes())]
    if not files:
        return None
    index, labels = FileIndex(export.pictures), Labels([], [])
    for file in files:
        table = _parse(file)
        labels.names += [category.name for category in table.categories]
        labels.photos += _photos(file, table, index)
    return labels


def _is_coco(content: bytes) -> bool:
    """Tell whether JSON text is a COCO file.

    The key "file_name" is required too, because the notes.json in Label Studio's YOLO export also
    has "categories".
    """
    return bool(_COCO_KEY_PATTERN.search(content)) and b'"file_name"' in content


def _parse(file: Path) -> _CocoFile:
    """Parse a COCO file, or raise a TrainingError that names its first invalid key."""
    try:
        return _CocoFile.model_validate_json("\n".join(read_lines(file)))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:3])) or "its text"
        raise TrainingError(f"{file} is damaged or not COCO ({key}: {first['msg']}).") from error


def _photos(file: Path, table: _CocoFile, index: FileIndex) -> list[AnnotatedPhoto]:
    """Pair each image of a COCO file with its picture file and its boxes.

    The photos' part (train, validation or test) is taken from the COCO file's name.
    """
    names = {category.id: category.name for category in table.categories}
    boxes: dict[str, list[tuple[Box, str]]] = {image.id: [] for image in table.images}
    for number, each in enumerate(table.annotations, 1):
        if each.image_id not in boxes or each.category_id not in names:
            raise TrainingError(f"{file}: annotation {number} names an unlisted image or category.")
        if box := each.box():
            boxes[each.image_id].append((box, names[each.category_id]))
        else:
            skip(f"{file}, annotation {number}", "it has neither a box nor a polygon.")
    # The words of the file's name hint at the pictures' folder: CVAT's instances_val.json describes
    # images/val/.
    words = re.split(r"[_.-]", file.stem)
    near = (*file.parent.parts, *words, file.stem.partition("_")[2])
    part = next(filter(None, map(part_named, (words[-1], words[0]))), None)
    photos = []
    for image in table.images:
        name = image.file_name
        if picture := index.find(name, near) or index.find(unquote(name), near):
            size = (image.width, image.height) if image.width and image.height else None
            photos.append(AnnotatedPhoto(picture, boxes[image.id], size, part=part))
        else:
            skip(name, f"{file.name} lists it, but it is not there.")
    return photos
