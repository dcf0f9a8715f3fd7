"""Fit a trained classifier's weights to other classes, or to more of them."""

from collections.abc import Collection
from itertools import groupby, islice
from operator import attrgetter

import keras
import numpy as np
from keras import ops
from scipy.special import softmax

from signsight.primitives.arrays import Floats
from signsight.runtime.session import Session
from signsight_train.classifier.mining import Probe
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.training_data import TrainingData
from signsight_train.networks.parent import ParentModel
from signsight_train.networks.weights import Layer, read_layers, restore, weighted_layers, widened
from signsight_train.recipes.recipe import Recipe

_TYPICAL_PHOTOS = 40  # Of a class: enough to tell what it looks like.

_OVERSAMPLING = 2  # In logits. Training shows an added class about seven times as often.


def start_from(
    parent: ParentModel,
    recipe: Recipe,
    data: TrainingData,
    twins: tuple[keras.Model, keras.Model],
    inputs: Floats,
) -> None:
    """Give the parent's weights to the network to train and to its plain twin."""
    model, plain = twins
    trained = _with_outputs(read_layers(parent.classifier), _output_mix(parent, recipe, data))
    is_extended = recipe.network.is_extended
    restore(plain, widened(trained, plain) if is_extended else trained, inputs)
    model.set_weights(plain.get_weights())
    if is_extended:
        is_none_new = recipe.data.unknown and not parent.folder.manifest.none_output
        learning = data.labels - data.settled
        _freeze(model, trained, learning | ({UNKNOWN} if is_none_new else set()))


def correct_class_prior(model: keras.Model, added_classes: Collection[int]) -> None:
    layer = model.get_layer("logits")
    kernel, bias = layer.get_weights()
    bias[list(added_classes)] -= _OVERSAMPLING
    layer.set_weights([kernel, bias])


def _output_mix(parent: ParentModel, recipe: Recipe, data: TrainingData) -> Floats:
    """What each output starts as, in terms of the old ones."""
    manifest, outputs = parent.folder.manifest, len(data.classes) + (recipe.data.unknown > 0)
    old_classes = len(manifest.classes)
    old = np.eye(old_classes + manifest.none_output, dtype=np.float32)
    # A new class is carved out of "none of these", far from the old classes' pictures.
    mix = np.tile(old[UNKNOWN] if manifest.none_output else old.mean(0), (outputs, 1))
    mix[: parent.class_count] = old[: parent.class_count]
    # A new country's signs start from their look-alikes instead, which they must outrank.
    if not parent.keeps_classes or data.adds_a_country:
        rivals = len(old) if data.adds_a_country else old_classes
        new = [each for each in data.photos if not 0 <= each.label < parent.class_count]
        probe, by_label = Probe(Session(parent.classifier), recipe.input), attrgetter("label")
        for label, photos in groupby(sorted(new, key=by_label), by_label):
            logits = probe.logits([each.pixels for each in islice(photos, _TYPICAL_PHOTOS)])
            mix[label] = _resemblance(logits[:, :rivals]) @ old[:rivals]
    return mix


def _with_outputs(trained: list[Layer], mix: Floats) -> list[Layer]:
    """Each new output is a mix of the old ones. `mix` is (new outputs, old outputs)."""
    kernel, bias = trained[-1]
    return [*trained[:-1], (kernel @ mix.T, bias @ mix.T)]


def _resemblance(logits: Floats) -> Floats:
    """The old classes that these pictures of one new class look like, as a mix."""
    return np.asarray(softmax(logits, axis=1).mean(axis=0), np.float32)


def _freeze(model: keras.Model, trained: list[Layer], learning_outputs: Collection[int]) -> None:
    """Let only these outputs learn, and the units that `model` has beyond those of `trained`.

    The other outputs then rank any picture just as before, so they need no data.
    """
    *hidden, last = weighted_layers(model)
    learning: dict[keras.Layer, Collection[int]] = {last: learning_outputs}
    for layer, (_, bias) in zip(hidden, trained, strict=False):
        learning[layer] = range(len(bias), layer.kernel.shape[-1])
    for layer in model.layers:
        layer.trainable = bool(learning.get(layer))
    for layer, units in learning.items():
        for weights in layer.weights:
            _hold(weights, units)


def _hold(weights: keras.Variable, free_units: Collection[int]) -> None:
    before, is_free = weights.numpy(), np.zeros(weights.shape[-1], bool)
    is_free[list(free_units)] = True
    weights.constraint = lambda after: ops.where(is_free, after, before)
