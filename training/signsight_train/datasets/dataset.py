"""Labelled pictures: in memory to learn from, and as files to score."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from signsight.arrays import Pixels
from signsight.errors import InputError
from signsight.files import pictures_in
from signsight.model.folder import SignClass
from signsight.picture.picture import Picture
from signsight_train.console import progress, say
from signsight_train.datasets.splitting import held_out
from signsight_train.errors import TrainingError

UNKNOWN = -1  # The label of whatever is none of the classes.
_KEPT_SIDE = 128  # Enough for the largest input, and it bounds memory on a folder of photos.


class Sample(NamedTuple):
    pixels: Pixels
    label: int
    group: str  # Frames of one track, or crops of one photo. They stay on one side of a split.
    variants: tuple[int, ...] = ()  # Where the source says only that it is one of these classes.


class Case(NamedTuple):
    """A picture to score. It stays a file, to take the same way as an upload."""

    source: Path | bytes | Pixels
    label: int
    variants: tuple[int, ...] = ()  # If given, any of these is right.

    def read(self) -> bytes:
        if isinstance(self.source, np.ndarray):
            height, width = self.source.shape[:2]
            return b"P6 %d %d 255\n" % (width, height) + self.source.tobytes()  # PPM
        return self.source.read_bytes() if isinstance(self.source, Path) else self.source


@dataclass
class Dataset:
    classes: list[SignClass]
    train: list[Sample]
    validation: list[Sample] = field(default_factory=list)  # Only where the layout has its own.
    test: list[Case] = field(default_factory=list)
    is_gtsrb: bool = False


Labelled = TypeVar("Labelled", Sample, Case)


def relabelled(items: list[Labelled], labels: list[int]) -> list[Labelled]:
    """The same pictures in another numbering, in which class n is `labels[n]`."""
    new = dict(enumerate(labels)) | {UNKNOWN: UNKNOWN}
    return [
        item._replace(label=new[item.label], variants=tuple(new[n] for n in item.variants))
        for item in items
    ]


def as_cases(samples: list[Sample]) -> list[Case]:
    return [Case(sample.pixels, sample.label, sample.variants) for sample in samples]


def picture_files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise TrainingError(f"Cannot read the folder {error.filename} ({error.strerror}).")

    return list(pictures_in(folder, refuse))


def read_samples(files: Iterable[tuple[Path, int, str]]) -> list[Sample]:
    """Decode (path, label, group) as the service would; list and skip what it would refuse."""
    samples = []
    for path, label, group in progress(list(files), "Reading pictures"):
        try:
            picture = Picture(path.read_bytes())
            scale = min(1, _KEPT_SIDE / picture.bounds.size)
            samples.append(Sample(picture.resized(scale), label, group))
        except (OSError, InputError) as error:
            say(f"Skipped {path}: {error}")
    return samples


def split(
    samples: list[Sample], share: float, by_group: bool, seed: int
) -> tuple[list[Sample], list[Sample]]:
    """Hold out `share` of each class. Copies stay together, and so do groups if `by_group`."""
    ties = [
        [hash(sample.pixels.tobytes()), *([sample.group] if by_group else [])] for sample in samples
    ]
    held = held_out(ties, [[sample.label] for sample in samples], share, seed)
    return (
        [sample for index, sample in enumerate(samples) if index not in held],
        [sample for index, sample in enumerate(samples) if index in held],
    )
