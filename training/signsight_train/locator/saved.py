"""A trained locator's files. Reading them does not wait for TensorFlow to load."""

from dataclasses import dataclass
from pathlib import Path

from signsight.model.folder import FP32_TWINS, LOCATOR, REFINER
from signsight.model.networks.locator import Locator
from signsight.runtime.session import Session
from signsight.runtime.shipped import SHIPPED, shipped_model

OPTIONAL_FILES = (FP32_TWINS[LOCATOR], REFINER, FP32_TWINS[REFINER])


@dataclass
class SavedLocator:
    folder: Path
    networks: dict[str, bytes]  # By file name.

    @classmethod
    def named(cls, name: str) -> "SavedLocator":
        """A shipped model's, or that in a folder which `fit` or `fit-locator` wrote."""
        folder = shipped_model(name) if name in SHIPPED else Path(name)
        names = [LOCATOR, *(each for each in OPTIONAL_FILES if (folder / each).exists())]
        saved = cls(folder, {name: (folder / name).read_bytes() for name in names})
        saved.opened()  # Fail now rather than after the training.
        return saved

    @property
    def stages(self) -> list[str]:
        """With no refiner, the first network also sees the patches."""
        return [each for each in (LOCATOR, REFINER) if each in self.networks]

    @property
    def refiner(self) -> dict[str, bytes]:
        """The files of the network that sees the patches, under a refiner's names."""
        last = self.stages[-1]
        return {REFINER: self.networks[last], FP32_TWINS[REFINER]: self.weights(last)}

    def weights(self, stage: str) -> bytes:
        """The most exact file of that network."""
        return self.networks.get(FP32_TWINS[stage], self.networks[stage])

    def opened(self) -> Locator:
        # Without kept buffers, small crops pin the locator's large ones in a growing heap.
        return Locator(*(Session(self.networks[each], keep_buffers=True) for each in self.stages))
