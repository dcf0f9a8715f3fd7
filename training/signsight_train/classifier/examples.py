"""The classifier's training batches: a mix of photos, drawings and pictures of no class."""

from collections import Counter

import numpy as np

from signsight.model.networks.locator import Locator
from signsight.primitives.arrays import Floats, Pixels
from signsight_train.classifier.crops import scene_crops
from signsight_train.classifier.drawn import DrawnSigns
from signsight_train.classifier.labels import (
    NO_RIVAL,
    Labels,
    allowed_outputs,
    labels_of,
    mirror_labels,
)
from signsight_train.classifier.mining import Probe
from signsight_train.classifier.negatives import Negatives
from signsight_train.classifier.replay import Replay
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.datasets.training_data import TrainingData
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds, Street
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots
from signsight_train.synthesis.stock import Stock

_MAX_VARIANTS = 200
_NEAR_COPY_DISCOUNT = 0.3  # The 30 frames of a track then count as 11 pictures.


def variants_for(recipe: Recipe, steps: int) -> int:
    """How many variants of each drawing a run of this length can make use of."""
    pictures = recipe.training.epochs * steps * recipe.training.batch_size
    return min(pictures // 5000 + 1, _MAX_VARIANTS)


class Examples:
    def __init__(
        self, recipe: Recipe, seed: str, data: TrainingData, variants: int, locator: Locator | None
    ) -> None:
        self._recipe, self._seed, self._stock = recipe, seed, Stock(data, variants, seed)
        self._outputs = len(data.classes) + (recipe.data.unknown > 0)
        backgrounds = Backgrounds([Street(scene) for scene in data.scenes], data.negatives)
        data += TrainingData([], scene_crops(data, backgrounds.streets, recipe.input, locator))
        self._shots = Shots(recipe, backgrounds, [each[0] for each in self._stock.known.values()])
        self._drawn = DrawnSigns(data, self._stock, self._shots)
        self._negatives = Negatives(data, backgrounds, self._stock, self._shots)
        self._replay = Replay(data.parent_pictures, self._shots) if data.parent_pictures else None
        self._photos = [photo for photo in data.photos if photo.label != UNKNOWN]
        self._foreign = [] if data.adds_a_country else data.foreign_labels
        self._mirror = mirror_labels(data.classes)
        self._odds = np.cumsum(_odds(self._photos, recipe.data.balance)).tolist()
        self._order: tuple[int, list[int]] = (-1, [])

    def mine(self, probe: Probe, epoch: int, count: int) -> None:
        """Try about `count` pictures, to show more of the hard kinds in this epoch."""
        recipe, rng = self._recipe, Rng(f"{self._seed}/mine/{epoch}")
        if recipe.data.unknown:
            self._negatives.mine(probe, count, rng)
            if self._replay or 3 * epoch >= recipe.training.epochs:
                self._negatives.drop_unmarked_classes(probe)
        if recipe.data.drawn and self._drawn.labels:
            self._drawn.mine(probe, count // 3 + 1, rng)
        if self._replay:
            self._replay.mine_confusable_classes(probe, {each.label for each in self._photos}, rng)

    def batch(self, epoch: int, step: int) -> tuple[Floats, Floats]:
        preprocessing, rng = self._recipe.input, Rng(f"{self._seed}/{epoch}/{step}")
        photos = self._pick(epoch, step, rng)
        made_up = [self._made_up(photo, rng) for photo in photos]
        examples = [each or self._retaken(p, rng) for each, p in zip(made_up, photos, strict=True)]
        allowed = allowed_outputs([labels for _, labels in examples], self._outputs)
        # Or the network would learn that whatever looks like a real photo is no foreign sign.
        allowed[np.ix_([each is None for each in made_up], self._foreign)] = NO_RIVAL
        return preprocessing.batch([preprocessing.view(each) for each, _ in examples]), allowed

    def _pick(self, epoch: int, step: int, rng: Rng) -> list[Sample]:
        size = self._recipe.training.batch_size
        if self._recipe.data.balance:
            return rng.choices(self._photos, cum_weights=self._odds, k=size)
        if self._order[0] != epoch:
            shuffler = np.random.default_rng([self._recipe.training.seed, epoch])
            self._order = epoch, shuffler.permutation(len(self._photos)).tolist()
        order = self._order[1]
        return [self._photos[order[i % len(order)]] for i in range(step * size, (step + 1) * size)]

    def _made_up(self, photo: Sample, rng: Rng) -> tuple[Pixels, Labels] | None:
        """What is shown in place of the photo, if anything."""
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

    def _retaken(self, photo: Sample, rng: Rng) -> tuple[Pixels, Labels]:
        pixels, labels = photo.pixels, labels_of(photo)
        if not self._recipe.data.augment:
            return pixels, labels
        mirrored = tuple(self._mirror.get(label, UNKNOWN) for label in labels)
        if UNKNOWN not in mirrored and rng.chance(0.5):
            pixels, labels = pixels[:, ::-1], mirrored
        designs = self._stock.known.get(photo.label)
        return self._shots.retaken(pixels, rng, designs[0] if designs else None), labels


def _odds(photos: list[Sample], balance: float) -> list[float]:
    """How often to draw each photo: a rare class's more often, near copies less."""
    classes, groups = Counter(each.label for each in photos), Counter(each.group for each in photos)
    return [
        classes[photo.label] ** -balance * groups[photo.group] ** -_NEAR_COPY_DISCOUNT
        for photo in photos
    ]
