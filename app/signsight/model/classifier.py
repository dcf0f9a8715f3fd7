"""Tell which sign a crop shows."""

from collections.abc import Sequence

import numpy as np

from signsight.arrays import Floats, Pixels
from signsight.errors import ModelError
from signsight.model.folder import Manifest
from signsight.model.session import Session
from signsight.model.shapes import BATCH, in_full_batches


class Classifier:
    def __init__(self, session: Session, manifest: Manifest) -> None:
        self._session = session
        self._network = in_full_batches(session) if session.provider == "cuda" else session
        self.preprocessing = manifest.preprocessing
        self._class_count = len(manifest.classes)
        self._check(manifest)

    def logits(self, views: Sequence[Pixels] | Pixels) -> Floats:
        batches = (views[start : start + BATCH] for start in range(0, len(views), BATCH))
        return np.concatenate([self._network(self.preprocessing.batch(each)) for each in batches])

    def probabilities(self, views: Sequence[Pixels] | Pixels) -> Floats:
        """One column per class. "None of these" takes its share, and is left out."""
        return softmax(self.logits(views))[:, : self._class_count]

    def _check(self, manifest: Manifest) -> None:
        shape, outputs = self.preprocessing.shape, self._class_count + manifest.none_output
        fits = self._session.input_shape[1:] == shape
        if not fits or self.logits([np.zeros(shape, np.uint8)]).shape != (1, outputs):
            raise ModelError(
                "classifier.onnx does not fit the classes and preprocessing in model.json. "
                "Use the two files that were written together."
            )


def softmax(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
