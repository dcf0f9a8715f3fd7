"""Train and export one of the locator's two networks, on batches that the caller supplies.

Training from scratch (`fit`) and fine-tuning on a user's boxes (`tuning`) both use this module.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import keras
import numpy as np
from scipy.special import logit

from signsight.model.folder import FP32_TWINS
from signsight.runtime.session import Session
from signsight_train.locator.export import export_locator, float_locator
from signsight_train.locator.network import Widths, build_locator, locator_loss
from signsight_train.networks.layers import build_for_fast_training
from signsight_train.networks.loop import Batch, Epoch, Phase, train
from signsight_train.networks.weights import Layer, restore, widened
from signsight_train.recipes.recipe import Optimization
from signsight_train.synthesis.rng import Rng

# Decoupled weight decay of the Adam optimizer, which regularizes the detector's kernels.
_WEIGHT_DECAY = 0.03


class LocatorTraining:
    """Trains and exports one stage of the sign detector: the proposal network or the refiner."""

    def __init__(
        self, stage: str, widths: Widths, batch: Callable[[Rng], Batch], start: list[Layer]
    ) -> None:
        """Build the network.

        Args:
            stage: The name of the network's ONNX file.
            widths: The number of channels at each resolution.
            batch: Makes one batch of images and targets from a random generator.
            start: Trained layers to start from, which may be narrower than `widths`. An empty list
                starts from random weights.
        """
        self._stage, self._batch, build = stage, batch, partial(build_locator, widths)
        self._typical = np.concatenate([batch(Rng(n))[0][:, :64, :64] for n in range(8)])
        keras.utils.set_random_seed(0)
        self._model, self._plain = build_for_fast_training(build), build()
        if start:
            restore(self._plain, widened(start, self._plain), self._typical)
            self._model.set_weights(self._plain.get_weights())

    def run(
        self,
        epochs: int,
        steps: int,
        rate: float,
        checkpoints: Path,
        prepare: Callable[[int], None] = lambda _: None,
        batch_reuse: int = 1,
    ) -> list[Epoch]:
        """Train for `epochs` of `steps` batches, and return each epoch's metrics.

        `rate` is the peak of a cosine learning-rate schedule. `prepare` is called before each
        epoch, with its number. A run resumes from any checkpoint in the folder `checkpoints`.
        Each augmented batch is used for `batch_reuse` steps.
        """

        def batch(epoch: int, step: int) -> Batch:
            return self._batch(Rng(f"{epoch}/{step}"))

        plan = Optimization(
            optimizer="muon",
            epochs=epochs,
            batch_reuse=batch_reuse,
            learning_rate=rate,
            schedule="cosine",
            weight_decay=_WEIGHT_DECAY,
        )
        phase = Phase(Path(self._stage).stem, steps, batch, locator_loss, prepare)
        return train(self._model, phase, plan, checkpoints)

    def network(self) -> Session:
        """Return the network with its current weights as an onnxruntime session, for inference.

        TensorFlow would be slower here, because it plans the computation anew for each image size.
        """
        self._plain.set_weights(self._model.get_weights())
        return Session(float_locator(self._plain), keep_buffers=True)

    def export(self, threshold: float = 0.5) -> dict[str, bytes]:
        """Return the network's int8 and floating-point ONNX files, by file name.

        The objectness bias is shifted, so that what scored `threshold` before now scores 0.5.
        """
        self._plain.set_weights(self._model.get_weights())
        bias = self._plain.layers[-1].bias
        bias.assign_sub(np.eye(bias.shape[0])[0] * logit(threshold))
        small, floats = export_locator(self._plain, self._typical)
        return {self._stage: small, FP32_TWINS[self._stage]: floats}
