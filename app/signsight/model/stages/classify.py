"""Ask both networks about all candidates, in one batch each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.model.networks.classifier import Classifier
from signsight.model.networks.locator import Locator
from signsight.model.panorama import extent
from signsight.model.stages.crop import Candidate
from signsight.primitives.arrays import Floats, softmax


class Scores(NamedTuple):
    softmax: Floats  # (candidates, outputs), with "none of these" last if the model has it.
    objectness: Floats  # (candidates,), and 0 for one that has no patch.


def classify(
    candidates: Sequence[Candidate], classifier: Classifier, locator: Locator | None
) -> Scores:
    objectness = np.zeros(len(candidates), np.float32)
    patches = {row: each.patch for row, each in enumerate(candidates) if each.patch}
    if locator and patches:
        bounds = [extent(candidates[row].picture) for row in patches]
        objectness[list(patches)] = locator.objectness(list(patches.values()), bounds)
    return Scores(_mean_softmax(candidates, classifier), objectness)


def _mean_softmax(candidates: Sequence[Candidate], classifier: Classifier) -> Floats:
    rows = softmax(classifier.logits([view for each in candidates for view in each.views]))
    if len(rows) == len(candidates):
        return rows
    counts = np.array([len(each.views) for each in candidates])
    sums: Floats = np.add.reduceat(rows, counts.cumsum() - counts)
    sums /= counts[:, None]
    return sums
