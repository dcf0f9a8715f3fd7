"""Run the classifier and the refiner on all candidate boxes, in one batch for each network."""

import numpy as np

from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator, Patch
from signsight.model.panorama import extent
from signsight.model.stages.candidates import Candidates
from signsight.primitives.arrays import Floats, softmax

# From this probability of the refiner on, a sign counts as printed on a direction board. It is
# above one half, because a sign on a pole before a plain sky looks much the same in a small patch.
_MIN_ON_BOARD_PROBABILITY = 0.8
# If the refiner says that a sign is printed on a direction board, it is run again on crops that are
# wider by these factors, and each run must say so too. A wider crop shows the board's place names,
# which a beam or a post in front of the sky does not have.
_WIDER_PATCH_FACTORS = (1.4, 1.8)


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
        for factor in _WIDER_PATCH_FACTORS:
            if rows := np.flatnonzero(on_board >= _MIN_ON_BOARD_PROBABILITY).tolist():
                on_board[rows] = _on_board_in_wider_patch(batch, rows, locator, factor)
    batch.on_board = on_board >= _MIN_ON_BOARD_PROBABILITY


def _on_board_in_wider_patch(
    batch: Candidates, rows: list[int], locator: Locator, factor: float
) -> Floats:
    """Run the refiner on these candidates' boxes, enlarged by `factor`.

    Returns:
        For each candidate, the probability that its sign is printed on a direction board.
    """
    pictures = [batch.pictures[row] for row in rows]
    boxes = [batch.boxes[row].grown(factor) for row in rows]
    return locator.scores([*map(Patch.cut, pictures, boxes)], [*map(extent, pictures)])[1]
