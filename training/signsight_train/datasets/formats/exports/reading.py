"""Read an export in any supported format, and convert it to scenes.

The readers are tried in turn. Their boxes are then converted to pixels of the upright photo, which
allows for resizing and EXIF rotation. An export in another known format is refused with advice.
"""

import unicodedata
from pathlib import Path

from signsight.capture.example import NAME
from signsight.capture.labelling import DRAFT_PREFIX, NONE_OF_THESE, UNKNOWN_SIGN
from signsight.errors import InputError
from signsight.picture.decode import PictureFile
from signsight.picture.picture import Picture
from signsight.primitives.box import Box
from signsight_train.console import progress, say
from signsight_train.datasets.classes import ClassList, named_classes
from signsight_train.datasets.formats.exports.coco import read_coco
from signsight_train.datasets.formats.exports.cvat import read_cvat
from signsight_train.datasets.formats.exports.export import AnnotatedPhoto, Export, Labels
from signsight_train.datasets.formats.exports.label_studio import read_label_studio
from signsight_train.datasets.formats.exports.voc import read_voc
from signsight_train.datasets.formats.exports.yolo import YAML_ENDINGS, read_yolo
from signsight_train.datasets.scenes import NONE_OF_THESE_KIND, Scene, Scenes
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

_READERS = {
    "YOLO": read_yolo,
    "COCO": read_coco,
    "Pascal VOC": read_voc,
    "CVAT for images": read_cvat,
    "Label Studio's JSON": read_label_studio,
}
# The labels that form no class, each with the kind of object that its boxes are kept as.
_OTHER_KINDS = {UNKNOWN_SIGN: "sign", NONE_OF_THESE: NONE_OF_THESE_KIND}
# The annotation formats that we recognize only to refuse them, each with the ending of its files'
# names and a byte string that such a file contains.
_UNSUPPORTED_FORMATS = {
    "LabelMe's": (".json", b'"shapes"'),
    "Label Studio's JSON-MIN": (".json", b'"original_width"'),
    "Create ML's": ("createml.json", b'"coordinates"'),
    "CVAT's video": (".xml", b"<annotations>"),
    "TensorFlow's CSV": (".csv", b"xmin"),
}
# Largest relative difference between a photo's aspect ratio and the one that its labels state.
# It allows for rounding in a resized photo. With more, the labels do not fit the photo.
_ASPECT_RATIO_TOLERANCE = 0.02
_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)  # These EXIF orientations swap width and height.


def read_export(path: Path) -> Scenes | None:
    """Read a labelling tool's export, given as a folder or as YOLO's data.yaml.

    Returns:
        The annotated photos, or None if `path` holds no bounding boxes.

    Raises:
        TrainingError: If the labels are damaged or in an unsupported format.
    """
    if path.is_dir():
        export = Export(path)
    elif path.suffix.casefold() in YAML_ENDINGS:
        export = Export(path.parent, data_yaml=path)
    else:
        return None
    for kind, read in _READERS.items():
        if labels := read(export):
            say(f"Reading {export.root} as {kind}: {len(labels.photos)} photos.")
            return _as_scenes(export, labels)
    for kind, (ending, mark) in _UNSUPPORTED_FORMATS.items():
        if file := next((each for each in export.files(ending) if mark in each.read_bytes()), None):
            raise TrainingError(
                f"{file} holds boxes in {kind} format. Export them as {' or '.join(_READERS)}."
            )
    return None


def _as_scenes(export: Export, labels: Labels) -> Scenes:
    """Convert a reader's labels to scenes, sorted into training, validation and test parts.

    Boxes that are labelled "unknown sign" or "none of these" are kept as other objects.
    """
    if not labels.photos:
        raise TrainingError(f"{export.root} has labels, but none of their pictures. Export those.")
    names = [name for name in labels.names if name not in _OTHER_KINDS and not _is_draft(name)]
    classes = ClassList()
    spelled = named_classes(unicodedata.normalize("NFC", name) for name in names)
    label_of = dict(zip(names, classes.merge(spelled), strict=True))
    scenes, photos = Scenes(classes.classes, []), _unique_photos(labels.photos)
    confirmed = [*filter(_is_confirmed, photos.values())]
    if not confirmed:
        raise TrainingError(f"{export.root} holds only drafts, which nobody has confirmed.")
    if drafts := len(photos) - len(confirmed):
        skip(export.root, f"only {drafts:,} drafts, which nobody has confirmed.")
    for photo in progress(confirmed, "Reading labels"):
        if (boxes := _upright_boxes(photo)) is not None:
            part = photo.part or export.part_of(photo.file) or "train"
            signs = [(box, label_of[name]) for box, name in boxes if name in label_of]
            others = [(box, _OTHER_KINDS[name]) for box, name in boxes if name in _OTHER_KINDS]
            getattr(scenes, part).append(Scene(photo.file, signs, others))
    for folder in sorted({file.parent for file in export.pictures if file not in photos}):
        skip(folder, "the labels say nothing about some or all of the pictures in this folder.")
    return scenes


def _is_draft(label: str) -> bool:
    return label.casefold().startswith(DRAFT_PREFIX)


def _is_confirmed(photo: AnnotatedPhoto) -> bool:
    """Tell whether a person has labelled a photo, and none of its labels is still a draft.

    Label Studio exports a task that nobody opened as a photo without boxes. A captured crop always
    shows something, so without a box it counts as a draft too.
    """
    if not photo.boxes:
        return not NAME.search(photo.file.name)
    return not any(_is_draft(label) for _, label in photo.boxes)


def _unique_photos(photos: list[AnnotatedPhoto]) -> dict[Path, AnnotatedPhoto]:
    """Keep one entry for each photo file, preferring the training part so it is never scored."""
    first: dict[Path, AnnotatedPhoto] = {}
    for photo in sorted(photos, key=lambda each: (each.file, each.part != "train")):
        if set(first.setdefault(photo.file, photo).boxes) != set(photo.boxes):
            skip(photo.file, "only a second list of its boxes, which differs from the first.")
    return first


def _upright_boxes(photo: AnnotatedPhoto) -> list[tuple[Box, str]] | None:
    """Return a photo's boxes in pixels of the upright picture, clipped to it and deduplicated.

    If the photo is unreadable or does not fit its labels, it is reported and None is returned.
    """
    try:
        data = photo.file.read_bytes()
        bounds = Picture(data).bounds
        normalized = _normalized_boxes(photo, bounds, PictureFile(data).header.orientation)
    except (OSError, InputError) as error:
        skip(photo.file, error)
        return None
    boxes = []
    for normalized_box, (_, name) in zip(normalized, photo.boxes, strict=True):
        box = normalized_box.scaled(bounds.width, bounds.height).intersection(bounds)
        if min(box.width, box.height) >= 1:
            boxes.append((Box(*(round(number, 1) for number in box)), name))
        else:
            skip(photo.file, f"only its box of {name}, which is empty or outside the picture.")
    return list(dict.fromkeys(boxes))


def _normalized_boxes(photo: AnnotatedPhoto, bounds: Box, exif_orientation: int) -> list[Box]:
    """Return a photo's boxes as fractions of the upright picture's width and height.

    The size that the labels state shows whether the labelling tool applied the EXIF rotation.

    Raises:
        InputError: If that size fits the picture's aspect ratio in neither orientation.
    """
    if photo.is_normalized:
        return [box for box, _ in photo.boxes]
    width, height = photo.size or (bounds.width, bounds.height)
    normalized = [box.scaled(1 / width, 1 / height) for box, _ in photo.boxes]
    aspect = bounds.width / bounds.height
    if abs(width / height / aspect - 1) < _ASPECT_RATIO_TOLERANCE:
        return normalized
    if (
        abs(height / width / aspect - 1) < _ASPECT_RATIO_TOLERANCE
        and exif_orientation in _TRANSPOSING_ORIENTATIONS
    ):
        return [
            _apply_orientation(normalized_box, exif_orientation) for normalized_box in normalized
        ]
    raise InputError(
        f"its labels are for {width:g} x {height:g} pixels, "
        f"but it has {bounds.width} x {bounds.height}."
    )


def _apply_orientation(stored: Box, exif_orientation: int) -> Box:
    """Map a normalized box from the stored image to the upright one, for EXIF orientations 5-8."""
    x = 1 - stored.bottom if exif_orientation in (6, 7) else stored.y
    y = 1 - stored.right if exif_orientation in (7, 8) else stored.x
    return Box(x, y, stored.height, stored.width)
