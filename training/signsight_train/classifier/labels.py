"""What a picture's label permits. A folder that mixes classes permits each of them."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from signsight.catalogue import SignClass, meaning_of
from signsight.model.networks.preprocess import Preprocessing
from signsight.primitives.arrays import Floats
from signsight_train.datasets.dataset import UNKNOWN, Sample

Labels: TypeAlias = tuple[int, ...]

NO_RIVAL = -1  # In place of 0 or 1, for an output that a picture says nothing about.


def labels_of(sample: Sample) -> Labels:
    return sample.variants or (sample.label,)


def allowed_outputs(labels: Sequence[Labels], outputs: int) -> Floats:
    """A row for each picture, with 1 for each of its labels. UNKNOWN is the last output."""
    allowed = np.zeros((len(labels), outputs), np.float32)
    for row, each in zip(allowed, labels, strict=True):
        row[list(each)] = 1
    return allowed


def as_batch(
    samples: list[Sample], preprocessing: Preprocessing, outputs: int
) -> tuple[Floats, Floats]:
    inputs = preprocessing.batch([preprocessing.view(sample.pixels) for sample in samples])
    return inputs, allowed_outputs([*map(labels_of, samples)], outputs)


def mirror_labels(classes: list[SignClass]) -> dict[int, int]:
    """The label of each class's mirror image, where its meaning is clear."""
    known = {label: meaning for label, each in enumerate(classes) if (meaning := meaning_of(each))}
    labels = {meaning.key: label for label, meaning in known.items()}
    return {
        label: labels.get(meaning.mirror_image or "", UNKNOWN)
        for label, meaning in known.items()
        if meaning.mirror_image or meaning.is_no_sign_in_a_mirror
    }
