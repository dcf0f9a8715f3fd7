"""Read a trained locator's ONNX files from a folder.

This module does not import TensorFlow, so a command can check its arguments before that slow
import.
"""

from dataclasses import dataclass
from pathlib import Path

from signsight.model.folder import FP32_TWINS, LOCATOR, REFINER, find_model
from signsight.model.networks.locator import Locator
from signsight.runtime.session import Session

# The files that a locator may have besides its proposal network: the refiner, and the unquantized
# version of each network.
OPTIONAL_FILES = (FP32_TWINS[LOCATOR], REFINER, FP32_TWINS[REFINER])


@dataclass
class SavedLocator:
    """The ONNX files of a trained sign detector, held in memory."""

    folder: Path
    networks: dict[str, bytes]  # Each ONNX file's content, by file name.

    @classmethod
    def named(cls, name: str) -> "SavedLocator":
        """Load the locator of a shipped model, or of a folder that `fit` or `fit-locator` wrote."""
        folder = find_model(name)[0]
        names = [LOCATOR, *(each for each in OPTIONAL_FILES if (folder / each).exists())]
        saved = cls(folder, {name: (folder / name).read_bytes() for name in names})
        saved.opened()  # A damaged file should fail now, and not after the training.
        return saved

    @property
    def stages(self) -> list[str]:
        """The file names of the proposal network and, if there is one, of the refiner."""
        return [each for each in (LOCATOR, REFINER) if each in self.networks]

    @property
    def refiner(self) -> dict[str, bytes]:
        """The refiner's quantized and unquantized files, by file name.

        A locator without a refiner refines with its proposal network. That network's files are then
        returned under the refiner's names.
        """
        last = self.stages[-1]
        return {REFINER: self.networks[last], FP32_TWINS[REFINER]: self.weights(last)}

    def weights(self, stage: str) -> bytes:
        """Return the ONNX file of the network named `stage`, unquantized if that is available."""
        return self.networks.get(FP32_TWINS[stage], self.networks[stage])

    def opened(self) -> Locator:
        """Load the networks into onnxruntime, and return a detector that is ready to run."""
        # Reuse the sessions' buffers. Otherwise small, long-lived crops get allocated between the
        # locator's large temporary buffers, and the fragmented heap keeps growing.
        return Locator(*(Session(self.networks[each], keep_buffers=True) for each in self.stages))
