"""Training pictures for the classifier: photos, drawings, and pictures of none of its classes."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from signsight.arrays import Floats, Pixels, resize
from signsight.box import Box
from signsight_train.batches import run_in_batches
from signsight_train.datasets import gtsrb
from signsight_train.datasets.dataset import UNKNOWN, Sample
from signsight_train.recipe import Recipe
from signsight_train.synthesis import sprites
from signsight_train.synthesis.backgrounds import Backgrounds, generated
from signsight_train.synthesis.camera import photograph
from signsight_train.synthesis.geometry import reframe
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.sprites import Drawn, Sprite
from signsight_train.synthesis.wear import wear

Maker: TypeAlias = Callable[[Rng], Pixels]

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
        rng, preprocessing = Rng(f"{self._seed}/mine/{epoch}"), self._recipe.input
        pictures = [self._no_sign(rng) for _ in range(count)]
        logits = run_in_batches(network, preprocessing.batch([*map(preprocessing.view, pictures)]))
        lead = logits[:, :-1].max(axis=1) - logits[:, -1]
        self._look_alikes = [pictures[index] for index in np.argsort(-lead)[: count // 20 + 1]]

    def batch(self, epoch: int, step: int) -> tuple[Floats, Floats]:
        recipe = self._recipe
        rng = Rng(f"{self._seed}/{epoch}/{step}")
        photos = self._pick(epoch, step, rng)
        examples = [self._example(photo, rng) for photo in photos]
        views = [recipe.input.view(pixels) for pixels, _ in examples]
        return recipe.input.batch(views), np.array([label for _, label in examples])

    def drawn_sign(self, sprite: Sprite, rng: Rng, fill: float | None = None) -> Pixels:
        side = self._side
        canvas = self._backgrounds.any(rng, side)
        width = height = side * (fill or rng.triangular(0.64, 1.04, 0.84))
        if rng.chance(0.2):  # Seen from aside, and framed without regard to that.
            squeeze = rng.uniform(0.7, 1)
            width, height = rng.choice(((width * squeeze, height), (width, height * squeeze)))
        x, y = (
            side / 2 + rng.gauss(0, 0.7 + 0.12 * max(side - extent, 0))
            for extent in (width, height)
        )
        box = Box.around(x, y, width, height)
        if rng.chance(0.5):
            sprites.mount(canvas, box, rng)
        sprite.paste(canvas, box, rng, steepness=rng.choice((0.15, 0.3, 0.7, 1.1, 1.7)))
        for chance in (0.4, 0.08):
            if rng.chance(chance):
                wear(canvas, box, rng)
        if rng.chance(0.25):
            distant = rng.randint(side * 2 // 5, side * 3 // 4)
            return photograph(resize(canvas, distant, distant), rng, harshness=0.3)
        return canvas if rng.chance(0.1) else photograph(canvas, rng, harshness=0.9)

    def _pick(self, epoch: int, step: int, rng: Rng) -> list[Sample]:
        size = self._recipe.training.batch_size
        if self._recipe.data.balance:
            return rng.choices(self._photos, cum_weights=self._odds, k=size)
        if self._order[0] != epoch:
            shuffler = np.random.default_rng([self._recipe.training.seed, epoch])
            self._order = epoch, shuffler.permutation(len(self._photos)).tolist()
        order = self._order[1]
        return [self._photos[order[i % len(order)]] for i in range(step * size, (step + 1) * size)]

    def _example(self, photo: Sample, rng: Rng) -> tuple[Pixels, int]:
        data, kind = self._recipe.data, rng.random()
        if kind < data.unknown * sum(self._unknown_kinds.values()):
            make = rng.choices(*zip(*self._unknown_kinds.items(), strict=True))[0]
            return make(rng), UNKNOWN
        if kind > 1 - data.drawn and self._drawn_labels:
            # Half by the photos' odds: speed limits are common, and the hardest to tell apart.
            by_photo = rng.chance(0.5) and photo.label in self._drawn.known
            label = photo.label if by_photo else rng.choice(self._drawn_labels)
            return self.drawn_sign(rng.choice(self._drawn.known[label]), rng), label
        if not data.augment:
            return photo.pixels, photo.label
        if self._is_gtsrb and photo.label in gtsrb.MIRRORED and rng.chance(0.5):
            return self._retaken(cv2.flip(photo.pixels, 1), rng), gtsrb.MIRRORED[photo.label]
        return self._retaken(photo.pixels, rng), photo.label

    def _retaken(self, pixels: Pixels, rng: Rng) -> Pixels:
        side = self._side
        canvas = reframe(pixels, rng, side, steepness=rng.choice((0.15, 0.35, 0.6, 1.0)))
        if rng.chance(0.25):
            # Paint at full brightness, or a sticker would outshine a dark photo.
            gain = 255 / max(int(canvas.max()), 40)
            canvas = cv2.convertScaleAbs(canvas, None, gain)
            wear(canvas, Box(0, 0, side, side).grown(0.8), rng)
        # A distant sign has no detail to spare.
        return photograph(canvas, rng, harshness=0.7 if len(pixels) > 36 else 0.25)

    def _no_sign(self, rng: Rng) -> Pixels:
        backgrounds, kind = self._backgrounds, rng.random()
        if kind < 0.7 and backgrounds.negatives:
            pixels = rng.choice(backgrounds.negatives).pixels
            if rng.chance(0.6):
                return cv2.flip(pixels, 1) if rng.chance(0.5) else pixels
            (height, width), part = pixels.shape[:2], rng.uniform(0.45, 0.9)
            x, y = rng.random() * (1 - part), rng.random() * (1 - part)
            left, top, right, bottom = Box(x, y, part, part).scaled(width, height).corners()
            return pixels[min(top, height - 1) : bottom, min(left, width - 1) : right]
        if kind < 0.85 and backgrounds.streets:
            street = rng.choice(backgrounds.streets)
            # Small enough to frame a road marking; GTSDB's unlabelled signs are rarely hit.
            if box := street.empty_box(rng, 16):
                return street.patch(box, self._side)
        return generated(rng, self._side)

    def _available_unknown_kinds(self) -> dict[Maker, float]:
        """Each kind's part of the recipe's share. Without material, a part stays unused."""

        def other_sign(rng: Rng) -> Pixels:
            return self.drawn_sign(rng.choice(self._drawn.other), rng)

        def mirrored(rng: Rng) -> Pixels:
            return self._retaken(cv2.flip(rng.choice(self._mirrorable).pixels, 1), rng)

        def look_alike(rng: Rng) -> Pixels:
            pixels = rng.choice(self._look_alikes) if self._look_alikes else self._no_sign(rng)
            return pixels if rng.chance(0.5) else self._retaken(pixels, rng)

        def false_alarm(rng: Rng) -> Pixels:
            return self._retaken(rng.choice(self._false_alarms).pixels, rng)

        def too_distant(rng: Rng) -> Pixels:
            """The locator's job: here the classifier could only guess."""
            sprite = rng.choice(self._drawn.known[rng.choice(self._drawn_labels)])
            return self.drawn_sign(sprite, rng, fill=rng.uniform(0.15, 0.45))

        kinds: list[tuple[Maker, float, object]] = [
            (other_sign, 0.45, self._drawn.other),
            (self._no_sign, 0.15, True),
            (look_alike, 0.2, True),
            (mirrored, 0.07, self._mirrorable),
            (false_alarm, 0.09, self._false_alarms),
            (too_distant, 0.04, self._drawn_labels),
        ]
        return {make: part for make, part, material in kinds if material}
