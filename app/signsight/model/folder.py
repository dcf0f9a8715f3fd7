"""A model folder: networks, and a manifest that says how to use them."""

import hashlib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from signsight.catalogue import SignClass
from signsight.errors import ModelError
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.thresholds import Thresholds

MANIFEST, CARD, PICTURES = "model.json", "MODEL_CARD.md", "pictures"
CLASSIFIER, EXPLAINER = "classifier.onnx", "explain.onnx"
LOCATOR, REFINER = "locator.onnx", "refiner.onnx"
FP32_TWINS = {name: name.replace(".onnx", ".fp32.onnx") for name in (CLASSIFIER, LOCATOR, REFINER)}

_DECISIVE = {"classes", "none_output", "preprocessing", "thresholds", "checksums"}


class Manifest(BaseModel):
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
        """An edited threshold makes a new version. Earlier formats keep what clients know."""
        if self.format_version >= 3:
            self.version = self.fingerprint
        return self

    def as_json(self) -> str:
        return self.model_dump_json(indent=2, exclude_none=True) + "\n"

    @property
    def fingerprint(self) -> str:
        """It changes with anything that can change an answer."""
        facts = self.model_dump_json(include=_DECISIVE, exclude_defaults=True)
        return checksum(facts.encode())[:12]


class ModelFolder:
    """All is read at once, so that the folder may then be replaced or deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = self._manifest()
        self._networks = {name: self._network(name) for name in self.manifest.checksums}
        files = (file.relative_to(path).as_posix() for file in (path / PICTURES).rglob("*.png"))
        self._pictures = {name: self._bytes(name) for name in files}

    def picture(self, class_id: int, country: str | None = None) -> bytes | None:
        """A country has a picture of its own only where its design differs."""
        national = self._pictures.get(f"{PICTURES}/{country}/{class_id}.png")
        return national or self._pictures.get(f"{PICTURES}/{class_id}.png")

    def has(self, network: str) -> bool:
        return network in self._networks

    def read(self, network: str) -> bytes:
        if not self.has(network):
            raise ModelError(f"{self.path / MANIFEST} is damaged: it does not list {network}.")
        return self._networks[network]

    def fp32_twin(self, network: str) -> bytes | None:
        """The same network before it was quantized, if the folder holds it."""
        return self._networks.get(FP32_TWINS[network])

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
    return hashlib.sha256(content).hexdigest()
