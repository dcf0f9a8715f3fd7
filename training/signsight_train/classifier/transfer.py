"""Transfer learning: start a classifier from a parent model's weights.

The parent's last layer is remapped to the new classes. When a model is extended, its layers are
also widened, and the inherited weights are frozen so that the old classes need no data.
"""

from collections.abc import Collection
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

import keras
import numpy as np
from keras import ops
from scipy.special import softmax

from signsight.primitives.arrays import Floats
from signsight.runtime.session import Session
from signsight_train.classifier.mining import CropScorer
from signsight_train.datasets.dataset import UNKNOWN
from signsight_train.datasets.training_data import TrainingData
from signsight_train.networks.parent import ParentModel
from signsight_train.networks.weights import Layer, read_layers, restore, weighted_layers, widened
from signsight_train.recipes.recipe import Recipe

# Most photos of a new class that the pretrained classifier is run on, to initialize that class's
# output weights from the old classes that it resembles. This many are enough for a stable mean.
_MAX_PHOTOS_FOR_INITIALIZATION = 40

# Amount subtracted from an added class's logit after training. Training shows such a class about
# seven times as often as an old one, and ln(7) is about 2.
_OVERSAMPLING_LOGIT_CORRECTION = 2


def start_from(
    parent: ParentModel,
    recipe: Recipe,
    data: TrainingData,
    models: tuple[keras.Model, keras.Model],
    inputs: Floats,
) -> None:
    """Initialize a new classifier with the parent's weights, and freeze those that must stay.

    Args:
        parent: The trained model.
        recipe: The new model's recipe.
        data: The new model's classes and photos.
        models: The fast copy that is trained, and the plain copy that is exported.
        inputs: A typical batch, on which the batch-normalization statistics are measured.
    """
    model, plain = models
    trained = _with_outputs(read_layers(parent.classifier), _output_mix(parent, recipe, data))
    is_extended = recipe.network.is_extended
    restore(plain, widened(trained, plain) if is_extended else trained, inputs)
    model.set_weights(plain.get_weights())
    if is_extended:
        is_none_new = recipe.data.unknown and not parent.folder.manifest.none_output
        trainable_labels = data.labels - data.frozen_labels
        _freeze(model, trained, trainable_labels | ({UNKNOWN} if is_none_new else set()))
        if penalty := recipe.training.boost_penalty:
            had_none = recipe.data.unknown and not is_none_new
            _only_boost(model, [*range(parent.class_count), *[UNKNOWN] * bool(had_none)], penalty)


def correct_class_prior(model: keras.Model, added_classes: Collection[int]) -> None:
    """Lower the added classes' biases, to undo their oversampling during training."""
    layer = model.get_layer("logits")
    kernel, bias = layer.get_weights()
    bias[list(added_classes)] -= _OVERSAMPLING_LOGIT_CORRECTION
    layer.set_weights([kernel, bias])


def _output_mix(parent: ParentModel, recipe: Recipe, data: TrainingData) -> Floats:
    """Return the matrix that initializes each new output as a weighted sum of the parent's.

    Its shape is (new outputs, old outputs). An inherited class copies its old output.
    """
    manifest, outputs = parent.folder.manifest, len(data.classes) + (recipe.data.unknown > 0)
    old_classes = len(manifest.classes)
    old = np.eye(old_classes + manifest.none_output, dtype=np.float32)
    # By default a new class starts as a copy of "none of these", which scores low on the pictures
    # of the old classes.
    mix = np.tile(old[UNKNOWN] if manifest.none_output else old.mean(0), (outputs, 1))
    mix[: parent.class_count] = old[: parent.class_count]
    # If the old classes are dropped, or a country is added, a new class starts instead from the old
    # outputs that its photos activate. A country's new sign has to outrank exactly those.
    if not parent.keeps_classes or data.adds_a_country:
        source_count = len(old) if data.adds_a_country else old_classes
        new = [each for each in data.photos if not 0 <= each.label < parent.class_count]
        probe, by_label = CropScorer(Session(parent.classifier), recipe.input), attrgetter("label")
        for label, photos in groupby(sorted(new, key=by_label), by_label):
            logits = probe.logits(
                [each.pixels for each in islice(photos, _MAX_PHOTOS_FOR_INITIALIZATION)]
            )
            mix[label] = _mean_probabilities(logits[:, :source_count]) @ old[:source_count]
    return mix


def _with_outputs(trained: list[Layer], mix: Floats) -> list[Layer]:
    """Replace the last layer by weighted sums of its units. `mix` is (new outputs, old outputs)."""
    kernel, bias = trained[-1]
    return [*trained[:-1], (kernel @ mix.T, bias @ mix.T)]


def _mean_probabilities(logits: Floats) -> Floats:
    """Average the softmax over the pictures, which shows the classes that they resemble."""
    return np.asarray(softmax(logits, axis=1).mean(axis=0), np.float32)


def _freeze(model: keras.Model, trained: list[Layer], trainable_outputs: Collection[int]) -> None:
    """Freeze all weights but those of `trainable_outputs` and of the newly added hidden units.

    The added units are those that `model` has beyond the layers in `trained`. The frozen outputs
    then rank any picture as they did before, so their classes need no training data.
    """
    *hidden, last = weighted_layers(model)
    trainable_units: dict[keras.Layer, Collection[int]] = {last: trainable_outputs}
    for layer, (_, bias) in zip(hidden, trained, strict=False):
        trainable_units[layer] = range(len(bias), layer.kernel.shape[-1])
    for layer in model.layers:
        layer.trainable = bool(trainable_units.get(layer))
    for layer, units in trainable_units.items():
        for weights in layer.weights:
            _freeze_other_units(weights, units)


def _only_boost(model: keras.Model, old_outputs: list[int], penalty: float) -> None:
    """Constrain training so that it can only raise the logits of `old_outputs`.

    Their inherited weights and biases are frozen, and their weights from the added hidden units
    stay non-negative. The increase of the logits gets an L1 penalty with the weight `penalty`.

    An old class then keeps its logit on the pictures that the parent knew, although the new data
    may show it in a very different design. The penalty keeps the increase near zero on other signs,
    which the raised classes would otherwise take over.
    """
    hidden, last = model.layers[-2:]
    kernel, bias = (each.numpy() for each in last.weights)
    is_old = np.zeros(len(bias), bool)
    is_old[old_outputs] = True
    # The weights from an added unit are those that start at zero for every output.
    is_boost = np.outer(~kernel.any(axis=1), is_old)
    keep_frozen_kernel, keep_frozen_bias = (each.constraint for each in last.weights)

    def constrained_kernel(after: Any) -> Any:
        inherited = ops.where(is_old, kernel, after)
        return keep_frozen_kernel(ops.where(is_boost, ops.relu(after), inherited))

    last.kernel.constraint = constrained_kernel
    last.bias.constraint = lambda after: keep_frozen_bias(ops.where(is_old, bias, after))
    # Keras divides an activity regularizer's value by the batch size.
    hidden.activity_regularizer = lambda units: (
        penalty * ops.sum(units @ (ops.where(is_boost, last.kernel, 0)))
    )


def _freeze_other_units(weights: keras.Variable, free_units: Collection[int]) -> None:
    """Constrain a weight tensor so that only the output units in `free_units` can change."""
    before, is_free = weights.numpy(), np.zeros(weights.shape[-1], bool)
    is_free[list(free_units)] = True
    weights.constraint = lambda after: ops.where(is_free, after, before)
