"""Read a model folder: ONNX networks, class pictures, and a manifest that says how to use them.

Each network is verified against its checksum in the manifest.
"""

import hashlib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from signsight.catalogue import PLATE, SignClass
from signsight.catalogue.osm.notation import has_sides
from signsight.errors import ModelError
from signsight.model.migrations import FIRST_FORMAT_WITH_COMPUTED_VERSION
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.thresholds import Thresholds

MANIFEST = "model.json"
CARD = "MODEL_CARD.md"
PICTURES = "pictures"
CLASSIFIER = "classifier.onnx"
EXPLAINER = "explain.onnx"
LOCATOR = "locator.onnx"
REFINER = "refiner.onnx"
# The file of each int8 network before it was quantized. CUDA and fine-tuning use these.
FP32_TWINS = {name: name.replace(".onnx", ".fp32.onnx") for name in (CLASSIFIER, LOCATOR, REFINER)}

_FIELDS_THAT_AFFECT_ANSWERS = {"classes", "none_output", "preprocessing", "thresholds", "checksums"}
# A model's version is this many hexadecimal digits of the SHA-256 hash of its contents.
_VERSION_LENGTH = 12


class Manifest(BaseModel):
    """The contents of model.json."""

    format_version: Literal[1, 2, 3] = 3
    name: str
    version: str = ""
    classes: list[SignClass] = Field(min_length=2, description="In the order of the outputs.")
    none_output: bool = Field(description='Whether one more output means "none of these".')
    preprocessing: Preprocessing
    thresholds: Thresholds = Thresholds()
    checksums: dict[str, str] = Field(description="SHA-256 of each network, by file name.")
    scores: dict[str, float] = {}

    @model_validator(mode="after")
    def _versioned(self) -> Self:
        """Compute the version from the contents, so that an edited threshold changes it."""
        if self.format_version >= FIRST_FORMAT_WITH_COMPUTED_VERSION:
            self.version = self.fingerprint
        return self

    def as_json(self) -> str:
        """Return the text of model.json."""
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"

    @property
    def fingerprint(self) -> str:
        """A short hash of the manifest's fields that can change an answer."""
        facts = self.model_dump_json(include=_FIELDS_THAT_AFFECT_ANSWERS, exclude_defaults=True)
        return checksum(facts.encode())[:_VERSION_LENGTH]


class ModelFolder:
    """A model's files. They are all read at once, so the folder may then be replaced or deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = self._manifest()
        self._networks = {name: self._network(name) for name in self.manifest.checksums}
        files = (file.relative_to(path).as_posix() for file in (path / PICTURES).rglob("*.png"))
        self._pictures = {name: self._bytes(name) for name in files}
        if self.manifest.format_version >= FIRST_FORMAT_WITH_COMPUTED_VERSION:
            self.manifest.version = self._version_with_pictures()

    def picture(self, class_id: int, country: str | None = None) -> bytes | None:
        """Return a class's PNG file, in the country's own design if the folder has that."""
        national = self._pictures.get(f"{PICTURES}/{country}/{class_id}.png")
        return national or self._pictures.get(f"{PICTURES}/{class_id}.png")

    def has(self, network: str) -> bool:
        """Tell whether the folder holds the network with this file name."""
        return network in self._networks

    def read(self, network: str) -> bytes:
        """Return the ONNX network with this file name, or raise a ModelError if there is none."""
        if not self.has(network):
            raise ModelError(f"{self.path / MANIFEST} is damaged: it does not list {network}.")
        return self._networks[network]

    def fp32_twin(self, network: str) -> bytes | None:
        """Return the float32 version of an int8 network, if the folder holds it."""
        return self._networks.get(FP32_TWINS[network])

    def _version_with_pictures(self) -> str:
        """Extend the manifest's version by the class pictures that affect answers.

        A model that knows plates also reads, and compares a sign with its class picture to tell
        which way it faces. Any other model keeps the manifest's version.
        """
        classes = self.manifest.classes
        compared = (
            [
                self.picture(each.class_id, country) or b""
                for each in classes
                for country in each.codes
                if has_sides(each, country)
            ]
            if any(each.category == PLATE for each in classes)
            else []
        )
        hashed = b"".join([self.manifest.version.encode(), *compared])
        return checksum(hashed)[:_VERSION_LENGTH] if any(compared) else self.manifest.version

    def _manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json(self._bytes(MANIFEST))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"])) or "its text"
            raise ModelError(
                f"{self.path / MANIFEST} is damaged or from a newer SignSight "
                f"({key}: {first['msg']})."
            ) from error

    def _network(self, name: str) -> bytes:
        content = self._bytes(name)
        if checksum(content) != self.manifest.checksums[name]:
            raise ModelError(
                f"{self.path / name} is damaged: it does not match its checksum in {MANIFEST}. "
                "Copy the model folder again."
            )
        return content

    def _bytes(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(
                f"Cannot read {self.path / name} ({error.strerror}). "
                "A model folder is what `signsight-train fit` writes."
            ) from error


def checksum(content: bytes) -> str:
    """Return the SHA-256 hash as hexadecimal digits."""
    return hashlib.sha256(content).hexdigest()
