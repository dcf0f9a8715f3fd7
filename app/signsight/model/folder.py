"""A model folder: networks, and a manifest that says how to use them."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from signsight.errors import ModelError
from signsight.model.preprocess import Preprocessing

MANIFEST, CARD = "model.json", "MODEL_CARD.md"
CLASSIFIER, LOCATOR, EXPLAINER = "classifier.onnx", "locator.onnx", "explain.onnx"


class SignClass(BaseModel):
    class_id: int
    name: str
    name_de: str | None = None
    stvo_code: str | None = Field(default=None, description="Its number in the German road code.")
    category: str | None = None
    speed_kmh: int | None = Field(default=None, description="The speed that the sign shows.")
    keywords: list[str] | None = Field(default=None, description="Everyday words, for a search.")


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    name: str
    version: str
    classes: list[SignClass] = Field(min_length=2, description="In the order of the outputs.")
    none_output: bool = Field(description='Whether one more output means "none of these".')
    preprocessing: Preprocessing
    checksums: dict[str, str] = Field(description="SHA-256 of each network, by file name.")
    scores: dict[str, float] = {}


class ModelFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest = Manifest.model_validate_json(self._bytes(MANIFEST))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"])) or "its text"
            raise ModelError(
                f"{path / MANIFEST} is damaged or from a newer SignSight ({key}: {first['msg']})."
            ) from error

    def has(self, network: str) -> bool:
        return network in self.manifest.checksums

    def read(self, network: str) -> bytes:
        content = self._bytes(network)
        if checksum(content) != self.manifest.checksums.get(network):
            raise ModelError(
                f"{self.path / network} is damaged: it does not match its checksum in {MANIFEST}. "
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
