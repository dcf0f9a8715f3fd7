"""Read the format "CVAT for images": one XML file, with boxes or polygons in pixels."""

import math
import re
from xml.etree.ElementTree import Element, ParseError, parse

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
from signsight_train.datasets.formats.parts import part_named
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_CVAT_FOR_IMAGES = re.compile(rb"<annotations>.*<image ", re.DOTALL)
# The other shapes with which a person can outline a sign. A photo that has one is left out, since
# that sign would count as background.
_UNREAD_SHAPES = ("ellipse", "mask")


def read_cvat(export: Export) -> Labels | None:
    """Read all of CVAT's own XML files in an export, or return None if it has none."""
    files = [file for file in export.files(".xml") if _CVAT_FOR_IMAGES.search(file.read_bytes())]
    if not files:
        return None
    index, photos = FileIndex(export.pictures), []
    for file in files:
        try:
            for image in parse(file).getroot().iterfind("image"):
                photos += _photo(image, index)
        except (ParseError, ValueError, LookupError) as error:
            raise TrainingError(f"{file} is damaged or not CVAT for images: {error}.") from error
    return Labels(sorted({n for each in photos for _, n in each.boxes}, key=natural_order), photos)


def _photo(image: Element, index: FileIndex) -> list[AnnotatedPhoto]:
    """Return the photo that an <image> describes, or nothing if it cannot be used."""
    name, subset = image.attrib["name"], image.get("subset", "")
    if not (picture := index.find(name, near=[subset])):
        skip(name, "CVAT lists it, but it is not there.")
        return []
    if unread := next((shape.tag for shape in image if shape.tag in _UNREAD_SHAPES), None):
        skip(picture, f"it has a <{unread}>, which is neither a box nor a polygon.")
        return []
    boxes = []
    for shape in image:
        if shape.tag in ("box", "polygon"):
            boxes.append((_box(shape), shape.attrib["label"]))
        else:
            skip(picture, f"only its <{shape.tag}>, which is neither a box nor a polygon.")
    size = float(image.attrib["width"]), float(image.attrib["height"])
    return [AnnotatedPhoto(picture, boxes, size if all(size) else None, part=part_named(subset))]


def _box(shape: Element) -> Box:
    """Return the axis-aligned box around a <polygon>, or around a <box> that may be rotated."""
    corners = (shape.attrib[side] for side in ("xtl", "ytl", "xbr", "ybr"))
    texts = re.split("[,;]", shape.attrib["points"]) if shape.tag == "polygon" else corners
    box = box_around_rotated(
        box_around_points([*map(float, texts)]), float(shape.get("rotation", 0))
    )
    if not all(map(math.isfinite, box)):
        raise ValueError(f"a <{shape.tag}> has a number that is not finite")
    return box
