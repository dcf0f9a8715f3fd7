"""Collect the data on which the gate is fitted.

The model runs on labelled scenes and on photos without signs. Each candidate box is matched to the
ground truth by IoU, and recorded with its scores and with whether its top class is right.
"""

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
from signsight_train.datasets.scenes import NON_SIGN_KINDS, Scene

# Lowest IoU at which a detector's box counts as a detection of a labelled sign, when the confidence
# thresholds are fitted on validation scenes.
_MIN_MATCH_IOU = 0.5
# When the confidence thresholds are fitted, a detection that matches no labelled sign is not
# counted as a false positive if more than this fraction of its area lies inside one. Inference
# removes such parts of signs in a later stage.
_MAX_FRACTION_INSIDE_SIGN = 0.5
# When the confidence thresholds are fitted, a detection in a street scene that matches no labelled
# sign counts as a false positive only from this size, in pixels. Smaller signs often have no label.
_MIN_FALSE_POSITIVE_SIZE = 16


class Examples(NamedTuple):
    """The judged candidate boxes, as parallel arrays with one row for each box.

    Attributes:
        evidence: The gate's three inputs: the objectness logit, the logit of the classifier's
            confidence, and that second logit times the box's relative size.
        is_right: Whether the box's most probable class is correct.
        has_class: False if the box matches a sign whose label does not give its class.
        photo: The index of the box's photo among the photos without signs, or -1 for a scene.
    """

    evidence: Floats
    is_right: NDArray[np.bool_]
    has_class: NDArray[np.bool_]
    photo: NDArray[np.int_]


class _GroundTruth(NamedTuple):
    """A labelled sign's bounding box, and the model's classes that are correct for it."""

    box: Box
    labels: frozenset[int] | None  # The labels are None if the sign's class is not known.


def examples_in(model: Model, scenes: Sequence[Scene], photos: Sequence[Scene]) -> Examples:
    """Run the model on labelled `scenes` and on sign-free `photos`, and judge its candidates."""
    numbered = [*((-1, scene) for scene in scenes), *enumerate(photos)]
    parts = in_parallel(lambda each: _examples(model, *each), numbered, "Fitting the decision")
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _examples(model: Model, photo: int, scene: Scene) -> Examples:
    """Judge the model's candidate boxes in one picture against that picture's labels.

    `photo` is the picture's index among the photos without signs, or -1 for a labelled scene.
    """
    search = Search.for_scene(Picture(scene.file.read_bytes()))
    batch = model.pipeline.scored([search])
    batch.probabilities = batch.probabilities[:, : len(model.classes)]
    truths = _ground_truths(scene, model.classes)
    judged_rows, outcomes = [], []
    for row, box in enumerate(batch.boxes):
        truth = next((each for each in truths if each.box.iou(box) >= _MIN_MATCH_IOU), None)
        is_part = any(box.share_inside(each.box) > _MAX_FRACTION_INSIDE_SIGN for each in truths)
        is_small = photo < 0 and box.size < _MIN_FALSE_POSITIVE_SIZE
        is_doubtful = is_part or is_small or not scene.boxes_every_sign
        if not batch.is_crop[row] and (truth or not is_doubtful):
            labels = truth.labels if truth else frozenset()
            is_right = int(batch.probabilities[row].argmax()) in (labels or ())
            judged_rows.append(row)
            outcomes.append((is_right, labels is not None))
    right, has_class = np.array(outcomes, bool).reshape(-1, 2).T
    inputs = evidence(batch, judged_rows)
    return Examples(inputs, right, has_class, np.full(len(judged_rows), photo))


def _ground_truths(scene: Scene, classes: Sequence[SignClass]) -> list[_GroundTruth]:
    """Return all of a scene's labelled signs, including those outside the data set's classes."""
    truths = [_GroundTruth(box, frozenset([label])) for box, label in scene.signs]
    label_by_key = {
        known.key: label for label, each in enumerate(classes) if (known := meaning_of(each))
    }
    for box, kind in scene.others:
        if kind not in NON_SIGN_KINDS:
            keys = [each.key for each in meanings_under(kind)]
            labels = frozenset(label_by_key[key] for key in keys if key in label_by_key)
            truths.append(_GroundTruth(box, labels if keys else None))
    return truths
