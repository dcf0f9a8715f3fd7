"""Read GTSIGN-220: crops of German street photos in numbered class folders.

The catalogue says which meanings each folder shows. Some folders mix several, such as left and
right, so a crop may have several acceptable labels. The file test.txt lists the test crops.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

from signsight.catalogue import GERMANY, classes_of, meanings
from signsight_train.console import say
from signsight_train.datasets.dataset import Case, Dataset, read_samples
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.formats.table import read_lines

_TEST_LIST = "test.txt"
# A data set needs this many of GTSIGN-220's numbered folders to be taken for it. A few such folders
# are more likely a user's own classes.
_MIN_CLASS_FOLDERS = 100


def is_gtsign(root: Path) -> bool:
    """Tell whether `root` holds GTSIGN-220, judging by its folder and file names."""
    return _find_class_root(root) is not None


def read_gtsign(root: Path) -> Dataset:
    """Read GTSIGN-220's training crops, and list its test crops.

    Training crops that come from the same photo as a test crop are dropped, to prevent leakage.
    """
    others, test = list_gtsign(root)
    test_photos = {_photo_id(Path(case.file)) for case in test}
    variants = {Path(case.file): case.variants for case in others}
    files = ((file, labels[0], _photo_id(file)) for file, labels in variants.items())
    samples = read_samples(entry for entry in files if entry[2] not in test_photos)
    train = [each._replace(variants=variants[Path(each.name)]) for each in samples]
    return Dataset(classes_of(GERMANY), train, test=test)


def list_gtsign(root: Path) -> tuple[list[Case], list[Case]]:
    """List GTSIGN-220's crops as (training, test). Without a test.txt, all are test crops."""
    listing = next(root.glob(_TEST_LIST), None) or next(root.glob(f"*/{_TEST_LIST}"), None)
    names = set(" ".join(read_lines(listing)).split()) if listing else None
    others: list[Case] = []
    test: list[Case] = []
    for folder in _class_folders(root):
        variants = _classes_by_folder()[folder.name]
        for file in picture_files(folder):
            is_test = names is None or f"{folder.name}/{file.name}" in names
            (test if is_test else others).append(Case(file, variants[0], variants))
    return others, test


def _find_class_root(root: Path) -> Path | None:
    """Return the folder, at most two levels below `root`, that holds GTSIGN-220's class folders."""
    for depth in ("", "*/", "*/*/"):
        for class_root in (first.parent for first in root.glob(f"{depth}001")):
            numbered = sum((class_root / name).is_dir() for name in _classes_by_folder())
            if numbered >= _MIN_CLASS_FOLDERS and next(class_root.glob("001/*_*_[OS]_*"), None):
                return class_root
    return None


def _class_folders(root: Path) -> list[Path]:
    """List the class folders that the catalogue describes, and report the others."""
    class_root = _find_class_root(root)
    folders = sorted(path for path in class_root.iterdir() if path.is_dir()) if class_root else []
    if unlisted := [folder.name for folder in folders if folder.name not in _classes_by_folder()]:
        say(f"Left out GTSIGN's folder {', '.join(unlisted)}: it shows no sign of the catalogue.")
    return [folder for folder in folders if folder.name not in unlisted]


@cache
def _classes_by_folder() -> dict[str, tuple[int, ...]]:
    """Map each GTSIGN-220 folder name to the catalogue's labels of the signs that it shows."""
    classes: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for label, meaning in enumerate(meanings().values()):
        for folder in meaning.gtsign_folders:
            classes[folder] += (label,)
    return dict(classes)


def _photo_id(file: Path) -> str:
    """Return the id of the photo that a crop was cut from, with which its file name starts."""
    return file.name.partition("_")[0]
