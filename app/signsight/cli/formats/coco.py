"""One COCO file of boxes, for a person to correct in a labelling tool."""

import json
import os
import sys
from pathlib import Path

from signsight.cli.formats.writer import Writer
from signsight.cli.inputs import InputFile
from signsight.cli.predictor import Record
from signsight.model.results.schema import SignOrPlate
from signsight.model.tasks import InferenceTask
from signsight.text.escaping import printable
from signsight.text.wording import as_text

UNKNOWN_SIGN = "unknown sign"  # The category of what was found, but not recognized.

_ATTRIBUTES = ("code", "text", "value", "unit", "hours", "complete", "traffic_sign", "osm_tags")


class Coco(Writer):
    """Ids start at 1, as CVAT takes the category 0 for no label."""

    takes_videos = False

    def __init__(self, task: InferenceTask, files: list[InputFile]) -> None:
        super().__init__(task, files)
        # A tool knows its pictures by their paths below the folder that it was given.
        self._root = os.path.commonpath({_absolute(each.folder) for each in files})
        classes = task.model.classes_in(task.keywords.country)
        names = {each.class_id + 1: each.name for each in classes}
        self._unknown = max(each.class_id for each in task.model.classes) + 2
        self._categories = names | {self._unknown: UNKNOWN_SIGN}
        self._images: list[dict[str, object]] = []
        self._annotations: list[dict[str, object]] = []

    def write(self, record: Record) -> None:
        if record.error:  # COCO has no place for it.
            print(printable(f"{record.file}: {record.error}"), file=sys.stderr)
            return
        width, height = record.size
        name = _absolute(record.file).relative_to(self._root).as_posix()
        image = {"id": len(self._images) + 1, "file_name": name, "width": width, "height": height}
        self._images.append(image)
        for sign in record.signs:
            for each in (sign, *sign.get("plates", [])):
                self._annotations.append(self._annotation(each))

    def finish(self) -> None:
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

    def _annotation(self, sign: SignOrPlate) -> dict[str, object]:
        best, box = sign["predictions"][0], sign["box"]
        facts = {"code": best.get("code") if sign["recognized"] else None, **sign}
        return {
            "id": len(self._annotations) + 1,
            "image_id": len(self._images),
            "category_id": best["class_id"] + 1 if sign["recognized"] else self._unknown,
            "bbox": [box["x"], box["y"], box["width"], box["height"]],
            "area": box["width"] * box["height"],
            "segmentation": [],  # With a polygon, CVAT would show that and not the box.
            "iscrowd": 0,
            "score": best["probability"],
            "attributes": {
                key: as_text(facts[key]) for key in _ATTRIBUTES if facts.get(key) is not None
            },
        }


def _absolute(path: str | Path) -> Path:
    """Without `..`, but with links as they are."""
    return Path(os.path.normpath(Path(path).absolute()))
