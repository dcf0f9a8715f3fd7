"""Ask a trained classifier which of its classes a new country's drawings show."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from signsight.catalogue import SignClass
from signsight.primitives.arrays import Floats, Pixels, softmax
from signsight.primitives.box import Box
from signsight.runtime.session import Session
from signsight_train.classifier.mining import Probe
from signsight_train.datasets.drawings import Drawing
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import Shots
from signsight_train.synthesis.sprites import Sprite

_VIEWS = 16
_SIDE = 64
_FILLS = (0.7, 0.95)
_MOST = 0.5  # Of the classes' odds: what one category needs to be taken for the drawing's.


@dataclass
class Opinion:
    """The mean probability of each class, over several views of one drawing."""

    clear: Floats  # In views from the front, in good light.
    classes: list[SignClass]

    @property
    def best(self) -> int:
        return int(self.clear.argmax())

    @property
    def confidence(self) -> float:
        return float(self.clear.max())

    @property
    def category(self) -> str | None:
        """A sign that is none of the classes still resembles those of its own kind."""
        odds: dict[str | None, float] = defaultdict(float)
        for sign, probability in zip(self.classes, self.clear.tolist(), strict=True):
            odds[sign.category] += probability
        likeliest = max(odds, key=odds.__getitem__)
        return likeliest if odds[likeliest] > _MOST * self.clear.sum() else None


class Matcher:
    def __init__(self, parent: ParentModel, recipe: Recipe) -> None:
        self._classes = parent.folder.manifest.classes
        self._probe = Probe(Session(parent.classifier), recipe.input)
        self._shots = Shots(recipe, Backgrounds(), [])

    def opinion_of(self, rgba: Pixels) -> Opinion:
        sprite, rng = Sprite.of(rgba), Rng(0)
        odds = softmax(self._probe.logits([_clear_view(sprite, rng) for _ in range(_VIEWS)]))
        return Opinion(odds[:, : len(self._classes)].mean(axis=0), self._classes)

    def street_views(self, drawing: Drawing, count: int, rng: Rng) -> list[Pixels]:
        """As a camera might see it: small, worn, blurred or from aside."""
        sprite = Sprite.of(drawing.rgba, drawing)
        return [self._shots.drawn(sprite, rng) for _ in range(count)]

    def share_right(self, views: list[Pixels], label: int, rivals: list[int]) -> float:
        """How many of these views it gives to that class, rather than to a rival or to none."""
        logits = self._probe.logits(views)
        outputs = [label, *rivals, *range(len(self._classes), logits.shape[1])]
        return float((logits[:, outputs].argmax(axis=1) == 0).mean())


def _clear_view(sprite: Sprite, rng: Rng) -> Pixels:
    canvas = np.full((_SIDE, _SIDE, 3), rng.near(rng.gray(60, 200), 30), np.uint8)
    longest = _SIDE * rng.uniform(*_FILLS)
    size = longest * min(sprite.aspect, 1), longest / max(sprite.aspect, 1)
    sprite.paste(canvas, Box.around(_SIDE / 2, _SIDE / 2, *size), rng, steepness=0.15)
    return canvas
