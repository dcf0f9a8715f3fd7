"""Training pictures for the classifier: photos, drawings, and pictures of none of its classes."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from app.recognition.box import Box
from app.recognition.preprocess import Floats, Pixels, resize
from training.batches import run_in_batches
from training.datasets import gtsrb
from training.datasets.dataset import UNKNOWN, Sample
from training.recipe import Recipe
from training.synthesis import sprites
from training.synthesis.backgrounds import Backgrounds, generated
from training.synthesis.camera import photograph
from training.synthesis.dice import Dice
from training.synthesis.geometry import reframe
from training.synthesis.sprites import Drawn, Sprite
from training.synthesis.wear import wear

Maker: TypeAlias = Callable[[Dice], Pixels]

_MAX_VARIANTS = 200


def variants_for(recipe: Recipe, steps: int) -> int:
    """How many variants of each drawing a run of this length can make use of."""
    pictures = recipe.training.epochs * steps * recipe.training.batch_size
    return min(pictures // 5000 + 1, _MAX_VARIANTS)


class Examples:
    def __init__(
        self,
        recipe: Recipe,
        seed: str,
        photos: list[Sample],
        backgrounds: Backgrounds,
        drawn: Drawn,
        is_gtsrb: bool,
    ) -> None:
        self._recipe, self._backgrounds, self._drawn = recipe, backgrounds, drawn
        self._seed, self._is_gtsrb = seed, is_gtsrb
        self._side = recipe.input.size * 3 // 2
        self._photos = [photo for photo in photos if photo.label != UNKNOWN]
        self._false_alarms = [photo for photo in photos if photo.label == UNKNOWN]
        self._mirrorable = [
            photo
            for photo in self._photos
            if is_gtsrb and photo.label in gtsrb.UNKNOWN_WHEN_MIRRORED and len(photo.pixels) >= 40
        ]
        labels = np.array([photo.label for photo in self._photos])
        self._odds = np.cumsum(np.bincount(labels)[labels] ** -recipe.data.balance).tolist()
        self._drawn_labels = sorted(drawn.known)
        self._look_alikes: list[Pixels] = []
        self._unknown_kinds = self._available_unknown_kinds()
        self._order: tuple[int, list[int]] = (-1, [])

    def mine(self, network: Callable[[Floats], Floats], epoch: int, count: int) -> None:
        """Of `count` pictures with no sign, keep those that the network likeliest takes for one."""
        dice, preprocessing = Dice(f"{self._seed}/mine/{epoch}"), self._recipe.input
        pictures = [self._no_sign(dice) for _ in range(count)]
        logits = run_in_batches(network, preprocessing.batch([*map(preprocessing.view, pictures)]))
        lead = logits[:, :-1].max(axis=1) - logits[:, -1]
        self._look_alikes = [pictures[index] for index in np.argsort(-lead)[: count // 20 + 1]]

    def batch(self, epoch: int, step: int) -> tuple[Floats, Floats]:
        recipe = self._recipe
        dice = Dice(f"{self._seed}/{epoch}/{step}")
        photos = self._pick(epoch, step, dice)
        examples = [self._example(photo, dice) for photo in photos]
        views = [recipe.input.view(pixels) for pixels, _ in examples]
        return recipe.input.batch(views), np.array([label for _, label in examples])

    def drawn_sign(self, sprite: Sprite, dice: Dice, fill: float | None = None) -> Pixels:
        side = self._side
        canvas = self._backgrounds.any(dice, side)
        width = height = side * (fill or dice.triangular(0.64, 1.04, 0.84))
        if dice.chance(0.2):  # Seen from aside, and framed without regard to that.
            squeeze = dice.uniform(0.7, 1)
            width, height = dice.choice(((width * squeeze, height), (width, height * squeeze)))
        x, y = (
            side / 2 + dice.gauss(0, 0.7 + 0.12 * max(side - extent, 0))
            for extent in (width, height)
        )
        box = Box.around(x, y, width, height)
        if dice.chance(0.5):
            sprites.mount(canvas, box, dice)
        sprite.paste(canvas, box, dice, steepness=dice.choice((0.15, 0.3, 0.7, 1.1, 1.7)))
        for chance in (0.4, 0.08):
            if dice.chance(chance):
                wear(canvas, box, dice)
        if dice.chance(0.25):
            distant = dice.randint(side * 2 // 5, side * 3 // 4)
            return photograph(resize(canvas, distant, distant), dice, harshness=0.3)
        return canvas if dice.chance(0.1) else photograph(canvas, dice, harshness=0.9)

    def _pick(self, epoch: int, step: int, dice: Dice) -> list[Sample]:
        size = self._recipe.training.batch_size
        if self._recipe.data.balance:
            return dice.choices(self._photos, cum_weights=self._odds, k=size)
        if self._order[0] != epoch:
            shuffler = np.random.default_rng([self._recipe.training.seed, epoch])
            self._order = epoch, shuffler.permutation(len(self._photos)).tolist()
        order = self._order[1]
        return [self._photos[order[i % len(order)]] for i in range(step * size, (step + 1) * size)]

    def _example(self, photo: Sample, dice: Dice) -> tuple[Pixels, int]:
        data, kind = self._recipe.data, dice.random()
        if kind < data.unknown * sum(self._unknown_kinds.values()):
            make = dice.choices(*zip(*self._unknown_kinds.items(), strict=True))[0]
            return make(dice), UNKNOWN
        if kind > 1 - data.drawn and self._drawn_labels:
            # Half by the photos' odds: speed limits are common, and the hardest to tell apart.
            by_photo = dice.chance(0.5) and photo.label in self._drawn.known
            label = photo.label if by_photo else dice.choice(self._drawn_labels)
            return self.drawn_sign(dice.choice(self._drawn.known[label]), dice), label
        if not data.augment:
            return photo.pixels, photo.label
        if self._is_gtsrb and photo.label in gtsrb.MIRRORED and dice.chance(0.5):
            return self._retaken(cv2.flip(photo.pixels, 1), dice), gtsrb.MIRRORED[photo.label]
        return self._retaken(photo.pixels, dice), photo.label

    def _retaken(self, pixels: Pixels, dice: Dice) -> Pixels:
        side = self._side
        canvas = reframe(pixels, dice, side, steepness=dice.choice((0.15, 0.35, 0.6, 1.0)))
        if dice.chance(0.25):
            # Paint at full brightness, or a sticker would outshine a dark photo.
            gain = 255 / max(int(canvas.max()), 40)
            canvas = cv2.convertScaleAbs(canvas, None, gain)
            wear(canvas, Box(0, 0, side, side).grown(0.8), dice)
        # A distant sign has no detail to spare.
        return photograph(canvas, dice, harshness=0.7 if len(pixels) > 36 else 0.25)

    def _no_sign(self, dice: Dice) -> Pixels:
        backgrounds, kind = self._backgrounds, dice.random()
        if kind < 0.7 and backgrounds.negatives:
            pixels = dice.choice(backgrounds.negatives).pixels
            if dice.chance(0.6):
                return cv2.flip(pixels, 1) if dice.chance(0.5) else pixels
            (height, width), part = pixels.shape[:2], dice.uniform(0.45, 0.9)
            x, y = dice.random() * (1 - part), dice.random() * (1 - part)
            left, top, right, bottom = Box(x, y, part, part).scaled(width, height).corners()
            return pixels[min(top, height - 1) : bottom, min(left, width - 1) : right]
        if kind < 0.85 and backgrounds.streets:
            street = dice.choice(backgrounds.streets)
            # Small enough to frame a road marking; GTSDB's unlabelled signs are rarely hit.
            if box := street.empty_box(dice, 16):
                return street.patch(box, self._side)
        return generated(dice, self._side)

    def _available_unknown_kinds(self) -> dict[Maker, float]:
        """Each kind's part of the recipe's share. Without material, a part stays unused."""

        def other_sign(dice: Dice) -> Pixels:
            return self.drawn_sign(dice.choice(self._drawn.other), dice)

        def mirrored(dice: Dice) -> Pixels:
            return self._retaken(cv2.flip(dice.choice(self._mirrorable).pixels, 1), dice)

        def look_alike(dice: Dice) -> Pixels:
            pixels = dice.choice(self._look_alikes) if self._look_alikes else self._no_sign(dice)
            return pixels if dice.chance(0.5) else self._retaken(pixels, dice)

        def false_alarm(dice: Dice) -> Pixels:
            return self._retaken(dice.choice(self._false_alarms).pixels, dice)

        def too_distant(dice: Dice) -> Pixels:
            """The locator's job: here the classifier could only guess."""
            sprite = dice.choice(self._drawn.known[dice.choice(self._drawn_labels)])
            return self.drawn_sign(sprite, dice, fill=dice.uniform(0.15, 0.45))

        kinds: list[tuple[Maker, float, object]] = [
            (other_sign, 0.45, self._drawn.other),
            (self._no_sign, 0.15, True),
            (look_alike, 0.2, True),
            (mirrored, 0.07, self._mirrorable),
            (false_alarm, 0.09, self._false_alarms),
            (too_distant, 0.04, self._drawn_labels),
        ]
        return {make: part for make, part, material in kinds if material}
