"""The candidates that a model finds in labelled scenes, with what each of them really is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from signsight.catalogue import SignClass, meaning_of, meanings_under
from signsight.model.model import Model
from signsight.model.search import Search
from signsight.model.stages.decide import evidence
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Floats
from signsight.primitives.box import Box
from signsight_train.console import in_parallel
from signsight_train.datasets.scenes import NO_SIGNS, Scene

_SAME_BOX = 0.5  # IoU.
_PART = 0.5  # The share of a box within a marked sign, from which `select` deals with it.
_MARKED_SIZE = 16  # In pixels. In a street, smaller signs often have no box.


class Examples(NamedTuple):
    """A row for each candidate."""

    evidence: Floats  # The gate's inputs.
    is_right: NDArray[np.bool_]  # Whether its likeliest class is.
    has_class: NDArray[np.bool_]  # False for a sign whose label does not say which it is.
    photo: NDArray[np.int_]  # The number of its photo if that has no signs, and else -1.


class _Truth(NamedTuple):
    box: Box
    labels: frozenset[int] | None  # None if the class is not known.


def examples_in(model: Model, scenes: Sequence[Scene], photos: Sequence[Scene]) -> Examples:
    """`photos` are those without any sign."""
    numbered = [*((-1, scene) for scene in scenes), *enumerate(photos)]
    parts = in_parallel(lambda each: _examples(model, *each), numbered, "Fitting the decision")
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _examples(model: Model, photo: int, scene: Scene) -> Examples:
    search = Search.for_scene(Picture(scene.file.read_bytes()))
    _, (candidates,), scores = model.pipeline.scored([search])
    probabilities = scores.softmax[:, : len(model.classes)]
    truths = _truths(scene, model.classes)
    judged, verdicts = [], []
    for row, box in enumerate(each.box for each in candidates):
        truth = next((each for each in truths if each.box.iou(box) >= _SAME_BOX), None)
        is_doubtful = any(box.share_inside(each.box) > _PART for each in truths) or (
            photo < 0 and box.size < _MARKED_SIZE
        )
        if not candidates[row].is_crop and (truth or not is_doubtful):
            labels = truth.labels if truth else frozenset()
            is_right = int(probabilities[row].argmax()) in (labels or ())
            judged.append(row)
            verdicts.append((is_right, labels is not None))
    right, has_class = np.array(verdicts, bool).reshape(-1, 2).T
    inputs = evidence(candidates, scores.objectness, probabilities)[judged]
    return Examples(inputs, right, has_class, np.full(len(judged), photo))


def _truths(scene: Scene, classes: Sequence[SignClass]) -> list[_Truth]:
    truths = [_Truth(box, frozenset([label])) for box, label in scene.signs]
    own = {known.key: label for label, each in enumerate(classes) if (known := meaning_of(each))}
    for box, kind in scene.others:
        if kind not in NO_SIGNS:
            keys = [each.key for each in meanings_under(kind)]
            labels = frozenset(own[key] for key in keys if key in own) if keys else None
            truths.append(_Truth(box, labels))
    return truths
