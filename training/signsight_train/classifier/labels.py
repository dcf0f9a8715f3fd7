"""Turn class labels into the classifier's targets.

A label may be partial: a data set's folder that mixes several classes says only that each of its
pictures shows one of them. So a target marks every class that its picture may show.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from signsight.catalogue import SignClass, meaning_of
from signsight.model.networks.preprocess import Preprocessing
from signsight.primitives.arrays import Floats
from signsight_train.datasets.dataset import UNKNOWN, Sample

Labels: TypeAlias = tuple[int, ...]  # The classes that one picture may show. Most have just one.

# Target value, in place of 0 (wrong class) or 1 (correct class), for a class that the loss leaves
# out of a picture's softmax.
IGNORED_OUTPUT = -1


def labels_of(sample: Sample) -> Labels:
    """Return the classes that a sample may show: several if its label is ambiguous, or one."""
    return sample.variants or (sample.label,)


def allowed_outputs(labels: Sequence[Labels], outputs: int) -> Floats:
    """Return multi-hot targets of shape (pictures, outputs). UNKNOWN (-1) is the last output."""
    allowed = np.zeros((len(labels), outputs), np.float32)
    for row, each in zip(allowed, labels, strict=True):
        row[list(each)] = 1
    return allowed


def as_batch(
    samples: list[Sample], preprocessing: Preprocessing, outputs: int
) -> tuple[Floats, Floats]:
    """Return the samples' preprocessed inputs and multi-hot targets, without augmentation."""
    inputs = preprocessing.batch([preprocessing.view(sample.pixels) for sample in samples])
    return inputs, allowed_outputs([*map(labels_of, samples)], outputs)


def mirror_labels(classes: list[SignClass]) -> dict[int, int]:
    """Map each class's label to the label of its horizontally mirrored image.

    The value is UNKNOWN if the mirror image is none of the classes. A class is left out if the
    catalogue does not say what its mirror image means.
    """
    known = {label: meaning for label, each in enumerate(classes) if (meaning := meaning_of(each))}
    labels = {meaning.key: label for label, meaning in known.items()}
    return {
        label: labels.get(meaning.mirror_image or "", UNKNOWN)
        for label, meaning in known.items()
        if meaning.mirror_image or meaning.is_no_sign_in_a_mirror
    }
