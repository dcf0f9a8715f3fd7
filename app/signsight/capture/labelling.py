"""Turn the drafts of a capture folder into a job that CVAT and Label Studio can import.

Label Studio keeps a model's predictions apart from a person's annotations. CVAT does not, so there
a draft's label starts with "draft:" until a person changes it. Training skips such labels.
"""

import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from signsight.capture.example import Label, read_example, stored_examples
from signsight.errors import InputError
from signsight.picture import Picture
from signsight.primitives.box import Box

UNKNOWN_SIGN = "unknown sign"  # The label of a sign whose class is not given.
NONE_OF_THESE = "none of these"  # The label of a box that shows none of the classes.
DRAFT_PREFIX = "draft: "  # It marks a label that no person has confirmed.


class _Draft(NamedTuple):
    """A draft whose picture has been copied into the job."""

    file: Path
    size: Box  # The picture's bounds.
    label: Label

    @property
    def answer(self) -> str:
        """The name of the class that the model suggests."""
        return self.label.name or UNKNOWN_SIGN


def write_job(
    capture: Path, out: Path, class_names: Sequence[str], note: Callable[[str], None]
) -> int:
    """Copy a capture folder's drafts into the new folder `out`, with the files for both tools.

    Args:
        capture: The folder, which a running server may go on changing.
        out: The folder to write.
        class_names: The labels to offer, besides those of the drafts.
        note: Receives a sentence about each draft that cannot be read.

    Returns:
        The number of drafts.

    Raises:
        InputError: If there are no drafts, or `out` is not empty.
    """
    if not (files := stored_examples(capture, "draft")):
        raise InputError(f"{capture} holds no drafts. Name the server's SIGNSIGHT_CAPTURE_DIR.")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty, and may hold someone's labels. Name a new folder.")
    (out / "images").mkdir(parents=True, exist_ok=True)
    # Similar pictures are quicker to label in a row, so the drafts are sorted by their class.
    drafts = sorted({each.file: each for each in _copied(files, out, note)}.values(), key=_order)
    if not drafts:
        raise InputError(f"None of the drafts in {capture} can be read.")
    answers = [each.answer for each in drafts]
    labels = [*dict.fromkeys([NONE_OF_THESE, UNKNOWN_SIGN, *class_names, *answers])]
    (out / "label-studio.xml").write_bytes(_label_studio_interface(labels))
    (out / "label-studio.json").write_text(json.dumps([*map(_label_studio_task, drafts)]))
    with zipfile.ZipFile(out / "cvat.zip", "w") as archive:
        archive.writestr("annotations/instances_default.json", json.dumps(_coco(drafts, labels)))
        for each in drafts:
            archive.write(each.file, f"images/default/{each.file.name}")
    return len(drafts)


def _copied(files: list[Path], out: Path, note: Callable[[str], None]) -> Iterator[_Draft]:
    """Copy each readable draft's picture into the job, and yield the draft."""
    for file in files:
        try:
            label, jpeg = read_example(file)
            draft = _Draft(out / "images" / f"{file.stem}.jpg", Picture(jpeg).bounds, label)
        except (OSError, ValueError, InputError):
            note(f"Skipped {file}: it is damaged, or was dropped just now.")
        else:
            draft.file.write_bytes(jpeg)
            yield draft


def _order(draft: _Draft) -> tuple[str, str]:
    return draft.answer, draft.file.name


def _label_studio_interface(labels: list[str]) -> bytes:
    """Return the XML of a labelling interface with boxes and a searchable list of labels."""
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image")
    SubElement(view, "Filter", name="filter", toName="label", minlength="2")
    boxes = SubElement(view, "RectangleLabels", name="label", toName="image", canRotate="false")
    for each in labels:
        SubElement(boxes, "Label", value=each)
    indent(view)
    return bytes(tostring(view, "utf-8"))


def _label_studio_task(draft: _Draft) -> dict[str, Any]:
    """Return a Label Studio task with the draft as its prediction. Its boxes are in percent."""
    label, (_, _, width, height) = draft.label, draft.size
    box = label.box.scaled(100 / width, 100 / height)
    region = {
        "from_name": "label",
        "to_name": "image",
        "type": "rectanglelabels",
        "original_width": width,
        "original_height": height,
        "value": {**box._asdict(), "rotation": 0, "rectanglelabels": [draft.answer]},
    }
    model = f"{label.model} {label.version}"
    return {
        "data": {"image": f"/data/local-files/?d=images/{draft.file.name}"},
        "predictions": [{"model_version": model, "score": label.probability, "result": [region]}],
    }


def _coco(drafts: list[_Draft], labels: list[str]) -> dict[str, Any]:
    """Return the drafts as a COCO file. Its ids start at 1, since CVAT takes 0 for no label."""
    names = dict.fromkeys([*labels, *(DRAFT_PREFIX + each.answer for each in drafts)])
    ids = {name: number for number, name in enumerate(names, 1)}
    images, annotations = [], []
    for number, draft in enumerate(drafts, 1):
        file, size, label = draft
        image = {"file_name": file.name, "width": size.width, "height": size.height}
        box = {"bbox": label.box, "area": label.box.area, "segmentation": [], "iscrowd": 0}
        category = ids[DRAFT_PREFIX + draft.answer]
        images.append({"id": number, **image})
        annotations.append({"id": number, "image_id": number, "category_id": category, **box})
    return {
        "info": {"description": "Model-labelled drafts from SignSight"},
        "licenses": [],
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
        "images": images,
        "annotations": annotations,
    }
