"""A trained model that a run starts from."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from signsight import load
from signsight.model.folder import CLASSIFIER, ModelFolder
from signsight.primitives.arrays import Pixels
from signsight_train.recipes.recipe import Network
from signsight_train.report.findings import training_record


@dataclass
class ParentModel:
    folder: ModelFolder
    keeps_classes: bool  # If not, only its weights are of use.

    @classmethod
    def named(cls, name: str, keeps_classes: bool) -> "ParentModel":
        return cls(load(name, "cpu").folder, keeps_classes)

    @property
    def class_count(self) -> int:
        """How many classes of the new model are this one's."""
        return len(self.folder.manifest.classes) if self.keeps_classes else 0

    @property
    def classifier(self) -> bytes:
        return self.folder.fp32_twin(CLASSIFIER) or self.folder.read(CLASSIFIER)

    def class_pictures(self) -> dict[int, Pixels]:
        """All that the folder tells about how its classes look. A drawing has an alpha channel."""
        files = {label: self.folder.picture(label) for label in range(self.class_count)}
        return {n: np.asarray(Image.open(io.BytesIO(png))) for n, png in files.items() if png}

    def settings(self) -> dict[str, dict[str, Any]]:
        """The sections of a recipe that its weights depend on."""
        manifest = self.folder.manifest
        settings = {
            "input": manifest.preprocessing.model_dump(),
            "thresholds": manifest.thresholds.model_dump(),
        }
        if record := training_record(self.folder.path):
            network = Network.model_validate(record["recipe"]["network"])
            settings["network"] = network.as_built().model_dump()
        return settings
