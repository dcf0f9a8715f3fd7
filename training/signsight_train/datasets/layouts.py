"""Tell which layout a path holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from signsight.catalogue import SignClass
from signsight.text.wording import some_of
from signsight_train.console import say
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.copies import copied, descriptor
from signsight_train.datasets.dataset import (
    UNKNOWN,
    Dataset,
    Sample,
    kept_classes,
    read_samples,
    relabelled,
)
from signsight_train.datasets.exports.reading import read_export
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.folders import read_folders
from signsight_train.datasets.public import gtsdb
from signsight_train.datasets.public.gtsign import is_gtsign, read_gtsign
from signsight_train.datasets.public.pickles import read_cifar, read_udacity
from signsight_train.datasets.scenes import Scenes
from signsight_train.errors import TrainingError

Item = TypeVar("Item")


def read_datasets(paths: list[Path], known: Iterable[SignClass] = ()) -> Dataset:
    """All as one, after the `known` classes. Those of the same name or code become one class."""
    classes = ClassList(known)
    datasets = [_renumbered(each, classes.merge(each.classes)) for each in map(read_dataset, paths)]
    if len(classes.classes) < 2:
        raise TrainingError(f"{paths[0]} has readable pictures of fewer than two classes.")
    crops = _joined([(each.train, each.validation) for each in datasets])
    photos = _joined([(each.scenes.train, each.scenes.validation) for each in datasets])
    scenes = Scenes(classes.classes, *photos, [s for each in datasets for s in each.scenes.test])
    test = [case for each in datasets for case in each.test]
    return Dataset(classes.classes, *_with_copies_in_training(*crops), test, scenes)


def read_dataset(path: Path) -> Dataset:
    if scenes := read_boxes(path):
        return _of_boxes(scenes)
    return read_pickled(path) or (read_gtsign(path) if is_gtsign(path) else read_folders(path))


def read_boxes(path: Path) -> Scenes | None:
    """The photos of a layout with boxes, or None for one of cropped pictures."""
    return read_export(path) or (gtsdb.read_scenes(path) if gtsdb.is_gtsdb(path) else None)


def read_pickled(path: Path) -> Dataset | None:
    """The data set in one of the pickled layouts, or None for a folder of pictures."""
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
    """Pictures of none of the classes. A test part is left alone, so that it can be scored."""
    if dataset := read_pickled(path):
        return [sample._replace(label=UNKNOWN) for sample in dataset.train]
    folder = path / "train" if (path / "train").is_dir() and (path / "test").is_dir() else path
    samples = read_samples((file, UNKNOWN, str(file)) for file in picture_files(folder))
    if not samples:
        raise TrainingError(f"{path} holds no readable picture.")
    return samples


def _of_boxes(scenes: Scenes) -> Dataset:
    """Tools list every label of a project, and Roboflow even a heading, whether used or not."""
    used = scenes.boxed_labels
    if unused := [each.name for each in scenes.classes if each.class_id not in used]:
        say(f"Left out classes that have no box: {some_of(unused)}.")
    classes, labels = kept_classes(scenes.classes, used)
    return Dataset(classes, [], scenes=scenes.relabelled(labels))


def _renumbered(dataset: Dataset, labels: list[int]) -> Dataset:
    return Dataset(
        dataset.classes,
        relabelled(dataset.train, labels),
        relabelled(dataset.validation, labels),
        relabelled(dataset.test, labels),
        dataset.scenes.relabelled(labels),
    )


def _joined(parts: list[tuple[list[Item], list[Item]]]) -> tuple[list[Item], list[Item]]:
    """The training and validation parts of all sources, or else all as one part to split anew.

    A validation part that only some sources have would say nothing about the others.
    """
    train = [item for own, _ in parts for item in own]
    validation = [item for _, own in parts for item in own]
    is_complete = bool(train) and all(held_out for own, held_out in parts if own)
    return (train, validation) if is_complete else (train + validation, [])


def _with_copies_in_training(
    train: list[Sample], validation: list[Sample]
) -> tuple[list[Sample], list[Sample]]:
    """People's own validation parts hold copies of training pictures, which would flatter."""
    descriptors = [descriptor(each.pixels) for each in validation]
    leaked = copied(descriptors, among=[descriptor(each.pixels) for each in train if validation])
    return (
        train + [each for index, each in enumerate(validation) if index in leaked],
        [each for index, each in enumerate(validation) if index not in leaked],
    )
