"""From a data set and a recipe to a trained Keras classifier."""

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
from signsight_train.classifier.examples import Examples, variants_for
from signsight_train.classifier.labels import as_batch
from signsight_train.classifier.mining import KERAS_BATCH, Probe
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
from signsight_train.networks.layers import fast_twin
from signsight_train.networks.loop import Batch, Epoch, Phase, train
from signsight_train.networks.parent import ParentModel
from signsight_train.networks.weights import read_layers
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots

_REFIT_RATE = 0.2  # Of the recipe's learning rate.
_MOST_MADE_UP = 2000
_REPLAYED = 1000
# Once drawings have taught a mixed folder's classes, the loss settles each photo on one of them.
_LATE_SHARPNESS = 2.0


@dataclass
class Trained:
    model: keras.Model
    history: list[Epoch]
    calibration: Calibration
    validation: list[Sample]
    validation_logits: Floats  # Calibrated, and from before the refit saw these pictures.
    typical_inputs: Floats
    class_pictures: dict[int, Pixels]
    replayed: list[Sample]  # Made-up pictures of an earlier model's classes, new to this one.


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        data: TrainingData,
        held_out: TrainingData,
        locator: SavedLocator | None = None,
        parent: ParentModel | None = None,
    ) -> None:
        self._recipe, self._data, self._held_out = recipe, data, held_out
        self._locator, self._parent = locator, parent
        self._outputs = len(data.classes) + (recipe.data.unknown > 0)

    def train(self, folder: Path, tensorboard: Path | None = None) -> Trained:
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
        plain.set_weights(model.get_weights())
        calibration = self._calibrate(plain, (inputs, allowed))
        self._finish(plain, calibration)
        logits = _logits(plain, inputs)

        if recipe.training.refit_epochs:
            del phase  # Frees its scenes and sprites.
            phase = self._phase("refit", self._data + self._held_out, model)
            rate = recipe.training.learning_rate * _REFIT_RATE
            changes = {
                "epochs": recipe.training.refit_epochs,
                "learning_rate": rate,
                "keep": "last",
            }
            plan = recipe.training.model_copy(update=changes)
            history += train(model, phase, plan, folder, tensorboard)
            plain.set_weights(model.get_weights())
            self._finish(plain, calibration)
        pictures = class_pictures(self._data + self._held_out) | self._data.parent_pictures
        typical, replayed = _typical_inputs(phase), self._replayed()
        return Trained(plain, history, calibration, photos, logits, typical, pictures, replayed)

    def _build(self) -> tuple[keras.Model, keras.Model]:
        """The network to train, and its plain twin to save."""
        variance, projection = self._recipe.network.pca, None
        if variance and self._parent:
            projection = list(read_layers(self._parent.classifier)[0])
        elif variance:
            projection = principal_components(self._as_batch(self._data.photos)[0], variance)
        components = len(projection[1]) if projection else 0
        build = partial(build_classifier, self._recipe, self._outputs, components)
        # Frozen layers must compute just what they did, which bfloat16 would not.
        model = build() if self._recipe.network.is_extended else fast_twin(build)
        if projection:
            model.get_layer("pca").set_weights(projection)
        return model, build()

    def _phase(self, name: str, data: TrainingData, model: keras.Model) -> Phase:
        recipe = self._recipe
        size = min(len(data.photos) * recipe.data.repeats, recipe.data.max_epoch_size or math.inf)
        steps = math.ceil(size / recipe.training.batch_size)
        examples = self._examples(name, data, variants_for(recipe, steps))
        sharpness = tf.Variable(1.0)

        def prepare(epoch: int) -> None:
            is_late = name == "refit" or 2 * epoch >= recipe.training.epochs
            sharpness.assign(_LATE_SHARPNESS if is_late else 1.0)
            examples.mine(Probe(model.predict_on_batch, recipe.input), epoch, math.ceil(size / 8))

        loss = partial(classifier_loss, recipe.training, sharpness=sharpness)
        return Phase(name, steps, examples.batch, loss, prepare, accuracy=_accuracy)

    def _examples(self, name: str, data: TrainingData, variants: int) -> Examples:
        seed = f"{self._recipe.training.seed}/{name}"
        locator = self._locator.opened() if self._locator else None
        return Examples(self._recipe, seed, data, variants, locator)

    def _calibrate(self, model: keras.Model, photos: Batch) -> Calibration:
        """Fit on the held-out photos, plus made-up pictures from held-out sources."""
        recipe, held_out = self._recipe, self._held_out
        if not recipe.export.calibrate:
            return Calibration()
        known = [drawing for drawing in self._data.drawings if drawing.label != UNKNOWN]
        examples = self._examples("validation", held_out + TrainingData([], drawings=known), 20)
        count = math.ceil(min(len(photos[0]) / 2, _MOST_MADE_UP) / recipe.training.batch_size)
        batches = [photos, *(examples.batch(0, step) for step in range(count))]
        inputs, allowed = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        # Generated non-signs are so easy that, fitted on them alone, "none" would hardly be said.
        shift_none = bool(recipe.data.unknown and (held_out.negatives or held_out.drawings))
        calibration = calibrate(_logits(model, inputs), allowed, shift_none)
        if held_out.negatives:
            negatives = self._as_batch(held_out.negatives)[0]
            calibration = calibration.rejecting(
                _logits(model, negatives), recipe.export.false_alarms
            )
        say('Calibrated: temperature {:.2f}, shift of "none" {:+.2f}.'.format(*calibration))
        return calibration

    def _finish(self, plain: keras.Model, calibration: Calibration) -> None:
        calibration.apply_to(plain)
        if self._parent and self._data.parent_pictures and not self._data.adds_a_country:
            correct_class_prior(plain, range(self._parent.class_count, len(self._data.classes)))

    def _replayed(self) -> list[Sample]:
        if not self._data.parent_pictures:
            return []
        shots = Shots(self._recipe, Backgrounds(), neighbours=[])
        return Replay(self._data.parent_pictures, shots).of_each_class(_REPLAYED, Rng("replay"))

    def _as_batch(self, samples: list[Sample]) -> Batch:
        return as_batch(samples, self._recipe.input, self._outputs)


def _logits(model: keras.Model, inputs: Floats) -> Floats:
    return run_in_batches(model.predict_on_batch, inputs, KERAS_BATCH)


def _typical_inputs(phase: Phase) -> Floats:
    return np.concatenate([phase.batch(0, step)[0] for step in range(8)])


def _accuracy(allowed: Floats, logits: Floats) -> float:
    return float(is_right(allowed, logits).mean())
