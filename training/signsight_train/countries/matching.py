"""Run a trained classifier on a new country's drawings, to find the classes that they show.

Each drawing is pasted into several synthetic images. Clean frontal views decide which class it
resembles, and degraded street views measure whether the model already recognizes it.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from signsight.catalogue import SignClass
from signsight.primitives.arrays import Floats, Pixels, softmax
from signsight.primitives.box import Box
from signsight.runtime.session import Session
from signsight_train.classifier.mining import CropScorer
from signsight_train.datasets.drawings import Drawing
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import Recipe
from signsight_train.synthesis.backgrounds import Backgrounds
from signsight_train.synthesis.rng import Rng
from signsight_train.synthesis.shots import CropRenderer
from signsight_train.synthesis.sprites import Sprite

# To find the known class that a new country's sign drawing shows, the classifier's probabilities
# are averaged over this many renderings of the drawing on plain backgrounds.
_CLEAN_VIEW_COUNT = 16
# Side, in pixels, of the plain square image onto which a new country's sign drawing is pasted, so
# that the classifier can match it to a known class.
_VIEW_SIDE = 64
# Range of a sign drawing's longer side, as a fraction of the image's side, when it is pasted onto a
# plain background for the classifier to match it to a known class.
_FILL_RANGE = (0.7, 0.95)
# Strength of the random perspective warp (0 is frontal, 1 is strong) on a sign drawing that the
# classifier is to match to a known class. The low value keeps the sign easy to recognize.
_VIEW_STEEPNESS = 0.15
# A new country's sign that matches no known class is put in a category (such as danger signs) if
# that category's classes hold more than this fraction of the classifier's probability for all
# classes.
_MIN_CATEGORY_PROBABILITY = 0.5


@dataclass
class DrawingPrediction:
    """The classifier's mean probabilities over plain frontal renderings of one sign drawing."""

    probabilities: Floats  # One value for each of `classes`, without "none of these".
    classes: list[SignClass]

    @property
    def best(self) -> int:
        """The label of the likeliest class."""
        return int(self.probabilities.argmax())

    @property
    def confidence(self) -> float:
        """The probability of the likeliest class."""
        return float(self.probabilities.max())

    @property
    def category(self) -> str | None:
        """The category whose classes hold most of the probability, or None if none does.

        This suits a sign that is none of the classes, as it still resembles those of its category.
        """
        totals: dict[str | None, float] = defaultdict(float)
        for sign, probability in zip(self.classes, self.probabilities.tolist(), strict=True):
            totals[sign.category] += probability
        likeliest = max(totals, key=totals.__getitem__)
        return (
            likeliest
            if totals[likeliest] > _MIN_CATEGORY_PROBABILITY * self.probabilities.sum()
            else None
        )


class Matcher:
    """Classifies synthetic views of drawings with a parent model's classifier."""

    def __init__(self, parent: ParentModel, recipe: Recipe) -> None:
        self._classes = parent.folder.manifest.classes
        self._probe = CropScorer(Session(parent.classifier), recipe.input)
        self._shots = CropRenderer(recipe, Backgrounds(), [])

    def classify(self, rgba: Pixels) -> DrawingPrediction:
        """Return the mean class probabilities over clean synthetic views of an RGBA drawing."""
        sprite, rng = Sprite.of(rgba), Rng(0)
        probabilities = softmax(
            self._probe.logits([_clean_view(sprite, rng) for _ in range(_CLEAN_VIEW_COUNT)])
        )
        return DrawingPrediction(probabilities[:, : len(self._classes)].mean(axis=0), self._classes)

    def street_views(self, drawing: Drawing, count: int, rng: Rng) -> list[Pixels]:
        """Render `count` augmented views of a drawing: small, worn, blurred or seen at an angle."""
        sprite = Sprite.of(drawing.rgba, drawing)
        return [self._shots.drawn(sprite, rng) for _ in range(count)]

    def accuracy_on(self, views: list[Pixels], label: int, competitors: list[int]) -> float:
        """Return the fraction of `views` where `label` beats `competitors` and "none of these"."""
        logits = self._probe.logits(views)
        outputs = [label, *competitors, *range(len(self._classes), logits.shape[1])]
        return float((logits[:, outputs].argmax(axis=1) == 0).mean())


def _clean_view(sprite: Sprite, rng: Rng) -> Pixels:
    """Paste a sign almost frontally on a plain, grayish background of random brightness."""
    canvas = np.full((_VIEW_SIDE, _VIEW_SIDE, 3), rng.jittered(rng.gray(60, 200), 30), np.uint8)
    longest = _VIEW_SIDE * rng.uniform(*_FILL_RANGE)
    size = longest * min(sprite.aspect, 1), longest / max(sprite.aspect, 1)
    sprite.paste(
        canvas, Box.around(_VIEW_SIDE / 2, _VIEW_SIDE / 2, *size), rng, steepness=_VIEW_STEEPNESS
    )
    return canvas
