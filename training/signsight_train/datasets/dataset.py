"""The types for labelled crops, and the functions that load, relabel and split them.

A `Sample` is decoded and held in memory for training. A `Case` stays encoded until it is scored, so
that it takes the same path as an upload. A label is an index into a class list.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from signsight.catalogue import Meaning, SignClass
from signsight.errors import InputError
from signsight.picture.picture import Picture
from signsight.primitives.arrays import Pixels
from signsight_train.console import progress
from signsight_train.datasets.scenes import Scenes
from signsight_train.datasets.validation.duplicates import descriptor
from signsight_train.datasets.validation.splitting import choose_held_out, cluster_pictures
from signsight_train.skips import skip

UNKNOWN = -1  # The label of a picture that shows none of the classes.
# In pixels, as the side of a square of equal area. Larger training pictures are shrunk to this
# size, which suffices for the largest network input and bounds memory use.
MAX_SAMPLE_SIDE = 128


class Sample(NamedTuple):
    """A decoded RGB picture with its label, for training or validation."""

    pixels: Pixels
    label: int
    # Samples of one group, such as the frames of a track or the crops of a photo, stay on the same
    # side of the validation split.
    group: str
    # The possible labels, if the source does not say which of them is right.
    variants: tuple[int, ...] = ()
    name: str = ""  # Identifies the picture in a report.
    file: Path | None = None  # Set if the pixels show this whole file, and not a crop of it.


class Case(NamedTuple):
    """A picture to score, with its ground truth. The model decodes it, as it would an upload."""

    source: Path | bytes | Pixels
    label: int
    variants: tuple[int, ...] = ()  # Further labels that count as correct.
    name: str = ""  # Identifies the picture in a report, if the source is not a file.
    # The catalogue meanings that the picture may show, even if the model has no class for them.
    meanings: tuple[Meaning, ...] = ()

    def read(self) -> bytes:
        """Return the picture as the bytes of an image file."""
        if isinstance(self.source, np.ndarray):
            height, width = self.source.shape[:2]
            # A PPM file is a short header followed by the raw RGB bytes.
            return b"P6 %d %d 255\n" % (width, height) + self.source.tobytes()
        return self.source.read_bytes() if isinstance(self.source, Path) else self.source

    @property
    def answers(self) -> tuple[int, ...]:
        """All labels that count as correct. UNKNOWN among them allows "not recognized" too."""
        return self.label, *self.variants

    @property
    def file(self) -> str:
        """The picture's path, or else its name, for messages and reports."""
        return str(self.source) if isinstance(self.source, Path) else self.name


Labelled = TypeVar("Labelled", Sample, Case)


@dataclass
class Dataset:
    """A data set's classes, its crops in three parts, and its photos with bounding boxes."""

    classes: list[SignClass]
    train: list[Sample]
    # Empty unless the data comes with its own validation part.
    validation: list[Sample] = field(default_factory=list)
    test: list[Case] = field(default_factory=list)
    scenes: Scenes = field(default_factory=lambda: Scenes([], []))  # Empty for a data set of crops.


def relabelled(items: list[Labelled], labels: list[int]) -> list[Labelled]:
    """Return the items with each label n, alternative ones included, replaced by `labels[n]`.

    If a label becomes UNKNOWN, the first variant that is still known takes its place.
    """
    new = dict(enumerate(labels)) | {UNKNOWN: UNKNOWN}

    def renumbered(item: Labelled) -> Labelled:
        variants: tuple[int, ...] = tuple(new[variant] for variant in item.variants)
        known = (label for label in (new[item.label], *variants) if label != UNKNOWN)
        return item._replace(label=next(known, UNKNOWN), variants=variants)

    return [renumbered(item) for item in items]


def keep_classes(classes: list[SignClass], kept: set[int]) -> tuple[list[SignClass], list[int]]:
    """Keep only the classes whose labels are in `kept`, and renumber them from 0.

    Returns:
        The remaining classes, and the new label for each old one (UNKNOWN if it was dropped).
    """
    new = {old: label for label, old in enumerate(sorted(kept))}
    renumbered = [classes[old].model_copy(update={"class_id": new[old]}) for old in new]
    return renumbered, [new.get(old, UNKNOWN) for old in range(len(classes))]


def as_cases(samples: list[Sample]) -> list[Case]:
    """Convert decoded training samples into test cases, using the original file if any."""
    return [
        Case(each.file or each.pixels, each.label, each.variants, each.name) for each in samples
    ]


def read_samples(files: Iterable[tuple[Path, int, str]]) -> list[Sample]:
    """Decode each (path, label, group) into a sample. Unreadable files are reported as skipped."""
    samples = []
    for path, label, group in progress(list(files), "Reading pictures"):
        try:
            pixels = decode_and_shrink(path.read_bytes())
            samples.append(Sample(pixels, label, group, name=str(path), file=path))
        except (OSError, InputError) as error:
            skip(path, error)
    return samples


def decode_and_shrink(data: bytes) -> Pixels:
    """Decode an image file to RGB, shrinking it if it is larger than training needs."""
    return shrunk(Picture(data))


def shrunk(picture: Picture) -> Pixels:
    """Return a picture's pixels, shrunk if they are more than training needs."""
    return picture.resized(min(1, MAX_SAMPLE_SIDE / picture.bounds.size))


def split(
    samples: list[Sample], share: float, by_group: bool, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Split samples into (training, validation), holding out the fraction `share` of each class.

    Near-duplicates stay on the same side. If `by_group` is set, so do the samples of one group.
    """
    groups = [each.group for each in samples] if by_group else range(len(samples))
    clusters = cluster_pictures(groups, [descriptor(each.pixels) for each in samples])
    held = choose_held_out(clusters, [[each.label] for each in samples], share, seed)
    return (
        [sample for index, sample in enumerate(samples) if index not in held],
        [sample for index, sample in enumerate(samples) if index in held],
    )
