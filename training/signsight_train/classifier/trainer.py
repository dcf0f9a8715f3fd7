"""From a data set and a recipe to a trained Keras classifier."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np

from signsight.arrays import Floats
from signsight_train.batches import run_in_batches
from signsight_train.classifier.calibration import Calibration, calibrate
from signsight_train.classifier.examples import Examples, variants_for
from signsight_train.classifier.network import (
    build_classifier,
    classifier_loss,
    principal_components,
)
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Dataset, Sample, split
from signsight_train.errors import TrainingError
from signsight_train.layers import fast_twin
from signsight_train.loop import Batch, Epoch, Phase, train
from signsight_train.recipe import Recipe
from signsight_train.sources import Sources, TrainingData, gather, scene_crops
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.sprites import Drawn
from signsight_train.workspace import fingerprint

_REFIT_RATE = 0.2  # Of the recipe's learning rate.
_MOST_MADE_UP = 2000


@dataclass
class Trained:
    model: keras.Model
    history: list[Epoch]
    calibration: Calibration
    validation: list[Sample]
    validation_logits: Floats  # Calibrated, and from before the refit saw these pictures.
    typical_inputs: Floats


class Trainer:
    def __init__(
        self, recipe: Recipe, dataset: Dataset, sources: Sources, locator: bytes | None
    ) -> None:
        self._recipe, self._dataset, self._locator = recipe, dataset, locator
        if sources.negatives and not recipe.data.unknown:
            raise TrainingError("--negatives needs a recipe in which data.unknown is above 0.")
        self._material, self._held_out = gather(sources, dataset, self._split())
        if not self._held_out.photos:
            raise TrainingError("There is nothing to validate on: each class has a single picture.")
        self._outputs = len(dataset.classes) + (recipe.data.unknown > 0)

    def fingerprint(self) -> str:
        """Changes with whatever would make a checkpoint belong to another run."""
        everything = self._material + self._held_out
        extras = [drawing.code for drawing in everything.drawings], len(everything.scenes)
        mining = self._locator if everything.scenes else None
        return fingerprint((self._recipe, extras, mining), everything.photos + everything.negatives)

    def train(self, folder: Path, tensorboard: Path | None = None) -> Trained:
        recipe, photos = self._recipe, self._held_out.photos
        say(f"Training on {len(self._material.photos)} pictures, validating on {len(photos)}.")
        keras.utils.set_random_seed(recipe.training.seed)
        model, plain = self._build()
        inputs, labels = self._as_batch(photos)

        def validate() -> Epoch:
            logits = run_in_batches(model.predict_on_batch, inputs)
            guesses = logits[:, : len(self._dataset.classes)].argmax(axis=1)
            return {
                "validation_loss": float(classifier_loss(recipe.training, labels, logits)),
                "validation_accuracy": float(np.mean(guesses == labels)),
            }

        phase = self._phase("epoch", self._material, model)
        phase.validate = validate
        history = train(model, phase, recipe.training, folder, tensorboard)
        plain.set_weights(model.get_weights())
        calibration = self._calibrate(plain, (inputs, labels))
        calibration.apply_to(plain)
        logits = run_in_batches(plain.predict_on_batch, inputs)

        if recipe.training.refit_epochs:
            del phase  # Frees its scenes and sprites.
            phase = self._phase("refit", self._material + self._held_out, model)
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
        typical = np.concatenate([phase.batch(0, step)[0] for step in range(8)])
        return Trained(plain, history, calibration, photos, logits, typical)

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
            projection = principal_components(self._as_batch(self._material.photos)[0], variance)
        components = len(projection[1]) if projection else 0
        build = partial(build_classifier, self._recipe, self._outputs, components)
        model = fast_twin(build)
        if projection:
            model.get_layer("pca").set_weights(projection)
        return model, build()

    def _phase(self, name: str, material: TrainingData, model: keras.Model) -> Phase:
        recipe = self._recipe
        size = min(
            len(material.photos) * recipe.data.repeats, recipe.data.max_epoch_size or math.inf
        )
        steps = math.ceil(size / recipe.training.batch_size)
        examples = self._examples(name, material, variants_for(recipe, steps))

        def prepare(epoch: int) -> None:
            if recipe.data.unknown:
                examples.mine(model.predict_on_batch, epoch, count=math.ceil(size / 6))

        loss = partial(classifier_loss, recipe.training)
        return Phase(name, steps, examples.batch, loss, prepare, accuracy=_accuracy)

    def _examples(self, name: str, material: TrainingData, variants: int) -> Examples:
        seed = f"{self._recipe.training.seed}/{name}"
        return Examples(
            self._recipe,
            seed,
            material.photos + scene_crops(material.scenes, self._locator),
            Backgrounds([Street(scene) for scene in material.scenes], material.negatives),
            Drawn(material.drawings, variants, seed),
            self._dataset.is_gtsrb,
        )

    def _calibrate(self, model: keras.Model, photos: Batch) -> Calibration:
        """Fit on the held-out photos, plus made-up pictures from held-out material."""
        recipe = self._recipe
        if not recipe.export.calibrate:
            return Calibration()
        known = [drawing for drawing in self._material.drawings if drawing.label != UNKNOWN]
        examples = self._examples(
            "validation", self._held_out + TrainingData([], known, [], []), 20
        )
        count = math.ceil(min(len(photos[0]) / 2, _MOST_MADE_UP) / recipe.training.batch_size)
        batches = [photos, *(examples.batch(0, step) for step in range(count))]
        inputs, labels = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        # Generated non-signs are so easy that, fitted on them alone, "none" would hardly be said.
        shift_none = bool(
            recipe.data.unknown and (self._held_out.negatives or self._held_out.drawings)
        )
        calibration = calibrate(run_in_batches(model.predict_on_batch, inputs), labels, shift_none)
        if self._held_out.negatives:
            negatives = self._as_batch(self._held_out.negatives)[0]
            calibration = calibration.wary_of(run_in_batches(model.predict_on_batch, negatives))
        say('Calibrated: temperature {:.2f}, shift of "none" {:+.2f}.'.format(*calibration))
        return calibration

    def _as_batch(self, samples: list[Sample]) -> Batch:
        preprocessing = self._recipe.input
        inputs = preprocessing.batch([preprocessing.view(sample.pixels) for sample in samples])
        return inputs, np.array([sample.label for sample in samples])


def _accuracy(labels: Floats, logits: Floats) -> float:
    return float(np.mean(logits.argmax(axis=1) == labels % logits.shape[1]))
