"""The classifier that a recipe describes: convolution stages, then dense layers."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from sklearn.decomposition import PCA

from signsight.primitives.arrays import Floats
from signsight_train.classifier.labels import NO_RIVAL
from signsight_train.errors import TrainingError
from signsight_train.networks.layers import conv_block
from signsight_train.recipes.recipe import Network, Recipe, Training

_POOLING = {"max": layers.MaxPooling2D, "average": layers.AveragePooling2D}


def build_classifier(recipe: Recipe, outputs: int, components: int = 0) -> keras.Model:
    """Gives logits. With `components`, a fixed layer first projects the input onto that many."""
    network = recipe.network.as_built()
    inputs = keras.Input(recipe.input.shape)
    x = layers.Flatten()(_convolve(inputs, network))
    if components:
        x = layers.Dense(components, trainable=False, name="pca")(x)
    for index, units in enumerate(network.dense):
        x = layers.Dense(units, "relu", kernel_initializer=network.initializer)(x)
        if network.dropout:
            seed = recipe.training.seed + index
            x = layers.Dropout(network.dropout, seed=seed)(x)
    return keras.Model(inputs, layers.Dense(outputs, dtype="float32", name="logits")(x))


def principal_components(inputs: Floats, variance: float) -> list[Floats]:
    """Kernel and bias of the layer "pca"."""
    pca = PCA(variance, svd_solver="covariance_eigh").fit(inputs.reshape(len(inputs), -1))
    return [pca.components_.T.astype(np.float32), (-pca.mean_ @ pca.components_.T).astype("f")]


def classifier_loss(
    training: Training, allowed: tf.Tensor, logits: tf.Tensor, sharpness: Any = 1.0
) -> tf.Tensor:
    """`allowed` is 1 for each output that a picture's label permits, and most permit one.

    Among several, the network's own opinion divides the target. A sharpness above 1 makes it
    settle on one of them. An output that is NO_RIVAL is left out of the softmax.
    """
    wanted = ops.stop_gradient(ops.softmax(ops.where(allowed > 0, logits * sharpness, -1e9)))
    if training.loss == "hinge":
        return ops.mean(keras.losses.categorical_hinge(wanted, ops.softmax(logits)))
    counts = ops.cast(allowed != NO_RIVAL, "float32")
    evenly = counts / ops.sum(counts, axis=1, keepdims=True)
    wanted += training.label_smoothing * (evenly - wanted)
    return -ops.mean(ops.sum(wanted * ops.log_softmax(logits - 1e4 * (1 - counts)), axis=1))


def _convolve(x: Any, network: Network) -> Any:
    if network.pca and network.stages:
        raise TrainingError("network.pca flattens the picture, so network.stages must be empty.")
    kernel, stride = network.first_kernel or network.kernel, network.first_stride
    for stage in network.stages:
        for filters in stage:
            _check_room(x, kernel if network.padding == "valid" else 1)
            x = conv_block(x, filters, kernel, stride, network.padding, network.batch_norm)
            kernel, stride = network.kernel, 1
        if network.pooling != "none":
            _check_room(x, 2)
            x = _POOLING[network.pooling](2)(x)
    return x


def _check_room(x: Any, side: int) -> None:
    if x.shape[1] < side:
        raise TrainingError(
            "network.stages shrinks the picture to nothing. "
            'Use fewer stages, a smaller kernel, padding = "same" or a larger input.size.'
        )
