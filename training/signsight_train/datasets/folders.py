"""One folder per class. GTSRB's official and Kaggle layouts are special cases of it."""

import re
from dataclasses import dataclass
from pathlib import Path

from signsight.files import is_hidden
from signsight.model.folder import SignClass
from signsight_train.console import say
from signsight_train.datasets import gtsrb
from signsight_train.datasets.dataset import Case, Dataset, picture_files, read_samples
from signsight_train.datasets.table import read_labels
from signsight_train.errors import TrainingError

_TRAIN = ("train", "training", "final_training")
_VALIDATION = ("val", "valid", "validation")
_TEST = ("test", "testing", "final_test")
_GTSRB_TEST_LABELS = ("test.csv", "gt-final_test.csv")

Files = list[tuple[Path, int]]


@dataclass
class Listing:
    classes: list[SignClass]
    train: Files
    validation: Files
    test: Files
    is_gtsrb: bool


def read_folders(root: Path) -> Dataset:
    listing = list_folders(root)

    tracks = {file: gtsrb.track_of(file) for file, _ in listing.train if listing.is_gtsrb}
    train = [
        (file, label, f"{label}/{tracks.get(file) or file}")
        for file, label in listing.train
        if (label, tracks.get(file)) != gtsrb.LEAKED_TRACK
    ]
    validation = read_samples((file, label, str(file)) for file, label in listing.validation)
    test = [Case(file, label) for file, label in listing.test]
    return Dataset(listing.classes, read_samples(train), validation, test, listing.is_gtsrb)


def list_folders(root: Path) -> Listing:
    root = unwrap(root)
    train_folder = _part(root, _TRAIN)
    # A class may be called "train", so the split is real only if that folder holds classes.
    is_split = train_folder is not None and len(by_class := class_files(train_folder)) > 1
    if not is_split:
        by_class = class_files(root)
    if len(by_class) < 2:
        raise TrainingError(
            f"{root} needs one folder of pictures per class, and at least two classes. "
            "GTSRB's layouts, train.p and CIFAR-100's archive work too."
        )
    is_gtsrb = _is_gtsrb(by_class)
    names = [SignClass(class_id=index, name=name) for index, name in enumerate(by_class)]
    labels = {class_key(name): index for index, name in enumerate(by_class)}
    if len(labels) < len(by_class):
        raise TrainingError(f"Two class folders in {root} differ only in case or leading zeros.")

    def listed(part: tuple[str, ...]) -> Files:
        folder = _part(root, part) if is_split else None
        if folder is None:
            return []
        if is_gtsrb and part is _TEST and not class_files(folder):
            return _gtsrb_test_files(root, folder)
        return _labelled(class_files(folder), labels)

    classes = gtsrb.classes() if is_gtsrb else names
    return Listing(
        classes, _labelled(by_class, labels), listed(_VALIDATION), listed(_TEST), is_gtsrb
    )


def unwrap(root: Path) -> Path:
    """Step through the lone folders that unpacking an archive leaves, such as GTSRB/."""
    while len(inner := _subfolders(root)) == 1 and _subfolders(inner[0]):
        root = inner[0]
    return root


def class_files(folder: Path) -> dict[str, list[Path]]:
    """The pictures of each class folder that has any; 2 comes before 10."""
    found = {inner.name: picture_files(inner) for inner in _subfolders(folder)}
    return {name: found[name] for name in sorted(found, key=_natural_order) if found[name]}


def class_key(name: str) -> str:
    return str(int(name)) if name.isdecimal() else name.casefold()


def files_with_labels(folder: Path, table: Path) -> Files:
    labels = read_labels(table)
    found = {file.name.casefold(): file for file in picture_files(folder)}
    by_stem = {file.stem.casefold(): file for file in found.values()}  # Mirrors convert the PPMs.
    files = []
    for name, label in labels.items():
        if file := found.get(name) or by_stem.get(Path(name).stem):
            files.append((file, label))
        else:
            say(f"Skipped {name}: {table} lists it, but it is not in {folder}.")
    return files


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not is_hidden(path.name))


def _part(root: Path, names: tuple[str, ...]) -> Path | None:
    folder = next((path for path in _subfolders(root) if path.name.casefold() in names), None)
    if folder and [inner.name.casefold() for inner in _subfolders(folder)] == ["images"]:
        return _subfolders(folder)[0]
    return folder


def _natural_order(name: str) -> list[str | int]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _is_gtsrb(by_class: dict[str, list[Path]]) -> bool:
    if [class_key(name) for name in by_class] != [str(n) for n in range(gtsrb.CLASS_COUNT)]:
        return False
    named = [gtsrb.track_of(file) is not None for files in by_class.values() for file in files]
    return sum(named) > len(named) / 2


def _labelled(by_class: dict[str, list[Path]], labels: dict[str, int]) -> Files:
    for name in by_class:
        if class_key(name) not in labels:
            say(f"Skipped {by_class[name][0].parent}: that class has no training pictures.")
    return [
        (file, labels[class_key(name)])
        for name, files in by_class.items()
        if class_key(name) in labels
        for file in files
    ]


def _gtsrb_test_files(root: Path, folder: Path) -> Files:
    # Kaggle has a copy without classes among the pictures; the official one lands beside GTSRB/.
    for place in (root, folder.parent, folder, root.parent):
        for table in sorted(place.iterdir()):
            if table.name.casefold() in _GTSRB_TEST_LABELS:
                return files_with_labels(folder, table)
    say(f"Skipped {folder}: its labels (Test.csv or GT-final_test.csv) are missing.")
    return []
