"""Assemble the classifier's training batches.

Each batch starts as a sample of labelled photos. In the proportions that the recipe sets, photos
are replaced by synthetic signs, by negatives, or by pictures of a parent model's classes. The
remaining photos are augmented. A batch's random choices depend only on the seed, epoch and step.
"""

from collections import Counter

import numpy as np

from signsight.model.networks.locator import Locator
from signsight.primitives.arrays import Floats, Pixels
from signsight_train.classifier.crops import scene_crops
from signsight_train.classifier.drawn import DrawnSigns
from signsight_train.classifier.labels import (
    IGNORED_OUTPUT,
    Labels,
    allowed_outputs,
    labels_of,
    mirror_labels,
)
from signsight_train.classifier.mining import CropScorer
from signsight_train.classifier.negatives import Negatives
from signsight_train.classifier.replay import Replay
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.stock import Stock

# Most synthetic variants that are rendered of each class's official drawing to train the
# classifier, however long the run. Some classes get a multiple of this base number.
_MAX_VARIANTS = 200
# For the classifier's batches, a photo in a group of n near-duplicates is sampled with the weight n
# ** -0.3. The 30 video frames of one physical sign then count as 11 photos.
_NEAR_COPY_WEIGHT_EXPONENT = 0.3
# One more synthetic variant of each official sign drawing is rendered for every this many samples
# that the classifier will train on, so that a short run does not render variants that it never
# uses.
_SAMPLES_PER_VARIANT = 5000


def variant_count(recipe: Recipe, steps: int) -> int:
    """Return how many variants of each drawing to render, for epochs of `steps` batches."""
    pictures = recipe.training.epochs * steps * recipe.training.batch_size
    return min(pictures // _SAMPLES_PER_VARIANT + 1, _MAX_VARIANTS)


class Examples:
    """The source of the classifier's training batches, with hard-example mining."""

    def __init__(
        self, recipe: Recipe, seed: str, data: TrainingData, variants: int, locator: Locator | None
    ) -> None:
        """Decode the scenes, and render the synthetic signs that the batches draw on.

        Args:
            recipe: Sets the preprocessing, the batch size and the share of each kind of example.
            seed: Seeds the synthetic signs, the augmentation and the mining.
            data: The photos, drawings, scenes and negatives.
            variants: The base number of variants to render for each class's drawing.
            locator: If given, its false positives become negatives.
        """
        self._recipe, self._seed, self._stock = recipe, seed, Stock(data, variants, seed)
        self._outputs = len(data.classes) + (recipe.data.unknown > 0)
        self._foreign = [] if data.adds_a_country else data.foreign_labels
        backgrounds = Backgrounds([Street(scene) for scene in data.scenes], data.negatives)
        data += TrainingData([], scene_crops(data, backgrounds.streets, recipe.input, locator))
        self._shots = CropRenderer(
            recipe, backgrounds, [each[0] for each in self._stock.known.values()]
        )
        self._drawn = DrawnSigns(data, self._stock, self._shots)
        self._negatives = Negatives(data, backgrounds, self._stock, self._shots)
        self._replay = Replay(data, self._shots) if data.parent_pictures else None
        self._photos = [photo for photo in data.photos if photo.label != UNKNOWN]
        self._mirror = mirror_labels(data.classes)
        weights = _sampling_weights(self._photos, recipe.data.balance)
        self._cumulative_weights = np.cumsum(weights).tolist()
        # The epoch that was last shuffled, and the order of its photos.
        self._order: tuple[int, list[int]] = (-1, [])

    def mine(self, probe: CropScorer, epoch: int, count: int) -> None:
        """Run hard-example mining on about `count` candidates, for the batches of this epoch."""
        recipe, rng = self._recipe, Rng(f"{self._seed}/mine/{epoch}")
        if recipe.data.unknown:
            self._negatives.mine(probe, count, rng)
            # Unlabelled crops in which the network sees a known class stop being negatives. Only a
            # network that is pretrained, or a third of the way through training, can judge that.
            if self._replay or 3 * epoch >= recipe.training.epochs:
                self._negatives.drop_unannotated_classes(probe)
        if recipe.data.drawn and self._drawn.labels:
            self._drawn.mine(probe, count // 3 + 1, rng)
        if self._replay:
            self._replay.mine_confusable_classes(probe, {each.label for each in self._photos}, rng)

    def batch(self, epoch: int, step: int) -> tuple[Floats, Floats]:
        """Return the network's inputs and targets for one training step.

        The targets have the shape (pictures, outputs). They are 1 for a correct class, 0 for a
        wrong one, and IGNORED_OUTPUT for a class that the loss leaves out.
        """
        preprocessing, rng = self._recipe.input, Rng(f"{self._seed}/{epoch}/{step}")
        photos = self._pick_photos(epoch, step, rng)
        substitutes = [self._substitute(photo, rng) for photo in photos]
        examples = [
            each or self._augmented(p, rng) for each, p in zip(substitutes, photos, strict=True)
        ]
        allowed = allowed_outputs([labels for _, labels in examples], self._outputs)
        # The loss on a real photo ignores the classes that only other countries' drawings show.
        # Otherwise the network would learn that no real photo is ever a foreign sign.
        foreign = np.ix_([each is None for each in substitutes], self._foreign)
        allowed[foreign] = np.where(allowed[foreign], 1, IGNORED_OUTPUT)
        return preprocessing.batch([preprocessing.view(each) for each, _ in examples]), allowed

    def _pick_photos(self, epoch: int, step: int, rng: Rng) -> list[Sample]:
        """Choose a batch's photos, by class-balanced sampling or in a shuffled order."""
        size = self._recipe.training.batch_size
        if self._recipe.data.balance:
            return rng.choices(self._photos, cum_weights=self._cumulative_weights, k=size)
        if self._order[0] != epoch:
            shuffler = np.random.default_rng([self._recipe.training.seed, epoch])
            self._order = epoch, shuffler.permutation(len(self._photos)).tolist()
        order = self._order[1]
        return [self._photos[order[i % len(order)]] for i in range(step * size, (step + 1) * size)]

    def _substitute(self, photo: Sample, rng: Rng) -> tuple[Pixels, Labels] | None:
        """Choose at random a synthetic sign, a negative or a replayed picture to replace `photo`.

        Returns:
            The replacement and its labels, or None if the photo stays in the batch.
        """
        shares, kind = self._recipe.data, rng.random()
        if shares.unknown and self._stock.rings and rng.chance(shares.figures):
            return self._drawn.ring(rng)
        if kind < shares.unknown * self._negatives.available_share:
            return self._negatives.sample(rng), (UNKNOWN,)
        if self._replay and rng.chance(shares.rehearsed):
            sample = self._replay.sample(rng)
            return sample.pixels, labels_of(sample)
        if kind > 1 - shares.drawn and self._drawn.labels:
            return self._drawn.sign(labels_of(photo), rng)
        return None

    def _augmented(self, photo: Sample, rng: Rng) -> tuple[Pixels, Labels]:
        """Augment a photo if the recipe asks for it, and return the result with its labels.

        A photo is mirrored only if its mirror image is one of the classes. It then gets that label.
        """
        pixels, labels = photo.pixels, labels_of(photo)
        if not self._recipe.data.augment:
            return pixels, labels
        mirrored = tuple(self._mirror.get(label, UNKNOWN) for label in labels)
        if UNKNOWN not in mirrored and rng.chance(0.5):
            pixels, labels = pixels[:, ::-1], mirrored
        designs = self._stock.known.get(photo.label)
        return self._shots.augmented(pixels, rng, designs[0] if designs else None), labels


def _sampling_weights(photos: list[Sample], balance: float) -> list[float]:
    """Return each photo's sampling weight: higher in a rare class, lower among near copies.

    `balance` runs from 0, which ignores class sizes, to 1, which evens them out.
    """
    classes, groups = Counter(each.label for each in photos), Counter(each.group for each in photos)
    return [
        classes[photo.label] ** -balance * groups[photo.group] ** -_NEAR_COPY_WEIGHT_EXPONENT
        for photo in photos
    ]
