"""Build the classifier that a recipe describes, and define its loss.

The network has convolution stages followed by dense layers. The loss accepts partial labels, which
say only that a picture shows one of several classes.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from sklearn.decomposition import PCA

from signsight.primitives.arrays import Floats
from signsight_train.classifier.labels import IGNORED_OUTPUT
from signsight_train.errors import TrainingError
from signsight_train.networks.layers import conv_block
from signsight_train.recipes.recipe import Network, Recipe, Training

# The Keras layer for each value of a recipe's `network.pooling`.
_POOLING_LAYERS = {"max": layers.MaxPooling2D, "average": layers.AveragePooling2D}


def build_classifier(recipe: Recipe, outputs: int, components: int = 0) -> keras.Model:
    """Build an untrained Keras classifier that returns `outputs` logits.

    If `components` is not 0, a frozen layer named "pca" first projects the flattened input onto
    that many principal components. The caller sets that layer's weights.
    """
    network = recipe.network.as_built()
    inputs = keras.Input(recipe.input.shape)
    x = layers.Flatten()(_convolution_stages(inputs, network))
    if components:
        x = layers.Dense(components, trainable=False, name="pca")(x)
    for index, units in enumerate(network.dense):
        x = layers.Dense(units, "relu", kernel_initializer=network.initializer)(x)
        if network.dropout:
            seed = recipe.training.seed + index
            x = layers.Dropout(network.dropout, seed=seed)(x)
    return keras.Model(inputs, layers.Dense(outputs, dtype="float32", name="logits")(x))


def principal_components(inputs: Floats, variance: float) -> list[Floats]:
    """Fit a PCA that keeps the fraction `variance`, and return it as a dense kernel and bias."""
    pca = PCA(variance, svd_solver="covariance_eigh").fit(inputs.reshape(len(inputs), -1))
    return [pca.components_.T.astype(np.float32), (-pca.mean_ @ pca.components_.T).astype("f")]


def classifier_loss(
    training: Training, allowed: tf.Tensor, logits: tf.Tensor, sharpness: Any = 1.0
) -> tf.Tensor:
    """Compute a batch's mean cross-entropy or hinge loss, allowing for partial labels.

    If a label permits several classes, the target is the network's own softmax over those classes.

    Args:
        training: Selects the loss and the label smoothing.
        allowed: Of shape (pictures, outputs): 1 for a permitted class, 0 for a wrong one, and
            IGNORED_OUTPUT for one that the cross-entropy leaves out of its softmax.
        logits: The network's outputs, of the same shape.
        sharpness: The inverse temperature of the target's softmax. Above 1, it pushes the network
            towards one of the permitted classes.
    """
    targets = ops.stop_gradient(ops.softmax(ops.where(allowed > 0, logits * sharpness, -1e9)))
    if training.loss == "hinge":
        return ops.mean(keras.losses.categorical_hinge(targets, ops.softmax(logits)))
    is_scored = ops.cast(allowed != IGNORED_OUTPUT, "float32")
    uniform = is_scored / ops.sum(is_scored, axis=1, keepdims=True)
    targets += training.label_smoothing * (uniform - targets)
    return -ops.mean(ops.sum(targets * ops.log_softmax(logits - 1e4 * (1 - is_scored)), axis=1))


def _convolution_stages(x: Any, network: Network) -> Any:
    """Apply the recipe's stages to the Keras tensor `x`. Each has convolutions, then pooling."""
    if network.pca and network.stages:
        raise TrainingError("network.pca flattens the picture, so network.stages must be empty.")
    kernel, stride = network.first_kernel or network.kernel, network.first_stride
    for stage in network.stages:
        for filters in stage:
            _require_side(x, kernel if network.padding == "valid" else 1)
            x = conv_block(x, filters, kernel, stride, network.padding, network.batch_norm)
            kernel, stride = network.kernel, 1
        if network.pooling != "none":
            _require_side(x, 2)
            x = _POOLING_LAYERS[network.pooling](2)(x)
    return x


def _require_side(x: Any, side: int) -> None:
    """Raise a TrainingError if the feature map `x` is smaller than `side` pixels."""
    if x.shape[1] < side:
        raise TrainingError(
            "network.stages shrinks the picture to nothing. "
            'Use fewer stages, a smaller kernel, padding = "same" or a larger input.size.'
        )
