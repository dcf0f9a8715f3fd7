"""Labelled pictures: in memory to learn from, and as files to score."""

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
from signsight_train.datasets.copies import descriptor
from signsight_train.datasets.scenes import Scenes
from signsight_train.datasets.splitting import families_of, held_out
from signsight_train.skips import skip

UNKNOWN = -1  # The label of whatever is none of the classes.
_KEPT_SIDE = 128  # Enough for the largest input, and it bounds memory on a folder of photos.


class Sample(NamedTuple):
    pixels: Pixels
    label: int
    group: str  # Frames of one track, or crops of one photo. They stay on one side of a split.
    variants: tuple[int, ...] = ()  # Where the source says only that it is one of these classes.
    name: str = ""  # For a report.
    file: Path | None = None  # If the pixels are that whole file, perhaps shrunk.


class Case(NamedTuple):
    """A picture to score. It stays a file, to take the same way as an upload."""

    source: Path | bytes | Pixels
    label: int
    variants: tuple[int, ...] = ()  # If given, any of these is right.
    name: str = ""  # For a report, where the source is no file.
    meanings: tuple[Meaning, ...] = ()  # What it may show, also if the model has no such class.

    def read(self) -> bytes:
        if isinstance(self.source, np.ndarray):
            height, width = self.source.shape[:2]
            return b"P6 %d %d 255\n" % (width, height) + self.source.tobytes()  # PPM
        return self.source.read_bytes() if isinstance(self.source, Path) else self.source

    @property
    def answers(self) -> tuple[int, ...]:
        """All that are right. With UNKNOWN among them, so is "not recognized"."""
        return self.label, *self.variants

    @property
    def file(self) -> str:
        return str(self.source) if isinstance(self.source, Path) else self.name


Labelled = TypeVar("Labelled", Sample, Case)


@dataclass
class Dataset:
    classes: list[SignClass]
    train: list[Sample]
    validation: list[Sample] = field(default_factory=list)  # Only where the layout has its own.
    test: list[Case] = field(default_factory=list)
    scenes: Scenes = field(default_factory=lambda: Scenes([], []))  # If it has photos with boxes.


def relabelled(items: list[Labelled], labels: list[int]) -> list[Labelled]:
    """The same pictures in another numbering, in which class n is `labels[n]`."""
    new = dict(enumerate(labels)) | {UNKNOWN: UNKNOWN}

    def renumbered(item: Labelled) -> Labelled:
        variants: tuple[int, ...] = tuple(new[variant] for variant in item.variants)
        known = (label for label in (new[item.label], *variants) if label != UNKNOWN)
        return item._replace(label=next(known, UNKNOWN), variants=variants)

    return [renumbered(item) for item in items]


def kept_classes(classes: list[SignClass], kept: set[int]) -> tuple[list[SignClass], list[int]]:
    """Those with these labels, numbered anew, and the new label of each of `classes`."""
    new = {old: label for label, old in enumerate(sorted(kept))}
    renumbered = [classes[old].model_copy(update={"class_id": new[old]}) for old in new]
    return renumbered, [new.get(old, UNKNOWN) for old in range(len(classes))]


def as_cases(samples: list[Sample]) -> list[Case]:
    return [
        Case(each.file or each.pixels, each.label, each.variants, each.name) for each in samples
    ]


def read_samples(files: Iterable[tuple[Path, int, str]]) -> list[Sample]:
    """Decode (path, label, group) as the service would; list and skip what it would refuse."""
    samples = []
    for path, label, group in progress(list(files), "Reading pictures"):
        try:
            pixels = kept_pixels(path.read_bytes())
            samples.append(Sample(pixels, label, group, name=str(path), file=path))
        except (OSError, InputError) as error:
            skip(path, error)
    return samples


def kept_pixels(data: bytes) -> Pixels:
    picture = Picture(data)
    return picture.resized(min(1, _KEPT_SIDE / picture.bounds.size))


def split(
    samples: list[Sample], share: float, by_group: bool, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Hold out `share` of each class. Copies stay together, and so do groups if `by_group`."""
    groups = [each.group for each in samples] if by_group else range(len(samples))
    families = families_of(groups, [descriptor(each.pixels) for each in samples])
    held = held_out(families, [[each.label] for each in samples], share, seed)
    return (
        [sample for index, sample in enumerate(samples) if index not in held],
        [sample for index, sample in enumerate(samples) if index in held],
    )
