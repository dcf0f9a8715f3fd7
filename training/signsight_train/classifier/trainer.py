"""Train a Keras classifier on a data set, as a recipe describes.

The network starts from random weights or from a parent model's. It is trained, and then calibrated
on held-out data. If the recipe asks for a refit, training continues for a few epochs on the
training and the held-out data together.
"""

import gc
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from signsight.primitives.arrays import Floats, Pixels
from signsight.runtime.session import run_in_batches
from signsight_train.classifier.calibration import Calibration, calibrate, is_right
from signsight_train.classifier.examples import Examples, variant_count
from signsight_train.classifier.labels import as_batch
from signsight_train.classifier.mining import KERAS_BATCH_SIZE, CropScorer
from signsight_train.classifier.network import (
    build_classifier,
    classifier_loss,
    principal_components,
)
from signsight_train.classifier.pictures import class_pictures
from signsight_train.classifier.replay import Replay
from signsight_train.classifier.transfer import correct_class_prior, start_from
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.locator.saved import SavedLocator
from signsight_train.networks.layers import build_for_fast_training
from signsight_train.networks.loop import Batch, Epoch, Phase, train
from signsight_train.networks.parent import ParentModel
from signsight_train.networks.weights import read_layers
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer

# Factor on the recipe's learning rate during the refit, the final epochs that also train on the
# validation data. A low rate keeps the weights near those that were calibrated.
_REFIT_LEARNING_RATE_FACTOR = 0.2
# Roughly the most augmented and synthetic pictures that are added to the validation photos when the
# classifier's softmax temperature is fitted.
_MAX_EXTRA_CALIBRATION_SAMPLES = 2000
# When classes are added to a trained model, this many augmented pictures of each old class are
# made after training, to measure whether the new model still recognizes it. With fewer, not even
# the loss of a whole class would be significant.
_REPLAY_CHECKS_PER_CLASS = 8
# Inverse softmax temperature for the targets of photos with several permitted classes, in the
# second half of training. By then drawings have taught the network to tell those classes apart, so
# a value above 1 pushes each photo towards one of them.
_LATE_SHARPNESS = 2.0
# Before each of the classifier's epochs, hard-example mining scores one candidate picture for every
# this many training samples in the epoch, so that its cost grows with the epoch's size.
_EPOCH_SAMPLES_PER_MINING_CANDIDATE = 8


@dataclass
class TrainedClassifier:
    """A trained classifier, with what its export and its report need.

    Attributes:
        model: The calibrated float32 network.
        history: Each epoch's metrics.
        calibration: The temperature and shift that are folded into the model.
        validation: The held-out photos.
        validation_logits: Their calibrated logits, from before the refit trained on them.
        typical_inputs: Some training batches, for checking and quantizing the export.
        class_pictures: A small picture of each class, by label.
        replayed: Augmented pictures of the parent model's classes, which training has not seen.
    """

    model: keras.Model
    history: list[Epoch]
    calibration: Calibration
    validation: list[Sample]
    validation_logits: Floats
    typical_inputs: Floats
    class_pictures: dict[int, Pixels]
    replayed: list[Sample]


class Trainer:
    """Trains and calibrates one classifier, and may then train it on the validation data too."""

    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        held_out: TrainingData,
        locator: SavedLocator | None = None,
        parent: ParentModel | None = None,
    ) -> None:
        """Set up a training run.

        Args:
            recipe: The network's design and all hyperparameters.
            data: What to train on.
            held_out: What to validate and calibrate on.
            locator: If given, its false positives become negatives.
            parent: If given, training starts from this model's weights.
        """
        self._recipe, self._data, self._held_out = recipe, data, held_out
        self._locator, self._parent = locator, parent
        self._outputs = len(data.classes) + (recipe.data.unknown > 0)

    def train(self, folder: Path, tensorboard: Path | None = None) -> TrainedClassifier:
        """Run the training, keeping checkpoints in `folder` and any logs in `tensorboard`."""
        recipe, photos = self._recipe, self._held_out.photos
        say(f"Training on {len(self._data.photos)} pictures, validating on {len(photos)}.")
        keras.utils.set_random_seed(recipe.training.seed)
        model, plain = self._build()
        inputs, allowed = self._as_batch(photos)

        def validate() -> Epoch:
            logits = _logits(model, inputs)
            return {
                "validation_loss": float(classifier_loss(recipe.training, allowed, logits)),
                "validation_accuracy": _accuracy(allowed, logits[:, : len(self._data.classes)]),
            }

        phase = self._phase("epoch", self._data, model)
        phase.validate = validate
        if self._parent:
            start_from(self._parent, recipe, self._data, (model, plain), _typical_inputs(phase))
        history = train(model, phase, recipe.training, folder, tensorboard)
        typical = _typical_inputs(phase)
        # Free the decoded scenes and the synthetic signs of the main training, because the
        # calibration and the refit (the final epochs on all data) each load their own.
        del phase
        gc.collect()
        plain.set_weights(model.get_weights())
        calibration = self._calibrate(plain, (inputs, allowed))
        self._adjust_last_layer(plain, calibration)
        logits = _logits(plain, inputs)

        if recipe.training.refit_epochs:
            phase = self._phase("refit", self._data + self._held_out, model)
            rate = recipe.training.learning_rate * _REFIT_LEARNING_RATE_FACTOR
            changes = {
                "epochs": recipe.training.refit_epochs,
                "learning_rate": rate,
                "keep": "last",
            }
            plan = recipe.training.model_copy(update=changes)
            history += train(model, phase, plan, folder, tensorboard)
            typical = _typical_inputs(phase)
            plain.set_weights(model.get_weights())
            self._adjust_last_layer(plain, calibration)
        pictures = class_pictures(self._data + self._held_out) | self._data.parent_pictures
        replayed = self._replayed_samples()
        return TrainedClassifier(
            plain, history, calibration, photos, logits, typical, pictures, replayed
        )

    def _build(self) -> tuple[keras.Model, keras.Model]:
        """Build the network twice: a fast copy to train, and a plain float32 copy to export."""
        variance, projection = self._recipe.network.pca, None
        if variance and self._parent:
            projection = list(read_layers(self._parent.classifier)[0])
        elif variance:
            projection = principal_components(self._as_batch(self._data.photos)[0], variance)
        components = len(projection[1]) if projection else 0
        build = partial(build_classifier, self._recipe, self._outputs, components)
        # An extended model trains in float32, since bfloat16 would change its frozen layers'
        # outputs.
        model = build() if self._recipe.network.is_extended else build_for_fast_training(build)
        if projection:
            model.get_layer("pca").set_weights(projection)
        return model, build()

    def _phase(self, name: str, data: TrainingData, model: keras.Model) -> Phase:
        """Set up a training phase on `data`, with hard-example mining before each epoch."""
        recipe = self._recipe
        size = min(len(data.photos) * recipe.data.repeats, recipe.data.max_epoch_size or math.inf)
        steps = math.ceil(size / recipe.training.batch_size)
        examples = self._examples(name, data, variant_count(recipe, steps))
        sharpness = tf.Variable(1.0)

        def prepare(epoch: int) -> None:
            is_late = name == "refit" or 2 * epoch >= recipe.training.epochs
            sharpness.assign(_LATE_SHARPNESS if is_late else 1.0)
            candidates = math.ceil(size / _EPOCH_SAMPLES_PER_MINING_CANDIDATE)
            examples.mine(CropScorer(model.predict_on_batch, recipe.input), epoch, candidates)

        loss = partial(classifier_loss, recipe.training, sharpness=sharpness)
        return Phase(name, steps, examples.batch, loss, prepare, accuracy=_accuracy)

    def _examples(self, name: str, data: TrainingData, variants: int) -> Examples:
        """Make a source of batches from `data`, seeded by the recipe's seed and by `name`."""
        seed = f"{self._recipe.training.seed}/{name}"
        locator = self._locator.opened() if self._locator else None
        return Examples(self._recipe, seed, data, variants, locator)

    def _calibrate(self, model: keras.Model, photos: Batch) -> Calibration:
        """Fit the calibration on held-out photos, and on synthetic images from held-out data."""
        recipe, held_out = self._recipe, self._held_out
        if not recipe.export.calibrate:
            return Calibration()
        known = [drawing for drawing in self._data.drawings if drawing.label != UNKNOWN]
        examples = self._examples("validation", held_out + TrainingData([], drawings=known), 20)
        extra_samples = min(len(photos[0]) / 2, _MAX_EXTRA_CALIBRATION_SAMPLES)
        count = math.ceil(extra_samples / recipe.training.batch_size)
        batches = [photos, *(examples.batch(0, step) for step in range(count))]
        inputs, allowed = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        # Shift "none of these" only if there are held-out negatives or drawings. Procedural
        # negatives are so easy that a shift fitted on them alone would almost never reject a
        # picture.
        shift_none = bool(recipe.data.unknown and (held_out.negatives or held_out.drawings))
        calibration = calibrate(_logits(model, inputs), allowed, shift_none)
        if held_out.negatives:
            negatives = self._as_batch(held_out.negatives)[0]
            calibration = calibration.limit_false_alarms(
                _logits(model, negatives), recipe.export.false_alarms
            )
        say('Calibrated: temperature {:.2f}, shift of "none" {:+.2f}.'.format(*calibration))
        return calibration

    def _adjust_last_layer(self, plain: keras.Model, calibration: Calibration) -> None:
        """Fold the calibration into the last layer, and undo the oversampling of added classes."""
        calibration.apply_to(plain)
        if self._parent and self._data.parent_pictures and not self._data.adds_a_country:
            correct_class_prior(plain, range(self._parent.class_count, len(self._data.classes)))

    def _replayed_samples(self) -> list[Sample]:
        """Make new augmented pictures of the parent's classes, to test that they are retained."""
        if not self._data.parent_pictures:
            return []
        shots = CropRenderer(self._recipe, Backgrounds(), neighbours=[])
        replay = Replay(self._data, shots)
        count = _REPLAY_CHECKS_PER_CLASS * len(self._data.parent_pictures)
        return replay.of_each_class(count, Rng("replay"))

    def _as_batch(self, samples: list[Sample]) -> Batch:
        return as_batch(samples, self._recipe.input, self._outputs)


def _logits(model: keras.Model, inputs: Floats) -> Floats:
    return run_in_batches(model.predict_on_batch, inputs, KERAS_BATCH_SIZE)


def _typical_inputs(phase: Phase) -> Floats:
    """Return the inputs of a training phase's first eight batches, as one array."""
    return np.concatenate([phase.batch(0, step)[0] for step in range(8)])


def _accuracy(allowed: Floats, logits: Floats) -> float:
    return float(is_right(allowed, logits).mean())
