"""Run the classifier and the refiner on all candidate boxes, in one batch for each network."""

import numpy as np

from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.panorama import extent
from signsight.model.stages.candidates import Candidates
from signsight.primitives.arrays import softmax

# From this probability of the refiner on, a sign counts as printed on a direction board. It is
# above one half, because a sign on a pole before a plain sky looks much the same in a small patch.
_MIN_ON_BOARD_PROBABILITY = 0.8


def classify(batch: Candidates, classifier: Classifier, locator: Locator | None) -> None:
    """Fill in the batch's `probabilities`, `objectness` and `on_board`.

    A box's probabilities are the mean softmax of its views (test-time augmentation).
    """
    batch.probabilities = softmax(classifier.logits(batch.views))
    if len(batch.views) > len(batch.boxes):
        view_counts = np.diff(batch.first_views, append=len(batch.views))
        batch.probabilities = np.add.reduceat(batch.probabilities, batch.first_views)
        batch.probabilities /= view_counts[:, None]
    batch.objectness, on_board = np.zeros((2, len(batch.boxes)), np.float32)
    if locator and (rows := [*batch.patches]):
        bounds = [extent(batch.pictures[row]) for row in rows]
        batch.objectness[rows], on_board[rows] = locator.scores([*batch.patches.values()], bounds)
    batch.on_board = on_board >= _MIN_ON_BOARD_PROBABILITY
