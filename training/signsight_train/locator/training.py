"""One of the locator's networks in training, whatever it learns from."""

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
from signsight_train.networks.layers import fast_twin
from signsight_train.networks.loop import Batch, Epoch, Phase, train
from signsight_train.networks.weights import Layer, restore, widened
from signsight_train.recipes.recipe import Optimization
from signsight_train.synthesis.rng import Rng

_WEIGHT_DECAY = 0.03


class LocatorTraining:
    def __init__(
        self, stage: str, widths: Widths, batch: Callable[[Rng], Batch], start: list[Layer]
    ) -> None:
        """`stage` is the name of its file. It goes on from `start`, which may be narrower."""
        self._stage, self._batch, build = stage, batch, partial(build_locator, widths)
        self._typical = np.concatenate([batch(Rng(n))[0][:, :64, :64] for n in range(8)])
        keras.utils.set_random_seed(0)
        self._model, self._plain = fast_twin(build), build()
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
    ) -> list[Epoch]:
        def batch(epoch: int, step: int) -> Batch:
            return self._batch(Rng(f"{epoch}/{step}"))

        plan = Optimization(
            epochs=epochs, learning_rate=rate, schedule="cosine", weight_decay=_WEIGHT_DECAY
        )
        phase = Phase(Path(self._stage).stem, steps, batch, locator_loss, prepare)
        return train(self._model, phase, plan, checkpoints)

    def network(self) -> Session:
        """As it is now. TensorFlow would plan anew for each size of picture."""
        self._plain.set_weights(self._model.get_weights())
        return Session(float_locator(self._plain), keep_buffers=True)

    def export(self, threshold: float = 0.5) -> dict[str, bytes]:
        """By file name, and shifted so that the score `threshold` becomes 0.5."""
        self._plain.set_weights(self._model.get_weights())
        self._plain.layers[-1].bias.assign_sub([logit(threshold), 0, 0, 0, 0])
        small, floats = export_locator(self._plain, self._typical)
        return {self._stage: small, FP32_TWINS[self._stage]: floats}
