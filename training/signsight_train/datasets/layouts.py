"""Detect the layout of a data set, read it, and merge several data sets into one.

The layouts are tried in this order: capture folders and surveys, exports with bounding boxes,
GTSDB, pickled files, GTSIGN-220, and class folders.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from signsight.catalogue import SignClass
from signsight.text.wording import some_of
from signsight_train.console import say
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.dataset import (
    UNKNOWN,
    Dataset,
    Sample,
    keep_classes,
    read_samples,
    relabelled,
)
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.formats.exports.reading import read_export
from signsight_train.datasets.formats.folders import read_folders
from signsight_train.datasets.production import has_feedback, read_production, with_captured_crops
from signsight_train.datasets.public import gtsdb
from signsight_train.datasets.public.gtsign import is_gtsign, read_gtsign
from signsight_train.datasets.public.pickles import read_cifar, read_udacity
from signsight_train.datasets.scenes import Scenes
from signsight_train.datasets.validation.duplicates import descriptor, duplicated_indices
from signsight_train.errors import TrainingError

Item = TypeVar("Item")


def read_datasets(paths: list[Path], known: Iterable[SignClass] = ()) -> Dataset:
    """Read several data sets and merge them. Classes with the same name or code become one.

    The `known` classes, such as a parent model's, come first and keep their labels.
    """
    classes, datasets = ClassList(known), []
    # Feedback is read last, because its "none of these" may be a class that the others add.
    for path in sorted(paths, key=has_feedback):
        found = read_dataset(path, len(classes.classes))
        datasets.append(_renumbered(found, classes.merge(found.classes)))
    if len(classes.classes) < 2:
        raise TrainingError(f"{paths[0]} has readable pictures of fewer than two classes.")
    crops = _joined_parts([(each.train, each.validation) for each in datasets])
    photos = _joined_parts([(each.scenes.train, each.scenes.validation) for each in datasets])
    scenes = Scenes(classes.classes, *photos, [s for each in datasets for s in each.scenes.test])
    test = [case for each in datasets for case in each.test]
    return Dataset(classes.classes, *_move_duplicates_to_training(*crops), test, scenes)


def read_dataset(path: Path, class_count: int = 0) -> Dataset:
    """Read a data set in any supported layout. `class_count` is passed on to `read_production`."""
    if crops := read_production(path, class_count):
        return crops
    if scenes := read_boxes(path):
        return with_captured_crops(_dataset_of_scenes(scenes))
    return read_pickled(path) or (read_gtsign(path) if is_gtsign(path) else read_folders(path))


def read_boxes(path: Path) -> Scenes | None:
    """Read a data set of photos with bounding boxes, or return None if `path` holds none."""
    return read_export(path) or (gtsdb.read_scenes(path) if gtsdb.is_gtsdb(path) else None)


def read_pickled(path: Path) -> Dataset | None:
    """Read Udacity's GTSRB pickles or CIFAR-100, or return None if `path` is another folder."""
    if not path.exists():
        raise TrainingError(f"{path} does not exist.")
    if path.is_file():
        if path.name.casefold() in ("train.p", "valid.p", "test.p"):
            return read_udacity(path.parent)
        if path.name.casefold().endswith((".tar.gz", ".tgz", ".tar")):
            return read_cifar(path)
        raise TrainingError(
            f"{path} is no ZIP file, data.yaml, train.p or CIFAR-100 archive. Name a folder."
        )
    if any(file.name.casefold() == "train.p" for file in path.iterdir()):
        return read_udacity(path)
    if (path / "meta").is_file() and (path / "train").is_file():
        return read_cifar(path)
    for name in ("cifar-100-python", "cifar-100-python.tar.gz"):
        if (path / name).exists():
            return read_cifar(path / name)
    return None


def read_negatives(path: Path) -> list[Sample]:
    """Read the pictures at `path` as negatives. A test part is left out, to be scored later."""
    if dataset := read_pickled(path):
        return [sample._replace(label=UNKNOWN) for sample in dataset.train]
    folder = path / "train" if (path / "train").is_dir() and (path / "test").is_dir() else path
    samples = read_samples((file, UNKNOWN, str(file)) for file in picture_files(folder))
    if not samples:
        raise TrainingError(f"{path} holds no readable picture.")
    return samples


def _dataset_of_scenes(scenes: Scenes) -> Dataset:
    """Wrap annotated photos in a Dataset, dropping the classes that have no bounding box.

    Labelling tools export every class of a project, used or not, and Roboflow adds a heading too.
    """
    used = scenes.boxed_labels
    if unused := [each.name for each in scenes.classes if each.class_id not in used]:
        say(f"Left out classes that have no box: {some_of(unused)}.")
    classes, labels = keep_classes(scenes.classes, used)
    return Dataset(classes, [], scenes=scenes.relabelled(labels))


def _renumbered(dataset: Dataset, labels: list[int]) -> Dataset:
    """Return the data set with each label n replaced by `labels[n]` in all its parts."""
    return Dataset(
        dataset.classes,
        relabelled(dataset.train, labels),
        relabelled(dataset.validation, labels),
        relabelled(dataset.test, labels),
        dataset.scenes.relabelled(labels),
    )


def _joined_parts(parts: list[tuple[list[Item], list[Item]]]) -> tuple[list[Item], list[Item]]:
    """Concatenate the (training, validation) parts of several sources.

    If a source lacks a validation part, everything is returned as training data, to be split anew.
    Otherwise validation would say nothing about that source.
    """
    train = [item for own, _ in parts for item in own]
    validation = [item for _, own in parts for item in own]
    is_complete = bool(train) and all(held_out for own, held_out in parts if own)
    return (train, validation) if is_complete else (train + validation, [])


def _move_duplicates_to_training(
    train: list[Sample], validation: list[Sample]
) -> tuple[list[Sample], list[Sample]]:
    """Move validation samples that are near-duplicates of training samples into training.

    Users' own splits often have such leaks, which would inflate the validation accuracy.
    """
    descriptors = [descriptor(each.pixels) for each in validation]
    leaked = duplicated_indices(
        descriptors, among=[descriptor(each.pixels) for each in train if validation]
    )
    return (
        train + [each for index, each in enumerate(validation) if index in leaked],
        [each for index, each in enumerate(validation) if index not in leaked],
    )
