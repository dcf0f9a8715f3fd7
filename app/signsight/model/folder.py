"""A model folder: networks, and a manifest that says how to use them."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from signsight.errors import ModelError
from signsight.model.preprocess import Preprocessing
from signsight.model.thresholds import Thresholds

MANIFEST, CARD, PICTURES = "model.json", "MODEL_CARD.md", "pictures"
CLASSIFIER, LOCATOR, EXPLAINER = "classifier.onnx", "locator.onnx", "explain.onnx"
FP32_TWINS = {CLASSIFIER: "classifier.fp32.onnx", LOCATOR: "locator.fp32.onnx"}


class SignClass(BaseModel):
    class_id: int
    name: str
    name_de: str | None = None
    stvo_code: str | None = Field(default=None, description="Its number in the German road code.")
    category: str | None = None
    speed_kmh: int | None = Field(default=None, description="The speed that the sign shows.")
    keywords: list[str] | None = Field(default=None, description="Everyday words, for a search.")


class Manifest(BaseModel):
    format_version: Literal[1, 2] = 2
    name: str
    version: str
    classes: list[SignClass] = Field(min_length=2, description="In the order of the outputs.")
    none_output: bool = Field(description='Whether one more output means "none of these".')
    preprocessing: Preprocessing
    thresholds: Thresholds = Thresholds()
    checksums: dict[str, str] = Field(description="SHA-256 of each network, by file name.")
    scores: dict[str, float] = {}


class ModelFolder:
    """All is read at once, so that the folder may then be replaced or deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = self._manifest()
        self._networks = {name: self._network(name) for name in self.manifest.checksums}
        files = {each.class_id: f"{PICTURES}/{each.class_id}.png" for each in self.manifest.classes}
        self.pictures = {
            class_id: self._bytes(name)
            for class_id, name in files.items()
            if (path / name).exists()
        }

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
