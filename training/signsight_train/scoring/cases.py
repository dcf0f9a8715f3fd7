"""Find the pictures to score, with labels in the model's own numbering."""

import tempfile
import zipfile
from pathlib import Path

import cv2

from signsight.model.folder import SignClass
from signsight_train.console import say
from signsight_train.datasets.dataset import UNKNOWN, Case, as_cases, picture_files
from signsight_train.datasets.folders import class_key, files_with_labels, list_folders, unwrap
from signsight_train.datasets.layouts import read_pickled
from signsight_train.errors import TrainingError
from signsight_train.synthesis.backgrounds import generated
from signsight_train.synthesis.rng import Rng


def labelled_cases(path: Path, classes: list[SignClass]) -> list[Case]:
    """A folder or ZIP file with a labels.csv, or the test part of any layout that `fit` reads."""
    if path.is_file() and zipfile.is_zipfile(path):
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
            return [Case(case.read(), case.label) for case in labelled_cases(Path(folder), classes)]
    if dataset := read_pickled(path):
        cases, names = dataset.test or as_cases(dataset.train), dataset.classes
    elif table := _flat_labels(path):
        cases = [Case(*entry) for entry in files_with_labels(table.parent, table)]
        if strays := [case.label for case in cases if not UNKNOWN <= case.label < len(classes)]:
            raise TrainingError(f"{table} has the class {strays[0]}, which the model does not.")
        return cases
    else:
        listing = list_folders(path)
        cases, names = [Case(*entry) for entry in listing.test or listing.train], listing.classes
    labels = _translate(names, classes, path)
    return [case._replace(label=labels[case.label]) for case in cases]


def negative_cases(path: Path) -> list[Case]:
    """Pictures of no sign: the test part, where there is one."""
    if dataset := read_pickled(path):
        return [case._replace(label=UNKNOWN) for case in dataset.test or as_cases(dataset.train)]
    folder = path / "test" if (path / "train").is_dir() and (path / "test").is_dir() else path
    return [Case(file, UNKNOWN) for file in picture_files(folder)]


def generated_cases(count: int = 200) -> list[Case]:
    """Blank, noise, text and shapes, from a seed that training does not use."""
    rng = Rng("scoring")
    pictures = (generated(rng, rng.choice((32, 64, 200, 500))) for _ in range(count))
    return [Case(cv2.imencode(".png", pixels)[1].tobytes(), UNKNOWN) for pixels in pictures]


def _flat_labels(path: Path) -> Path | None:
    """Beside class folders, a CSV file means nothing."""
    folder = unwrap(path)
    tables = [file for file in folder.rglob("*") if file.name.casefold() == "labels.csv"]
    homes = {file.parent for file in picture_files(folder)} if tables else set()
    return tables[0] if len(homes) == 1 else None


def _translate(theirs: list[SignClass], ours: list[SignClass], path: Path) -> list[int]:
    """Match classes by name; a folder may also be named by its class's id."""
    known = {class_key(each.name): index for index, each in enumerate(ours)}
    if not any(name.isdecimal() for name in known):
        known |= {str(each.class_id): index for index, each in enumerate(ours)}
    labels = [known.get(class_key(each.name), UNKNOWN) for each in theirs]
    strangers = [each.name for each, label in zip(theirs, labels, strict=True) if label == UNKNOWN]
    if len(strangers) == len(theirs):
        raise TrainingError(
            f"No class in {path} has the name of one of the model's. "
            "For pictures of no known class, use --negatives."
        )
    if strangers:
        say(f"Scored as other signs, since the model lacks them: {', '.join(strangers)}.")
    return labels
