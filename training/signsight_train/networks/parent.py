"""The parent model: a trained model that a run fine-tunes or extends with more classes.

The run takes the parent's classifier weights, class pictures and settings from its model folder.
"""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from PIL import Image

from signsight import Model, load
from signsight.catalogue import countries, systems
from signsight.model.folder import CLASSIFIER, ModelFolder
from signsight.primitives.arrays import Pixels
from signsight_train.recipes.recipe import Network
from signsight_train.report.findings import training_record
from signsight_train.synthesis.sprites import Sprite


@dataclass
class ParentModel:
    """A trained model, from which a training run starts."""

    model: Model
    # Whether the new model keeps the parent's classes, or reuses only its weights.
    keeps_classes: bool

    @classmethod
    def named(cls, name: str, keeps_classes: bool) -> "ParentModel":
        """Open the parent model, given a shipped model's name or the path of a model folder."""
        return cls(load(name, "cpu"), keeps_classes)

    @property
    def folder(self) -> ModelFolder:
        """The parent's files."""
        return self.model.folder

    @property
    def class_count(self) -> int:
        """The number of classes that the new model inherits from the parent."""
        return len(self.folder.manifest.classes) if self.keeps_classes else 0

    @property
    def classifier(self) -> bytes:
        """The parent's classifier as ONNX, in its floating-point version if there is one.

        For a preset, it has only the outputs of the preset's classes, and "none of these".
        """
        network = self.folder.fp32_twin(CLASSIFIER) or self.folder.read(CLASSIFIER)
        beyond_preset = range(len(self.folder.manifest.classes), self.folder.output_count)
        return _without_outputs(network, beyond_preset) if beyond_preset else network

    def class_pictures(self) -> dict[int, Pixels]:
        """Return the parent's picture of each inherited class that has one, by label.

        A drawing is RGBA, and an averaged photo is RGB.
        """
        files = {label: self.folder.picture(label) for label in range(self.class_count)}
        return {label: _unpadded(png) for label, png in files.items() if png}

    def designs(self) -> list[tuple[int, Pixels]]:
        """Return every country's and sign system's own drawing of each class, with its label."""
        files = {
            (label, self.folder.picture(label, design))
            for label in range(self.class_count)
            for design in (*countries(), *systems())
        }
        found = sorted((label, png) for label, png in files if png)
        drawings = ((label, _unpadded(png)) for label, png in found)
        return [(label, Sprite.of(rgba).rgba) for label, rgba in drawings if rgba.shape[2] == 4]

    def settings(self) -> dict[str, dict[str, Any]]:
        """Return the recipe sections that must match the parent's weights, by section name."""
        manifest = self.folder.manifest
        settings = {
            "input": manifest.preprocessing.model_dump(),
            "thresholds": manifest.thresholds.model_dump(),
        }
        if record := training_record(self.folder.path):
            network = Network.model_validate(record["recipe"]["network"])
            settings["network"] = network.as_built().model_dump()
        return settings


def _without_outputs(network: bytes, outputs: range) -> bytes:
    """Delete some outputs from the last layer of a floating-point ONNX classifier."""
    model = onnx.load_from_string(network)
    width = model.graph.output[0].type.tensor_type.shape.dim[-1]
    for weights in model.graph.initializer:
        # Only the last layer's kernel and bias are as wide as the output.
        if weights.dims[-1:] == [width.dim_value]:
            kept = np.delete(numpy_helper.to_array(weights), outputs, axis=-1)
            weights.CopyFrom(numpy_helper.from_array(kept, weights.name))
    width.dim_value -= len(outputs)
    del model.graph.value_info[:]
    content: bytes = model.SerializeToString()
    return content


def _unpadded(png: bytes) -> Pixels:
    """Decode a class's picture, and crop away any transparent margin."""
    picture = Image.open(io.BytesIO(png))
    decoded = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    return np.asarray(decoded.crop(decoded.getbbox()))
