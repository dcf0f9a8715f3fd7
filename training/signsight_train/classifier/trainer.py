"""From a data set and a recipe to a trained Keras classifier."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from signsight.arrays import Floats, Pixels
from signsight.model.folder import CLASSIFIER, ModelFolder
from signsight_train.batches import run_in_batches
from signsight_train.classifier.calibration import Calibration, calibrate, is_right
from signsight_train.classifier.crops import scene_crops
from signsight_train.classifier.examples import Examples, allowed_outputs, labels_of, variants_for
from signsight_train.classifier.network import (
    build_classifier,
    classifier_loss,
    principal_components,
)
from signsight_train.classifier.pictures import class_pictures
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Dataset, Sample, split
from signsight_train.errors import TrainingError
from signsight_train.layers import fast_twin
from signsight_train.loop import Batch, Epoch, Phase, train
from signsight_train.recipe import Recipe
from signsight_train.sources import Sources, TrainingData, gather
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.stock import Stock
from signsight_train.weights import read_layers, restore
from signsight_train.workspace import fingerprint

_REFIT_RATE = 0.2  # Of the recipe's learning rate.
_MOST_MADE_UP = 2000
_SETTLED = 2.0  # The loss's sharpness, once drawings have taught a mixed folder's variants.


@dataclass
class Trained:
    model: keras.Model
    history: list[Epoch]
    calibration: Calibration
    validation: list[Sample]
    validation_logits: Floats  # Calibrated, and from before the refit saw these pictures.
    typical_inputs: Floats
    class_pictures: dict[int, Pixels]


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        dataset: Dataset,
        sources: Sources,
        locator: bytes | None,
        start: ModelFolder | None = None,
    ) -> None:
        """`start` is a model of the same classes and layers, whose weights are trained on."""
        self._recipe, self._dataset, self._locator = recipe, dataset, locator
        self._start = start and (start.fp32_twin(CLASSIFIER) or start.read(CLASSIFIER))
        if sources.negatives and not recipe.data.unknown:
            raise TrainingError("--negatives needs a recipe in which data.unknown is above 0.")
        self._data, self._held_out = gather(sources, dataset.classes, self._split())
        if not self._held_out.photos:
            raise TrainingError("There is nothing to validate on: each class has a single picture.")
        self._outputs = len(dataset.classes) + (recipe.data.unknown > 0)

    def fingerprint(self) -> str:
        """Changes with whatever would make a checkpoint belong to another run."""
        data = self._data + self._held_out
        settings = self._recipe, data.classes, data.scenes, self._locator, self._start
        drawings = [Sample(each.rgba, each.label, each.code) for each in data.drawings]
        return fingerprint(settings, data.photos + data.negatives + drawings)

    def train(self, folder: Path, tensorboard: Path | None = None) -> Trained:
        recipe, photos = self._recipe, self._held_out.photos
        say(f"Training on {len(self._data.photos)} pictures, validating on {len(photos)}.")
        keras.utils.set_random_seed(recipe.training.seed)
        model, plain = self._build()
        inputs, allowed = self._as_batch(photos)

        def validate() -> Epoch:
            logits = run_in_batches(model.predict_on_batch, inputs)
            return {
                "validation_loss": float(classifier_loss(recipe.training, allowed, logits)),
                "validation_accuracy": _accuracy(allowed, logits[:, : len(self._dataset.classes)]),
            }

        phase = self._phase("epoch", self._data, model)
        phase.validate = validate
        if self._start:
            restore(plain, read_layers(self._start), _typical_inputs(phase))
            model.set_weights(plain.get_weights())
        history = train(model, phase, recipe.training, folder, tensorboard)
        plain.set_weights(model.get_weights())
        calibration = self._calibrate(plain, (inputs, allowed))
        calibration.apply_to(plain)
        logits = run_in_batches(plain.predict_on_batch, inputs)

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
            calibration.apply_to(plain)
        pictures = class_pictures(self._data + self._held_out)
        return Trained(
            plain, history, calibration, photos, logits, _typical_inputs(phase), pictures
        )

    def _split(self) -> tuple[list[Sample], list[Sample]]:
        dataset, data = self._dataset, self._recipe.data
        if dataset.validation and data.split == "track":
            return dataset.train, dataset.validation
        pictures = dataset.train + dataset.validation
        return split(pictures, data.validation, data.split == "track", self._recipe.training.seed)

    def _build(self) -> tuple[keras.Model, keras.Model]:
        """The network to train, and its plain twin to save."""
        variance, projection = self._recipe.network.pca, None
        if variance:
            projection = principal_components(self._as_batch(self._data.photos)[0], variance)
        components = len(projection[1]) if projection else 0
        build = partial(build_classifier, self._recipe, self._outputs, components)
        model = fast_twin(build)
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
            sharpness.assign(_SETTLED if is_late else 1.0)
            if recipe.data.unknown:
                examples.mine(model.predict_on_batch, epoch, count=math.ceil(size / 6))

        loss = partial(classifier_loss, recipe.training, sharpness=sharpness)
        return Phase(name, steps, examples.batch, loss, prepare, accuracy=_accuracy)

    def _examples(self, name: str, data: TrainingData, variants: int) -> Examples:
        seed = f"{self._recipe.training.seed}/{name}"
        return Examples(
            self._recipe,
            seed,
            data.classes,
            data.photos + scene_crops(data, self._recipe.input, self._locator),
            Backgrounds([Street(scene) for scene in data.scenes], data.negatives),
            Stock(data.drawings, variants, seed),
        )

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
        calibration = calibrate(run_in_batches(model.predict_on_batch, inputs), allowed, shift_none)
        if held_out.negatives:
            negatives = self._as_batch(held_out.negatives)[0]
            calibration = calibration.rejecting(run_in_batches(model.predict_on_batch, negatives))
        say('Calibrated: temperature {:.2f}, shift of "none" {:+.2f}.'.format(*calibration))
        return calibration

    def _as_batch(self, samples: list[Sample]) -> Batch:
        preprocessing = self._recipe.input
        inputs = preprocessing.batch([preprocessing.view(sample.pixels) for sample in samples])
        return inputs, allowed_outputs([*map(labels_of, samples)], self._outputs)


def _typical_inputs(phase: Phase) -> Floats:
    return np.concatenate([phase.batch(0, step)[0] for step in range(8)])


def _accuracy(allowed: Floats, logits: Floats) -> float:
    return float(is_right(allowed, logits).mean())
