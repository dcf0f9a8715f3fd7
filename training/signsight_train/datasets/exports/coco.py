"""COCO: one JSON file for each part, with boxes or polygons in pixels."""

import re
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, ValidationError

from signsight.primitives.box import Box
from signsight_train.datasets.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    around_points,
    around_rotated,
)
from signsight_train.datasets.files import FileIndex
from signsight_train.datasets.parts import part_named
from signsight_train.datasets.table import read_lines
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_MARK = re.compile(rb'"(images|categories)"\s*:\s*\[')


class _Entry(BaseModel):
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
    rotation: float = 0


class _Annotation(_Entry):
    image_id: str
    category_id: str
    bbox: Box | tuple[()] | None = None
    segmentation: list[list[float]] | dict[str, Any] | None = None  # Polygons, or a mask.
    attributes: _Attributes | list[Any] | None = None  # Only CVAT's are of use.

    def box(self) -> Box | None:
        if self.bbox and self.bbox.area:
            degrees = self.attributes.rotation if isinstance(self.attributes, _Attributes) else 0
            return around_rotated(self.bbox, degrees)
        points = list(chain(*self.segmentation)) if isinstance(self.segmentation, list) else []
        return around_points(points) if len(points) > 1 else None


class _Table(_Entry):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = []


def read_coco(export: Export) -> Labels | None:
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
    """Label Studio's YOLO export has a notes.json with categories alone."""
    return bool(_MARK.search(content)) and b'"file_name"' in content


def _parse(file: Path) -> _Table:
    try:
        return _Table.model_validate_json("\n".join(read_lines(file)))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:3])) or "its text"
        raise TrainingError(f"{file} is damaged or not COCO ({key}: {first['msg']}).") from error


def _photos(file: Path, table: _Table, index: FileIndex) -> list[AnnotatedPhoto]:
    names = {category.id: category.name for category in table.categories}
    boxes: dict[str, list[tuple[Box, str]]] = {image.id: [] for image in table.images}
    for number, each in enumerate(table.annotations, 1):
        if each.image_id not in boxes or each.category_id not in names:
            raise TrainingError(f"{file}: annotation {number} names an unlisted image or category.")
        if box := each.box():
            boxes[each.image_id].append((box, names[each.category_id]))
        else:
            skip(f"{file}, annotation {number}", "it has neither a box nor a polygon.")
    words = re.split(r"[_.-]", file.stem)  # CVAT's instances_val.json is about images/val/.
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
