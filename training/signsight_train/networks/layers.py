"""Keras building blocks that the classifier and the locator share, tuned for CPU training.

A network is trained as a faster copy, with fused batch normalization and, where the CPU supports
it, bfloat16. Its weights are then copied to an ordinary float32 network for export.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from keras import layers


class _FusedBatchNorm(layers.BatchNormalization):  # type: ignore[misc]
    """Batch normalization by oneDNN's fused kernel, which makes training 1.5 times faster."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        """Normalize a batch. In training, also update the moving mean and variance."""
        if not training:
            return super().call(inputs, training=False)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma.value, self.beta.value, epsilon=self.epsilon
        )
        for moving, seen in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving.value * self.momentum + seen * (1 - self.momentum))
        return outputs


def conv_block(
    x: Any,
    filters: int,
    kernel: int = 3,
    stride: int = 1,
    padding: str = "same",
    batch_norm: bool = True,
) -> Any:
    """Apply a convolution, optional batch normalization and a ReLU to the Keras tensor `x`."""
    x = layers.Conv2D(filters, kernel, stride, padding, use_bias=not batch_norm)(x)
    if batch_norm:
        x = layers.BatchNormalization(momentum=0.95)(x)
    return layers.ReLU()(x)


def build_for_fast_training(build: Callable[[], keras.Model]) -> keras.Model:
    """Build the model with fused batch normalization, and in bfloat16 if the CPU supports it.

    The result's weights can be copied to a plain `build()`, which is the model that gets exported.
    """

    def faster(layer: layers.Layer) -> layers.Layer:
        if isinstance(layer, layers.BatchNormalization):
            return _FusedBatchNorm.from_config(layer.get_config())
        return layer

    keras.config.set_dtype_policy("mixed_bfloat16" if fast_dtype() == tf.bfloat16 else "float32")
    try:
        return keras.models.clone_model(build(), clone_function=faster)
    finally:
        keras.config.set_dtype_policy("float32")


def fast_dtype() -> tf.DType:
    """Return bfloat16 if the CPU has instructions for it. Emulated, it is slower than float32."""
    cpu = Path("/proc/cpuinfo")
    return tf.bfloat16 if cpu.exists() and "avx512_bf16" in cpu.read_text() else tf.float32
