"""Run the classifier and the refiner on all candidate boxes, in one batch for each network."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.panorama import extent
from signsight.model.stages.crop import Candidate
from signsight.primitives.arrays import Floats, softmax


class Scores(NamedTuple):
    """The networks' outputs, with one row for each candidate."""

    softmax: Floats  # The class probabilities. "None of these" is last, if the model has it.
    objectness: Floats  # The refiner's score, which is 0 for a candidate without a patch.
    on_board: Floats  # The refiner's probability that the sign is printed on a direction board.


def classify(
    candidates: Sequence[Candidate], classifier: Classifier, locator: Locator | None
) -> Scores:
    """Return the class probabilities and the objectness of each candidate."""
    objectness, on_board = np.zeros((2, len(candidates)), np.float32)
    patches = {row: each.patch for row, each in enumerate(candidates) if each.patch}
    if locator and patches:
        bounds = [extent(candidates[row].picture) for row in patches]
        rows = list(patches)
        objectness[rows], on_board[rows] = locator.scores(list(patches.values()), bounds)
    return Scores(_mean_softmax(candidates, classifier), objectness, on_board)


def _mean_softmax(candidates: Sequence[Candidate], classifier: Classifier) -> Floats:
    """Return each box's softmax, averaged over its crops (test-time augmentation)."""
    rows = softmax(classifier.logits([view for each in candidates for view in each.views]))
    if len(rows) == len(candidates):
        return rows
    counts = np.array([len(each.views) for each in candidates])
    sums: Floats = np.add.reduceat(rows, counts.cumsum() - counts)
    sums /= counts[:, None]
    return sums
