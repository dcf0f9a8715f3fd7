"""Read a model folder: ONNX networks, class pictures, and a manifest that says how to use them.

Each network is verified against its checksum in the manifest.
"""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from signsight.catalogue import GERMANY, SignClass, systems_of
from signsight.errors import ModelError
from signsight.model.migrations import FIRST_FORMAT_WITH_COMPUTED_VERSION
from signsight.model.networks.preprocess import Preprocessing
from signsight.model.presets import Preset, presets
from signsight.model.thresholds import Thresholds
from signsight.runtime.shipped import SHIPPED, shipped_model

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
    """A model's files. They are all read at once, so the folder may then be replaced or deleted.

    With `on_demand`, each file is read when it is needed instead, which saves their memory. That
    suits the shipped models, which stay in place like the rest of the package.

    Attributes:
        output_count: The number of the classifier's outputs, not counting "none of these". For a
            preset, it is more than the manifest's classes, which are the first of these outputs.
    """

    def __init__(self, path: Path, on_demand: bool = False) -> None:
        self.path, self.on_demand = path, on_demand
        self.manifest = self._manifest()
        self.output_count = len(self.manifest.classes)
        files = (file.relative_to(path).as_posix() for file in (path / PICTURES).rglob("*.png"))
        self._names = {*self.manifest.checksums, *files}
        self._contents = {} if on_demand else self._all_contents()

    def __getstate__(self) -> dict[str, Any]:
        """Give pickle all files' contents, so that another process needs no folder."""
        return vars(self) | {"_contents": self._contents or self._all_contents()}

    def with_preset(self, preset: Preset) -> Self:
        """Return a view of the same files with the preset's name and classes, and a new version."""
        classes = preset.classes_from(self.manifest.classes)
        version = checksum(f"{self.manifest.version} {preset}".encode())[:_VERSION_LENGTH]
        facts = {"name": preset.name, "version": version, "classes": classes}
        view = object.__new__(type(self))
        vars(view).update(vars(self), manifest=self.manifest.model_copy(update=facts))
        return view

    def picture(self, class_id: int, country: str | None = None) -> bytes | None:
        """Return a class's PNG file in the country's design, or its sign system's, or else plain.

        The plain pictures show Germany's designs, so no sign system comes before them there.
        """
        systems = systems_of(country) if country and country != GERMANY else ()
        folders = [*(f"{PICTURES}/{design}" for design in (country, *systems)), PICTURES]
        files = (f"{folder}/{class_id}.png" for folder in folders)
        return next((self._content(name) for name in files if name in self._names), None)

    def has_picture(self, class_id: int) -> bool:
        """Tell whether a class has a plain picture, and so one for every country."""
        return f"{PICTURES}/{class_id}.png" in self._names

    def has(self, network: str) -> bool:
        """Tell whether the folder holds the network with this file name."""
        return network in self._names

    def read(self, network: str) -> bytes:
        """Return the ONNX network with this file name, or raise a ModelError if there is none."""
        if not self.has(network):
            raise ModelError(f"{self.path / MANIFEST} is damaged: it does not list {network}.")
        return self._content(network)

    def fp32_twin(self, network: str) -> bytes | None:
        """Return the float32 version of an int8 network, if the folder holds it."""
        return self._content(twin) if self.has(twin := FP32_TWINS[network]) else None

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

    def _all_contents(self) -> dict[str, bytes]:
        return {name: self._verified(name) for name in sorted(self._names)}

    def _content(self, name: str) -> bytes:
        return self._contents[name] if self._contents else self._verified(name)

    def _verified(self, name: str) -> bytes:
        """Read a file, and check it against the manifest's checksum if it has one."""
        content, expected = self._bytes(name), self.manifest.checksums.get(name)
        if expected is not None and checksum(content) != expected:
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


def find_model(model: str | os.PathLike[str]) -> tuple[Path, Preset | None]:
    """Return the folder that holds a model's files, and its preset if it is one.

    Args:
        model: The name of a shipped model or preset, or the path of a folder.

    Raises:
        ModelError: If there is no such model.
    """
    if preset := presets().get(model) if isinstance(model, str) else None:
        model = preset.model
    folder = shipped_model(str(model)) if model in SHIPPED else Path(model).expanduser()
    if not folder.is_dir():
        raise ModelError(
            f"There is no model {folder}. Name a shipped one ({', '.join(SHIPPED)}), "
            "or a folder that `signsight-train fit` wrote."
        )
    return folder, preset


def open_model(model: str | os.PathLike[str]) -> ModelFolder:
    """Read the files of a shipped model, a preset or a folder, without starting its networks.

    Raises:
        ModelError: If the model is missing or damaged.
    """
    path, preset = find_model(model)
    folder = ModelFolder(path)
    return folder.with_preset(preset) if preset else folder


def checksum(content: bytes) -> str:
    """Return the SHA-256 hash as hexadecimal digits."""
    return hashlib.sha256(content).hexdigest()
