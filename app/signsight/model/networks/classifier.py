"""The network that tells which sign a crop shows."""

from collections.abc import Sequence

import numpy as np

from signsight.errors import ModelError
from signsight.model.folder import Manifest
from signsight.primitives.arrays import Floats, Pixels
from signsight.runtime.session import Session, run_in_batches


class Classifier:
    """The classification network, with the preprocessing that it was trained with."""

    def __init__(self, session: Session, manifest: Manifest) -> None:
        self._session = session
        self.preprocessing = manifest.preprocessing
        self._check(len(manifest.classes) + manifest.none_output)

    def logits(self, views: Sequence[Pixels] | Pixels) -> Floats:
        """Return a row of logits for each crop that `Preprocessing.view` has prepared."""
        return run_in_batches(self._session, self.preprocessing.batch(views))

    def _check(self, outputs: int) -> None:
        """Raise a ModelError unless the network has the manifest's input shape and outputs."""
        shape = self.preprocessing.shape
        fits = self._session.input_shape[1:] == shape
        if not fits or self.logits([np.zeros(shape, np.uint8)]).shape != (1, outputs):
            raise ModelError(
                "classifier.onnx does not fit the classes and preprocessing in model.json. "
                "Use the two files that were written together."
            )
