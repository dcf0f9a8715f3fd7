"""Tell which layout a path holds."""

from pathlib import Path

from signsight_train.datasets import gtsdb
from signsight_train.datasets.classes import ClassList
from signsight_train.datasets.copies import copied, thumbprint
from signsight_train.datasets.dataset import UNKNOWN, Dataset, Sample, read_samples, relabelled
from signsight_train.datasets.exports.reading import read_export
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.folders import read_folders
from signsight_train.datasets.gtsign import is_gtsign, read_gtsign
from signsight_train.datasets.pickles import read_cifar, read_udacity
from signsight_train.datasets.scenes import Scenes
from signsight_train.errors import TrainingError


def read_datasets(paths: list[Path]) -> Dataset:
    """All of them as one. Classes of the same name or code become one class."""
    datasets = [read_dataset(path) for path in paths]
    # A validation part that only some sources have would say nothing about the others.
    keep_validation = all(dataset.validation for dataset in datasets)
    classes = ClassList()
    merged = Dataset(classes.classes, [])
    for dataset in datasets:
        labels = classes.merge(dataset.classes)
        merged.train += relabelled(dataset.train, labels)
        part = merged.validation if keep_validation else merged.train
        part += relabelled(dataset.validation, labels)
        merged.test += relabelled(dataset.test, labels)
    if len({sample.label for sample in merged.train}) < 2:
        raise TrainingError(f"{paths[0]} has readable pictures of fewer than two classes.")
    return _with_copies_in_training(merged)


def read_dataset(path: Path) -> Dataset:
    return read_pickled(path) or (read_gtsign(path) if is_gtsign(path) else read_folders(path))


def read_boxes(path: Path) -> Scenes | None:
    """The photos of a layout with boxes, or None for one of cropped pictures."""
    if path.suffix.casefold() in (".yaml", ".yml"):  # As YOLO's own tools take an export.
        return read_export(path.parent)
    if not path.is_dir():
        return None
    return read_export(path) or (gtsdb.read_scenes(path) if any(path.rglob("*gt.txt")) else None)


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


def _with_copies_in_training(dataset: Dataset) -> Dataset:
    """People's own validation parts hold copies of training pictures, which would flatter."""
    if not dataset.validation:
        return dataset
    train, validation = dataset.train, dataset.validation
    leaked = copied(*([thumbprint(each.pixels) for each in part] for part in (validation, train)))
    dataset.train = train + [each for n, each in enumerate(validation) if n in leaked]
    dataset.validation = [each for n, each in enumerate(validation) if n not in leaked]
    return dataset
