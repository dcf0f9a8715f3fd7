"""GTSIGN-220: crops of German street photos in numbered folders, some of which mix classes."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from signsight.catalogue import GERMANY, classes_of, meanings
from signsight_train.console import say
from signsight_train.datasets.dataset import Case, Dataset, read_samples
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.table import read_lines

_TEST_LIST = "test.txt"
_FEWEST_FOLDERS = 100  # A handful of its folders are somebody's own classes.


def is_gtsign(root: Path) -> bool:
    return _home(root) is not None


def read_gtsign(root: Path) -> Dataset:
    """Other crops of the test photos are left out, as they show the same place and light."""
    others, test = list_gtsign(root)
    test_photos = {_photo_id(Path(case.file)) for case in test}
    variants = {Path(case.file): case.variants for case in others}
    files = ((file, labels[0], _photo_id(file)) for file, labels in variants.items())
    samples = read_samples(entry for entry in files if entry[2] not in test_photos)
    train = [each._replace(variants=variants[Path(each.name)]) for each in samples]
    return Dataset(classes_of(GERMANY), train, test=test)


def list_gtsign(root: Path) -> tuple[list[Case], list[Case]]:
    """The other crops, and those that test.txt names. Without that file, all are for scoring."""
    listing = next(root.glob(_TEST_LIST), None) or next(root.glob(f"*/{_TEST_LIST}"), None)
    names = set(" ".join(read_lines(listing)).split()) if listing else None
    others: list[Case] = []
    test: list[Case] = []
    for folder in _folders(root):
        variants = _classes_by_folder()[folder.name]
        for file in picture_files(folder):
            is_test = names is None or f"{folder.name}/{file.name}" in names
            (test if is_test else others).append(Case(file, variants[0], variants))
    return others, test


def _home(root: Path) -> Path | None:
    """The folder that holds the numbered ones."""
    for depth in ("", "*/", "*/*/"):
        for home in (first.parent for first in root.glob(f"{depth}001")):
            numbered = sum((home / name).is_dir() for name in _classes_by_folder())
            if numbered >= _FEWEST_FOLDERS and next(home.glob("001/*_*_[OS]_*"), None):
                return home
    return None


def _folders(root: Path) -> list[Path]:
    home = _home(root)
    folders = sorted(path for path in home.iterdir() if path.is_dir()) if home else []
    if strays := [folder.name for folder in folders if folder.name not in _classes_by_folder()]:
        say(f"Left out GTSIGN's folder {', '.join(strays)}: it shows no sign of the catalogue.")
    return [folder for folder in folders if folder.name not in strays]


@cache
def _classes_by_folder() -> dict[str, tuple[int, ...]]:
    classes: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for label, meaning in enumerate(meanings().values()):
        for folder in meaning.gtsign_folders:
            classes[folder] += (label,)
    return dict(classes)


def _photo_id(file: Path) -> str:
    return file.name.partition("_")[0]
