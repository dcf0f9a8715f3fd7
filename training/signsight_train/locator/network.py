"""A locator network: a fully convolutional encoder, one step back up, and five numbers per cell."""

from typing import NamedTuple

import keras
import tensorflow as tf
from keras import layers, ops

from signsight.model.folder import LOCATOR, REFINER
from signsight_train.networks.layers import conv_block
from signsight_train.networks.weights import Layer

MIDDLE_LEVEL, LEVEL_STEP = 128, 1 / 64  # The first layer sees (level - middle) * step.

_TILE = 4


class Widths(NamedTuple):
    """Channels, by the share of the picture's side that their layers keep."""

    half: int  # With 0 that step is left out, and the first layer reads tiles of 4x4 pixels.
    quarter: int
    eighth: int
    sixteenth: int
    head: int

    @classmethod
    def of(cls, trained: list[Layer]) -> "Widths":
        channels = [len(bias) for _, bias in trained]
        half = 0 if len(trained[0][0]) == _TILE else channels[0]
        *_, quarter, _, eighth, _, _, sixteenth, _, head, _ = channels
        return cls(half, quarter, eighth, sixteenth, head)


WIDTHS = {LOCATOR: Widths(16, 32, 64, 96, 48), REFINER: Widths(32, 48, 96, 160, 96)}
# A first network in half the time. If it must also find boards and plates, it misses small signs.
LIGHT = Widths(0, 32, 48, 80, 48)


def build_locator(widths: Widths) -> keras.Model:
    pixels = keras.Input((None, None, 3))  # RGB from 0 to 255; sides are multiples of 16
    x = layers.Rescaling(LEVEL_STEP, -MIDDLE_LEVEL * LEVEL_STEP)(pixels)
    if widths.half:
        x = _halved(_halved(x, widths.half, depth=1), widths.quarter, depth=2)
    else:
        x = conv_block(x, widths.quarter, kernel=_TILE, stride=_TILE)
    eighth = _halved(x, widths.eighth, depth=2)
    x = _halved(eighth, widths.sixteenth, depth=3)
    context = layers.UpSampling2D()(conv_block(x, widths.eighth, kernel=1))
    x = conv_block(layers.Add()([eighth, context]), widths.head)
    prior = keras.initializers.Constant([-3, 0, 0, 1.3, 1.3])  # Few cells hold a sign.
    cells = layers.Conv2D(5, 1, kernel_initializer="zeros", bias_initializer=prior, dtype="float32")
    return keras.Model(pixels, cells(x), name="locator")


def _halved(x: keras.KerasTensor, width: int, depth: int) -> keras.KerasTensor:
    for layer in range(depth):
        x = conv_block(x, width, stride=1 if layer else 2)
    return x


def locator_loss(wanted: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    """Focal loss on "a sign is here", and the box's error relative to its size."""
    is_sign, counts = (
        ops.cast(test, "float32") for test in (wanted[..., 0] > 0, wanted[..., 0] >= 0)
    )
    miss = ops.abs(is_sign - ops.sigmoid(cells[..., 0]))
    presence = miss * ops.binary_crossentropy(is_sign, cells[..., 0], from_logits=True) * counts
    sides = ops.exp(wanted[..., 3:])
    error = ops.abs(cells[..., 1:] - wanted[..., 1:])
    box = ops.sum(2 * error[..., :2] / sides + error[..., 2:], axis=-1)
    # A sign of under two cells is only proposed, so a rough box will do.
    box *= ops.minimum(ops.mean(sides, axis=-1) / 2, 1.0) ** 2
    # A large sign covers more cells, and must not outweigh a small one.
    weight = ops.where(is_sign > 0, ops.minimum(4.5 / ops.mean(sides, axis=-1), 2.5), 1.0)
    return ops.sum(weight * (presence + box * is_sign)) / (ops.sum(is_sign) + 10)
