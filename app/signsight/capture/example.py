"""One stored example: a JPEG file with no metadata, and a JSON file that says what it shows."""

import io
import re
from pathlib import Path
from typing import Literal, NamedTuple, Self

from PIL import Image
from pydantic import BaseModel, ConfigDict

from signsight.catalogue import SignClass
from signsight.model.results.vocabulary import Vocabulary
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box

# The name of a stored file. A draft has a perceptual hash, and its group is the index of its class
# or "none". Feedback has a hash of the upload, and its group is the box. `NAME.search` still finds
# the name after a labelling tool has added a prefix or a suffix.
NAME = re.compile(r"(?P<kind>draft|feedback)-(?P<hash>[0-9a-f]{36})-(?P<group>\w+)")
# The JPEG quality of a stored picture, out of 100. It is high because the picture is trained on.
_JPEG_QUALITY = 92


class Label(BaseModel):
    """The contents of an example's JSON file.

    Attributes:
        model: The name of the model that answered.
        version: That model's version.
        class_count: The number of its classes.
        class_id: The class in that model, or None if the picture shows none of its classes.
        name: That class's name.
        box: The sign's x, y, width and height, in pixels of the stored picture.
        probability: The model's probability of the class, or None if a client gave the class.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    format_version: Literal[1] = 1
    model: str
    version: str
    class_count: int
    class_id: int | None
    name: str | None
    box: Box
    probability: float | None = None

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        sign: SignClass | None,
        box: Box,
        probability: float | None = None,
    ) -> Self:
        """Return the label that gives one of a model's classes, or none, to a box."""
        return cls(
            model=vocabulary.model.name,
            version=vocabulary.model.version,
            class_count=len(vocabulary.classes),
            class_id=sign.class_id if sign else None,
            name=sign.name if sign else None,
            box=box,
            probability=probability,
        )


class Example(NamedTuple):
    """A picture with its label, ready to be stored."""

    name: str  # The two files' name without a suffix, which matches `NAME`.
    pixels: Pixels
    label: Label

    def files(self) -> dict[str, bytes]:
        """Encode the two files, and return them by name. The picture comes first."""
        jpeg = io.BytesIO()
        Image.fromarray(self.pixels).save(jpeg, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
        label = self.label.model_dump_json().encode()
        return {f"{self.name}.jpg": jpeg.getvalue(), f"{self.name}.json": label}


def stored_examples(folder: Path, kind: Literal["draft", "feedback"]) -> list[Path]:
    """Return the JSON files of all examples of one kind in a folder and its subfolders."""
    return sorted(file for file in folder.rglob(f"{kind}-*.json") if NAME.fullmatch(file.stem))


def read_example(file: Path) -> tuple[Label, bytes]:
    """Return the label and the JPEG file of the example with this JSON file.

    Raises:
        OSError: If one of its files is missing, as when the server has just dropped it.
        ValueError: If its label is damaged.
    """
    return Label.model_validate_json(file.read_bytes()), file.with_suffix(".jpg").read_bytes()
