"""The architecture and the loss of the locator's networks.

A fully convolutional encoder reduces the image to 1/16 of its side. That feature map is upsampled
and added to the one at 1/8, as in a feature pyramid. Each cell of 8x8 pixels then predicts five
numbers: an objectness logit, the x and y offset to a sign's centre, and the log width and height.
The refiner predicts a sixth: the logit that this sign is only printed on a direction board.
"""

from typing import NamedTuple

import keras
import tensorflow as tf
from keras import layers, ops

from signsight.model.folder import LOCATOR, REFINER
from signsight_train.networks.layers import conv_block
from signsight_train.networks.weights import Layer

# The 8-bit pixel level that the detector's input normalization maps to 0. It is also the zero point
# of the quantized network's input.
INPUT_ZERO_POINT = 128
# Factor by which the detector's input normalization scales 8-bit pixel levels, after subtracting
# 128, to the range -2 to 2.
INPUT_SCALE = 1 / 64

# Kernel size and stride, in pixels, of the first convolution in the detector's light architecture,
# which saves time by skipping the half-resolution stage.
_LIGHT_STEM_STRIDE = 4
# Initial bias of the detector's outputs for each grid cell: an objectness logit of -3 (5%), since
# few cells hold a sign; no x or y offset; a log width and height of 1.3, which is 3.7 cells; and a
# logit of -3 for "printed on a board", which is rare too.
_INITIAL_HEAD_BIAS = (-3, 0, 0, 1.3, 1.3, -3)
# A sign whose mean side is below this many grid cells (of 8 pixels) has its box-regression loss
# scaled down in the detector's training. The second stage corrects such small proposals, so a rough
# box is enough.
_FULL_BOX_LOSS_SIDE = 2
# In the detector's loss, a sign's positive grid cells are weighted by this number divided by the
# sign's mean side, in cells of 8 pixels. A large sign has more positive cells, and would otherwise
# outweigh a small one.
_UNIT_WEIGHT_SIDE = 4.5
# Cap on the weight of a positive grid cell in the detector's loss. Smaller signs get higher
# weights, and the cap keeps the tiniest from dominating.
_MAX_CELL_WEIGHT = 2.5
# The detector's loss is divided by the batch's count of positive grid cells plus this number, so
# that a batch with few signs does not get a huge gradient.
_POSITIVE_COUNT_SMOOTHING = 10


class Widths(NamedTuple):
    """The number of channels at 1/2, 1/4, 1/8 and 1/16 of the input's side, and in the head."""

    half: int  # With 0 this stage is left out, and the first convolution has a stride of 4.
    quarter: int
    eighth: int
    sixteenth: int
    head: int
    outputs: int = 5  # The numbers that each cell predicts.

    @classmethod
    def of(cls, trained: list[Layer]) -> "Widths":
        """Read the widths from a trained locator network's (kernel, bias) pairs."""
        channels = [len(bias) for _, bias in trained]
        half = 0 if len(trained[0][0]) == _LIGHT_STEM_STRIDE else channels[0]
        *_, quarter, _, eighth, _, _, sixteenth, _, head, outputs = channels
        return cls(half, quarter, eighth, sixteenth, head, outputs)


# Default channel counts of the detector's proposal network and refiner, at 1/2, 1/4, 1/8 and 1/16
# of the input's side and in the head. The refiner sees only small patches, so it can afford to be
# wider.
WIDTHS = {LOCATOR: Widths(16, 32, 64, 96, 48), REFINER: Widths(32, 48, 96, 160, 96, 6)}
# Channel counts of the detector's light proposal network, at 1/2 (0: no such stage), 1/4, 1/8 and
# 1/16 of the input's side and in the head. It takes half the time of the default one, but misses
# small signs if it must also detect boards and supplementary plates.
LIGHT = Widths(0, 32, 48, 80, 48)


def build_locator(widths: Widths) -> keras.Model:
    """Build an untrained detector that maps RGB images to (height / 8, width / 8) cells."""
    # The input is RGB from 0 to 255, and its sides must be multiples of 16.
    pixels = keras.Input((None, None, 3))
    x = layers.Rescaling(INPUT_SCALE, -INPUT_ZERO_POINT * INPUT_SCALE)(pixels)
    if widths.half:
        x = _downsampled(_downsampled(x, widths.half, depth=1), widths.quarter, depth=2)
    else:
        x = conv_block(x, widths.quarter, kernel=_LIGHT_STEM_STRIDE, stride=_LIGHT_STEM_STRIDE)
    eighth = _downsampled(x, widths.eighth, depth=2)
    x = _downsampled(eighth, widths.sixteenth, depth=3)
    context = layers.UpSampling2D()(conv_block(x, widths.eighth, kernel=1))
    x = conv_block(layers.Add()([eighth, context]), widths.head)
    prior = keras.initializers.Constant(list(_INITIAL_HEAD_BIAS[: widths.outputs]))
    cells = layers.Conv2D(
        widths.outputs, 1, kernel_initializer="zeros", bias_initializer=prior, dtype="float32"
    )
    return keras.Model(pixels, cells(x), name="locator")


def _downsampled(x: keras.KerasTensor, width: int, depth: int) -> keras.KerasTensor:
    """Apply `depth` convolution blocks of `width` channels. The first halves the resolution."""
    for layer in range(depth):
        x = conv_block(x, width, stride=1 if layer else 2)
    return x


def locator_loss(targets: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    """Compute the detection loss: a focal loss on objectness, plus an L1 loss on the boxes.

    Both arguments have the shape (batch, rows, columns, outputs). Cells whose objectness target is
    negative are ignored. Box errors are measured relative to the box's size. A network that
    predicts "printed on a board" also gets a cross-entropy loss on that, in the signs' cells.
    """
    is_sign, is_scored = (
        ops.cast(test, "float32") for test in (targets[..., 0] > 0, targets[..., 0] >= 0)
    )
    miss = ops.abs(is_sign - ops.sigmoid(cells[..., 0]))
    objectness_loss = (
        miss * ops.binary_crossentropy(is_sign, cells[..., 0], from_logits=True) * is_scored
    )
    sides = ops.exp(targets[..., 3:5])
    error = ops.abs(cells[..., 1:5] - targets[..., 1:5])
    box_loss = ops.sum(2 * error[..., :2] / sides + error[..., 2:], axis=-1)
    # A tiny sign needs only a rough box, which the detector's second stage corrects, so its box
    # error counts for less.
    box_loss *= ops.minimum(ops.mean(sides, axis=-1) / _FULL_BOX_LOSS_SIDE, 1.0) ** 2
    on_board = targets[..., 5 : cells.shape[-1]], cells[..., 5:]
    board_loss = ops.sum(ops.binary_crossentropy(*on_board, from_logits=True), axis=-1)
    # A large sign covers more cells, and must not outweigh a small one.
    sign_weight = ops.minimum(_UNIT_WEIGHT_SIDE / ops.mean(sides, axis=-1), _MAX_CELL_WEIGHT)
    weight = ops.where(is_sign > 0, sign_weight, 1.0)
    total = ops.sum(weight * (objectness_loss + (box_loss + board_loss) * is_sign))
    return total / (ops.sum(is_sign) + _POSITIVE_COUNT_SMOOTHING)
