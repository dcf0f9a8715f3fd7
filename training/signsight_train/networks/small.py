"""Train and export the small networks that all models share, such as the plate finder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import keras

from signsight_train.console import say
from signsight_train.networks.export import to_onnx
from signsight_train.networks.layers import build_for_fast_training, conv_block
from signsight_train.networks.loop import Phase, train
from signsight_train.recipes.recipe import Optimization

# Adam's peak learning rate for a small network. It decays along a cosine.
_LEARNING_RATE = 0.003
# Adam's decoupled weight decay for a small network, against overfitting its few examples.
_WEIGHT_DECAY = 0.02
# The number of units in a small network's dense layer, between its convolutions and its outputs.
_HIDDEN_UNITS = 64


class SmallNetwork(NamedTuple):
    """The design of a plain convolutional network for square RGB images."""

    side: int  # The input's side, in pixels.
    convolutions: Sequence[tuple[int, int]]  # The filters and the stride of each 3x3 convolution.
    outputs: int

    def build(self) -> keras.Model:
        """Build the network with random weights. It outputs logits."""
        x = inputs = keras.Input((self.side, self.side, 3))
        for filters, stride in self.convolutions:
            x = conv_block(x, filters, stride=stride)
        x = keras.layers.Dense(_HIDDEN_UNITS, activation="relu")(keras.layers.Flatten()(x))
        return keras.Model(inputs, keras.layers.Dense(self.outputs, dtype="float32")(x))


def fit_small(build: Callable[[], keras.Model], phase: Phase, epochs: int, file: Path) -> None:
    """Train a network from random weights, and write it to the ONNX `file`.

    A checkpoint beside that file lets an interrupted run resume.
    """
    keras.utils.set_random_seed(0)
    model = build_for_fast_training(build)
    plan = Optimization(
        epochs=epochs, learning_rate=_LEARNING_RATE, schedule="cosine", weight_decay=_WEIGHT_DECAY
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    train(model, phase, plan, file.parent)
    exported = build()
    exported.set_weights(model.get_weights())
    file.write_bytes(to_onnx(exported, phase.batch(0, 0)[0]))
    say(f"Wrote {file}.")
