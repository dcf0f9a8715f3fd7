"""Read Label Studio's own JSON export: a list of tasks, with boxes in percent of the picture.

Only what a person has submitted counts. A task's predictions are never read, and a task that was
skipped or not yet opened is left out.
"""

import math
import re
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from signsight.primitives.box import Box
from signsight_train.datasets.classes import natural_order
from signsight_train.datasets.files import FileIndex
from signsight_train.datasets.formats.exports.export import (
    AnnotatedPhoto,
    Export,
    Labels,
    box_around_points,
    box_around_rotated,
)
from signsight_train.datasets.formats.table import read_lines
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

# Matches what precedes a picture's own name in its address: the route for local files, or the
# folder and the random prefix that Label Studio gives an upload.
_ADDRESS_PREFIX = re.compile(r"^.*\?d=|^.*/upload/\d+/[0-9a-f]{8}-")
# The other kinds of region with which a person can outline a sign.
_UNREAD_SHAPES = ("ellipselabels", "brushlabels")


class _Shape(BaseModel):
    """A rectangle, which is rotated clockwise about its top left corner, or a polygon."""

    model_config = ConfigDict(allow_inf_nan=False)

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0
    points: list[tuple[float, float]] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    labels: list[str] = []


class _Region(BaseModel):
    type: str = ""
    value: _Shape = _Shape()
    original_width: float = 0
    original_height: float = 0

    @property
    def names(self) -> list[str]:
        """The region's labels. A region of another kind, such as a comment, has none."""
        return self.value.rectanglelabels + self.value.polygonlabels + self.value.labels

    def box(self) -> Box:
        """Return the axis-aligned box around the shape, in pixels."""
        shape, scale = self.value, (self.original_width / 100, self.original_height / 100)
        if shape.points:
            return box_around_points([n for point in shape.points for n in point]).scaled(*scale)
        x, y, width, height = Box(shape.x, shape.y, shape.width, shape.height).scaled(*scale)
        cos, sin = (ratio(math.radians(shape.rotation)) for ratio in (math.cos, math.sin))
        centre = x + (width * cos - height * sin) / 2, y + (width * sin + height * cos) / 2
        return box_around_rotated(Box.around(*centre, width, height), shape.rotation)


class _Annotation(BaseModel):
    result: list[_Region] = []
    was_cancelled: bool = False
    updated_at: str = ""


class _Task(BaseModel):
    data: dict[str, object]
    annotations: list[_Annotation] = []


def read_label_studio(export: Export) -> Labels | None:
    """Read all of Label Studio's JSON files in an export, or return None if it has none."""
    files = [file for file in export.files(".json") if _is_label_studio(file.read_bytes())]
    if not files:
        return None
    index, photos = FileIndex(export.pictures), []
    # A picture may be in several exports and have several annotations. The newest one counts.
    tasks = [task for file in files for task in _parse(file)]
    submitted = [(a, task) for task in tasks for a in task.annotations if not a.was_cancelled]
    submitted.sort(key=lambda each: each[0].updated_at)
    newest = {_picture_of(task, index): annotation for annotation, task in submitted}
    for picture, annotation in newest.items():
        photos += _photo(picture, annotation) if picture else []
    if not photos:
        raise TrainingError(
            f"{files[0]} has no annotation that a person submitted, of a picture in {export.root}. "
            "Label the tasks in Label Studio, and save its JSON export beside the pictures."
        )
    return Labels(sorted({n for each in photos for _, n in each.boxes}, key=natural_order), photos)


def _is_label_studio(content: bytes) -> bool:
    """Tell whether JSON text is Label Studio's full format, and not its JSON-MIN."""
    return b'"original_width"' in content and b'"result"' in content


def _parse(file: Path) -> list[_Task]:
    """Parse an export, or raise a TrainingError that names its first invalid key."""
    try:
        return TypeAdapter(list[_Task]).validate_json("\n".join(read_lines(file)))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:3])) or "its text"
        raise TrainingError(
            f"{file} is damaged or not Label Studio's JSON ({key}: {first['msg']})."
        ) from error


def _picture_of(task: _Task, index: FileIndex) -> Path | None:
    """Return a task's picture, or report that it is not in the export and return None."""
    texts = (unquote(each) for each in task.data.values() if isinstance(each, str))
    addresses = [each for each in texts if Path(each).suffix]  # The rest is the user's own data.
    names = (name for each in addresses for name in (each, _ADDRESS_PREFIX.sub("", each)))
    if not (picture := next(filter(None, map(index.find, names)), None)):
        skip(next(iter(addresses), "a task"), "Label Studio lists it, but it is not there.")
    return picture


def _photo(picture: Path, annotation: _Annotation) -> list[AnnotatedPhoto]:
    """Return a photo with its boxes, or nothing if a sign in it would be left without a box."""
    if unread := next((each for each in annotation.result if each.type in _UNREAD_SHAPES), None):
        skip(picture, f"it has {unread.type}, which are neither boxes nor polygons.")
        return []
    regions = [r for r in annotation.result if r.names and r.original_width and r.original_height]
    size = (regions[0].original_width, regions[0].original_height) if regions else None
    return [AnnotatedPhoto(picture, [(each.box(), each.names[0]) for each in regions], size)]
