"""The `coco` format: one COCO file of bounding boxes, to be corrected in a labelling tool."""

import json
import os
import sys
from pathlib import Path

from signsight.capture.labelling import UNKNOWN_SIGN
from signsight.cli.formats.writer import Writer
from signsight.cli.inputs import InputFile
from signsight.cli.predict_worker import Record
from signsight.model.results.schema import SignOrPlate, SignWithPlates
from signsight.model.tasks import InferenceTask
from signsight.text.escaping import printable
from signsight.text.wording import as_text

_ATTRIBUTES = (
    *("code", "text", "value", "unit", "hours"),
    *("complete", "traffic_sign", "osm_tags", "contained_in"),
)


class Coco(Writer):
    """Collects the boxes of all pictures, and prints them as one COCO file at the end.

    A category's id is its class id plus one, because CVAT takes the category 0 to mean no label.
    """

    takes_videos = False

    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        super().__init__(task, files)
        # A labelling tool identifies pictures by their paths relative to the folder it was given.
        self._root = os.path.commonpath({_absolute(each.folder) for each in files})
        # A category has the model's own name for its class, by which training knows it again.
        vocabulary = task.model.vocabulary(task.keywords.country)
        classes = [vocabulary.classes[index] for index in vocabulary.local]
        names = {each.class_id + 1: each.name for each in classes}
        self._unknown = max(each.class_id for each in task.model.classes) + 2
        self._categories = names | {self._unknown: UNKNOWN_SIGN}
        self._images: list[dict[str, object]] = []
        self._annotations: list[dict[str, object]] = []

    def write(self, record: Record) -> None:
        """Add a picture and the boxes of its signs and plates, or report its error on stderr."""
        if record.error:  # A COCO file has no place for errors.
            print(printable(f"{record.file}: {record.error}"), file=sys.stderr)
            return
        width, height = record.size
        name = _absolute(record.file).relative_to(self._root).as_posix()
        image = {"id": len(self._images) + 1, "file_name": name, "width": width, "height": height}
        self._images.append(image)
        for sign in record.signs:
            board = self._add(sign)
            for each in sign.get("contains", []):
                self._add(each, contained_in=board)

    def finish(self) -> None:
        """Print the COCO file."""
        model = self.task.model
        table = {
            "info": {"description": f"Model-labelled by SignSight, {model.name} {model.version}"},
            "licenses": [],
            "categories": [{"id": key, "name": name} for key, name in self._categories.items()],
            "images": self._images,
            "annotations": self._annotations,
        }
        json.dump(table, sys.stdout)
        print()

    def _add(self, sign: SignWithPlates, contained_in: int | None = None) -> int:
        """Add the annotations of a sign and its plates, and return the id of the sign's own."""
        own_id = len(self._annotations) + 1
        for each in (sign, *sign.get("plates", [])):
            self._annotations.append(self._annotation(each, contained_in))
        return own_id

    def _annotation(self, sign: SignOrPlate, contained_in: int | None) -> dict[str, object]:
        """Return the COCO annotation for a sign or plate of the picture that was added last."""
        best, box = sign["predictions"][0], sign["box"]
        code = best.get("code") if sign["recognized"] else None
        facts = {"code": code, "contained_in": contained_in, **sign}
        return {
            "id": len(self._annotations) + 1,
            "image_id": len(self._images),
            "category_id": best["class_id"] + 1 if sign["recognized"] else self._unknown,
            "bbox": [box["x"], box["y"], box["width"], box["height"]],
            "area": box["width"] * box["height"],
            "segmentation": [],  # Given a polygon, CVAT would show it in place of the box.
            "iscrowd": 0,
            "score": best["probability"],
            "attributes": {
                key: as_text(facts[key]) for key in _ATTRIBUTES if facts.get(key) is not None
            },
        }


def _absolute(path: str | Path) -> Path:
    """Return an absolute path with `..` removed, but without resolving symbolic links."""
    return Path(os.path.normpath(Path(path).absolute()))
