"""Read data sets that keep one folder of pictures for each class.

The class folders may lie inside train/, valid/ and test/. GTSRB's official and Kaggle layouts are
recognized as special cases, which adds class names, tracks and a test part with a label table.
"""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from signsight.catalogue import SignClass
from signsight_train.datasets.classes import class_key, named_classes, natural_order
from signsight_train.datasets.dataset import (
    UNKNOWN,
    Case,
    Dataset,
    keep_classes,
    read_samples,
    relabelled,
)
from signsight_train.datasets.files import picture_files, subfolders, unwrap
from signsight_train.datasets.formats.parts import FILE_KIND_FOLDERS, Part, part_named
from signsight_train.datasets.formats.table import LabelledFiles, files_with_labels, label_table
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.validation.splitting import source_key
from signsight_train.errors import TrainingError
from signsight_train.skips import skip

# The names of GTSRB's table of test labels, in the Kaggle and the official layout.
_GTSRB_TEST_TABLES = ("test.csv", "gt-final_test.csv")


@dataclass
class Listing:
    """A data set's classes, and the (file, label) pairs of each part, before any decoding."""

    classes: list[SignClass]
    train: LabelledFiles
    validation: LabelledFiles
    test: LabelledFiles


def read_folders(root: Path) -> Dataset:
    """Read a data set of class folders, decoding its training and validation pictures.

    GTSRB's frames are grouped by track, and the one track that leaks into its test set is dropped.
    """
    listing = list_folders(root)
    if table := label_table(root):
        _check_table_matches_folders(table, listing)
    is_gtsrb = listing.classes == gtsrb.classes()
    tracks = {file: gtsrb.track_of(file) for file, _ in listing.train if is_gtsrb}
    train = read_samples(
        (file, label, f"{label}/{tracks[file]}" if tracks.get(file) else source_key(file))
        for file, label in listing.train
        if (label, tracks.get(file)) != gtsrb.LEAKED_TRACK
    )
    validation = read_samples((file, label, source_key(file)) for file, label in listing.validation)
    test = [Case(file, label) for file, label in listing.test]
    return _without_empty_classes(Dataset(listing.classes, train, validation, test))


def list_folders(root: Path) -> Listing:
    """List the classes and the labelled files of a data set of class folders."""
    root = unwrap(root)
    train_folder = _part_folder(root, "train")
    by_class = class_files(train_folder) if train_folder else {}
    held_out = [] if by_class else _classes_without_training_part(root)
    # A class may itself be called "train", so that folder counts as the training part only if it
    # holds class folders.
    is_split = bool(by_class or held_out)
    by_class = by_class or {name: [] for name in held_out} or class_files(root)
    _check_names(root, list(by_class))
    classes = gtsrb.classes() if _is_gtsrb(by_class) else named_classes(by_class)
    labels = {class_key(name): label for label, name in enumerate(by_class)}

    def listed(part: Part) -> LabelledFiles:
        folder = _part_folder(root, part) if is_split else None
        if folder is None:
            return []
        if found := class_files(folder):
            return _labelled(found, labels)
        return _gtsrb_test_files(root, folder) if part == "test" and _is_gtsrb(by_class) else []

    listing = Listing(classes, _labelled(by_class, labels), listed("validation"), listed("test"))
    _report_unused_pictures(root, listing)
    return listing


def class_files(folder: Path) -> dict[str, list[Path]]:
    """Map the name of each subfolder that holds pictures to those pictures.

    Names are normalized to NFC, because macOS stores an ä as two code points.
    """
    found: dict[str, list[Path]] = defaultdict(list)
    for inner in subfolders(folder):
        found[unicodedata.normalize("NFC", inner.name)] += picture_files(inner)
    return {name: found[name] for name in sorted(found, key=natural_order) if found[name]}


def _part_folder(root: Path, part: Part) -> Path | None:
    """Return the folder of a data set's part, or its images/ subfolder if it has no other."""
    folder = next((path for path in subfolders(root) if part_named(path.name) == part), None)
    if folder and [inner.name.casefold() for inner in subfolders(folder)] == ["images"]:
        return subfolders(folder)[0]
    return folder


def _classes_without_training_part(root: Path) -> list[str]:
    """Return the class names of a data set that has only a validation part and a test part."""
    parts = subfolders(root)
    if {part_named(folder.name) for folder in parts} != {"validation", "test"}:
        return []
    return sorted({name for folder in parts for name in class_files(folder)}, key=natural_order)


def _check_names(root: Path, names: list[str]) -> None:
    """Raise a TrainingError if the folder names are not class names, or if two name one class."""
    plain = [name for name in names if not part_named(name)]
    if not plain or FILE_KIND_FOLDERS.intersection(map(str.casefold, plain)):
        found = f"Its folders {', '.join(names)} are no classes. " if names else ""
        raise TrainingError(
            f"{root} is in no layout that we know. {found}We read one folder of pictures per "
            "class; YOLO, COCO and Pascal VOC exports; GTSRB, GTSDB, GTSIGN-220 and CIFAR-100."
        )
    if len(set(map(class_key, names))) < len(names):
        raise TrainingError(f"Two class folders in {root} differ only in case or leading zeros.")


def _check_table_matches_folders(table: Path, listing: Listing) -> None:
    """Raise a TrainingError unless a labels.csv groups the pictures as their folders do."""
    folders = dict(listing.train + listing.validation + listing.test)
    listed = files_with_labels(table.parent, table)
    pairs = {(folders[file], label) for file, label in listed if file in folders}
    if any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
        raise TrainingError(
            f"{table} sorts the pictures otherwise than their folders do. "
            "Training takes the folders as classes: sort the pictures, or move that file away."
        )


def _is_gtsrb(by_class: dict[str, list[Path]]) -> bool:
    """Tell whether the folders are numbered 0 to 42 and most files have GTSRB's frame names."""
    if [class_key(name) for name in by_class] != [str(n) for n in range(gtsrb.CLASS_COUNT)]:
        return False
    named = [gtsrb.track_of(file) is not None for files in by_class.values() for file in files]
    return sum(named) > len(named) / 2


def _labelled(by_class: dict[str, list[Path]], labels: dict[str, int]) -> LabelledFiles:
    """Pair each file with its class's label, leaving out the classes that `labels` lacks."""
    return [
        (file, labels[class_key(name)])
        for name, files in by_class.items()
        if class_key(name) in labels
        for file in files
    ]


def _gtsrb_test_files(root: Path, folder: Path) -> LabelledFiles:
    """List GTSRB's test pictures, which lie in one folder and get their labels from a table."""
    # The order matters: Kaggle's layout has a second table, without classes, among the pictures.
    # The official table unpacks beside GTSRB/, above the root.
    for place in (root, folder.parent, folder, root.parent):
        for table in sorted(place.iterdir()):
            if table.name.casefold() in _GTSRB_TEST_TABLES:
                return files_with_labels(folder, table)
    return []


def _report_unused_pictures(root: Path, listing: Listing) -> None:
    """Report as skipped each folder with pictures that the listing does not use."""
    used = {file for file, _ in listing.train + listing.validation + listing.test}
    for folder in sorted({file.parent for file in picture_files(root) if file not in used}):
        skip(folder, "the pictures right in this folder belong to none of the training classes.")


def _without_empty_classes(dataset: Dataset) -> Dataset:
    """Drop the classes without a readable training picture. Their test pictures become UNKNOWN."""
    classes, labels = keep_classes(dataset.classes, {sample.label for sample in dataset.train})
    return Dataset(
        classes,
        relabelled(dataset.train, labels),
        [each for each in relabelled(dataset.validation, labels) if each.label != UNKNOWN],
        relabelled(dataset.test, labels),
    )
