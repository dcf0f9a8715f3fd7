"""Find the pictures to score, with labels in the model's own numbering."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from signsight.catalogue import GERMANY, SignClass, classes_of, meaning_of
from signsight.text.wording import some_of
from signsight_train.datasets.classes import ClassList, class_key
from signsight_train.datasets.dataset import UNKNOWN, Case, as_cases, relabelled
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.folders import list_folders
from signsight_train.datasets.layouts import read_pickled
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.public.gtsign import is_gtsign, list_gtsign
from signsight_train.datasets.table import files_with_labels, label_table, read_codes
from signsight_train.errors import TrainingError
from signsight_train.scoring.selection import PartChoice, Selection
from signsight_train.skips import skip
from signsight_train.synthesis.backgrounds import generated
from signsight_train.synthesis.rng import Rng

_GENERATED = 200
_HELD_OUT = Selection()


def labelled_cases(
    path: Path,
    classes: list[SignClass],
    selection: Selection = _HELD_OUT,
    country: str | None = None,
    codes: Path | None = None,
) -> tuple[list[Case], str]:
    """The chosen pictures of any layout of crops, and a sentence that says which they are."""
    theirs, cases, about = _in_own_numbering(path, classes, selection)
    if selection.only:
        cases = _of_classes(cases, theirs, selection.only)
        about += f" Only the classes {', '.join(selection.only)}."
    if theirs is classes:
        if codes:
            raise TrainingError(f"--codes is for class folders, but {path} has a labels.csv.")
        return [_with_meanings(case, classes, [case.label]) for case in cases], about
    if country and (by_code := _labels_by_code(theirs, classes, country, codes)):
        lacking = {case.label for case in cases if not by_code[case.label]}
        cases = [_as_any_of(case, by_code[case.label], classes) for case in cases]
    else:
        labels = translate(theirs, classes, path)
        lacking = {c.label for c in cases if c.label != UNKNOWN and labels[c.label] == UNKNOWN}
        cases = relabelled([_with_meanings(case, theirs, case.answers) for case in cases], labels)
    if strangers := [theirs[label].name for label in sorted(lacking)]:
        about += f" Scored as other signs, since the model lacks them: {some_of(strangers)}."
    return cases, about


def translate(
    theirs: list[SignClass], ours: list[SignClass], path: Path, country: str | None = None
) -> list[int]:
    """The model's label for each of `theirs`: by code, by name, or by id if all are ids."""
    if country and (by_code := _labels_by_code(theirs, ours, country)):
        if mixed := [each.name for each in theirs if by_code[each.class_id][1:]]:
            raise TrainingError(
                f"In {country}, {some_of(mixed)} may mean several signs. "
                f"Name those classes of {path} as the model does."
            )
        return [labels[0] if labels else UNKNOWN for labels in by_code]
    known = ClassList(ours)
    labels = [known.find(each) for each in theirs]
    ids = [int(each.name) if each.name.isdecimal() else None for each in theirs]
    strays = [number for number, label in zip(ids, labels, strict=True) if label is None]
    if not any(each.name.isdecimal() for each in ours) and _are_ids(strays, ours):
        labels = [
            number if number is not None and number < len(ours) else label
            for number, label in zip(ids, labels, strict=True)
        ]
    if all(label is None for label in labels):
        raise TrainingError(
            f"No class in {path} has the name or code of one of the model's. "
            "For pictures of no known class, use --negatives."
        )
    return [UNKNOWN if label is None else label for label in labels]


def negative_cases(path: Path) -> list[Case]:
    """Pictures of no sign: the test part, where there is one."""
    if dataset := read_pickled(path):
        return [case._replace(label=UNKNOWN) for case in dataset.test or as_cases(dataset.train)]
    folder = path / "test" if (path / "train").is_dir() and (path / "test").is_dir() else path
    return [Case(file, UNKNOWN) for file in picture_files(folder)]


def generated_cases() -> list[Case]:
    """Blank, noise, text and shapes, from a seed that training does not use."""
    rng = Rng("scoring")
    pictures = (generated(rng, rng.choice((32, 64, 200, 500))) for _ in range(_GENERATED))
    return [
        Case(cv2.imencode(".png", pixels)[1].tobytes(), UNKNOWN, name=f"generated picture {number}")
        for number, pixels in enumerate(pictures, 1)
    ]


def _in_own_numbering(
    path: Path, classes: list[SignClass], selection: Selection
) -> tuple[list[SignClass], list[Case], str]:
    """The data's own classes and its pictures. A labels.csv uses the model's classes."""
    if dataset := read_pickled(path):
        parts = as_cases(dataset.train), as_cases(dataset.validation), dataset.test
        return dataset.classes, *selection.part_of(*parts)
    if is_gtsign(path):
        others, test = list_gtsign(path)
        cases, about = selection.part_of(others, [], test)
        return classes_of(GERMANY), cases, f"{about} Any class that a crop's folder mixes is right."
    if table := label_table(path):
        if selection.part not in (None, PartChoice.ALL):
            raise TrainingError(f"{table} has no {selection.part} part. Leave --part out.")
        return classes, *_listed_cases(table, classes)
    listing = list_folders(path)
    files, about = selection.part_of(listing.train, listing.validation, listing.test)
    return listing.classes, [Case(*entry) for entry in files], about


def _of_classes(cases: list[Case], classes: list[SignClass], names: Sequence[str]) -> list[Case]:
    known, labels = ClassList(classes), set[int]()
    for name in names:
        label = known.find(SignClass(class_id=0, name=name))
        if not (found := known.labels_under(name) if label is None else (label,)):
            raise TrainingError(f"--only {name}: the data has no class of that name or code.")
        labels.update(found)
    return [case for case in cases if labels.intersection(case.answers)]


def _labels_by_code(
    theirs: list[SignClass], ours: list[SignClass], country: str, table: Path | None = None
) -> list[tuple[int, ...]] | None:
    """For each of `theirs`, all of `ours` with its code in that country. None if they have none.

    The table gives the codes. Without one, a class may be named by its code.
    """
    with_code: dict[str, tuple[int, ...]] = {}
    for each in ours:
        if code := each.code_in(country):
            with_code[class_key(code)] = (*with_code.get(class_key(code), ()), each.class_id)
    names = [class_key(each.name) for each in theirs]
    if not table:
        if not with_code.keys() & names:
            return None
        known = ClassList(ours)
        by_name = [() if (n := known.find(each)) is None else (n,) for each in theirs]
        return [with_code.get(name, other) for name, other in zip(names, by_name, strict=True)]
    codes = read_codes(table)
    if unlisted := [each.name for each in theirs if class_key(each.name) not in codes]:
        raise TrainingError(f"{table} has no row for the folders {some_of(unlisted)}.")
    return [
        tuple(label for code in codes[name] for label in with_code.get(class_key(code), ()))
        for name in names
    ]


def _as_any_of(case: Case, labels: tuple[int, ...], classes: list[SignClass]) -> Case:
    case = case._replace(label=labels[0] if labels else UNKNOWN, variants=labels)
    # A code that covers every speed says nothing about which one is shown.
    return case if labels[1:] else _with_meanings(case, classes, labels)


def _with_meanings(case: Case, classes: list[SignClass], labels: Sequence[int]) -> Case:
    meanings = (meaning_of(classes[label]) for label in labels if label != UNKNOWN)
    return case._replace(meanings=tuple(filter(None, meanings)))


def _are_ids(numbers: Sequence[int | None], classes: list[SignClass]) -> bool:
    """A folder 206 is the stop sign, unless its neighbours have numbers that are no codes."""
    return any(number is not None and number < len(classes) for number in numbers)


def _listed_cases(table: Path, classes: list[SignClass]) -> tuple[list[Case], str]:
    listed = dict(files_with_labels(table.parent, table))
    if strays := [label for label in listed.values() if not UNKNOWN <= label < len(classes)]:
        raise TrainingError(f"{table} has the class {strays[0]}, which the model does not.")
    for file in picture_files(table.parent):
        if file not in listed:
            skip(file, f"{table.name} does not list it.")
    about = f"The pictures that {table.name} lists."
    beyond = _beyond_gtsrb(classes, max(listed.values(), default=0))
    if beyond and UNKNOWN in listed.values():
        about += (
            " It has only GTSRB's ids, so -1 is taken as none of those 43:"
            " such a picture counts as recognized only if the answer is one of them."
        )
    cases = [Case(file, n, beyond if n == UNKNOWN else ()) for file, n in listed.items()]
    return cases, about


def _beyond_gtsrb(classes: list[SignClass], highest_label: int) -> tuple[int, ...]:
    """The classes of which a table that was made for GTSRB's 43 says nothing."""
    count = gtsrb.CLASS_COUNT
    codes = [[each.stvo_code for each in some[:count]] for some in (classes, gtsrb.classes())]
    is_for_gtsrb = highest_label < count and codes[0] == codes[1]
    return tuple(range(count, len(classes))) if is_for_gtsrb else ()
