"""List the pictures to score, and translate their labels into the model's class ids.

A data set's classes are matched to the model's by sign code, by name or by id. A class that the
model lacks becomes UNKNOWN, for which the right answer is "not recognized".
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2

from signsight.capture.example import stored_examples
from signsight.catalogue import GERMANY, Meaning, SignClass, classes_of, meaning_of, world_classes
from signsight.text.wording import some_of
from signsight_train.datasets.classes import ClassList, class_key
from signsight_train.datasets.dataset import UNKNOWN, Case, as_cases, relabelled
from signsight_train.datasets.files import picture_files
from signsight_train.datasets.formats.folders import list_folders
from signsight_train.datasets.formats.table import files_with_labels, label_table, read_codes
from signsight_train.datasets.layouts import read_pickled
from signsight_train.datasets.production import read_production
from signsight_train.datasets.public import gtsrb
from signsight_train.datasets.public.gtsign import is_gtsign, list_gtsign
from signsight_train.errors import TrainingError
from signsight_train.scoring.selection import PartChoice, Selection
from signsight_train.skips import skip
from signsight_train.synthesis.backgrounds import procedural_image
from signsight_train.synthesis.rng import Rng

# Number of synthetic images without a sign (blank, noise, text, shapes) on which `evaluate`
# measures the model's false positives.
_SYNTHETIC_NEGATIVE_COUNT = 200
# Sides, in pixels, from which each synthetic sign-free test image of `evaluate` gets one at random.
# They range from a small crop to a photo.
_SYNTHETIC_NEGATIVE_SIDES = (32, 64, 200, 500)
# Selects the test part, else the validation part, else all pictures.
_DEFAULT_SELECTION = Selection()


def labelled_cases(
    path: Path,
    classes: list[SignClass],
    selection: Selection = _DEFAULT_SELECTION,
    country: str | None = None,
    codes: Path | None = None,
    id_count: int | None = None,
) -> tuple[list[Case], str]:
    """List the selected crops of a data set, labelled with the model's class ids.

    Args:
        path: A data set of crops, in any supported layout.
        classes: The model's classes.
        selection: The part and the classes to score.
        country: If given, class folders may be named by this country's sign codes.
        codes: A table that gives that country's codes for each class folder.
        id_count: If given, the data may name only this many of `classes` by their ids.

    Returns:
        The crops, and a description of them for the report.
    """
    data_classes, cases, about = _read_cases(path, classes, selection, id_count)
    if selection.only:
        cases = _of_classes(cases, data_classes, selection.only)
        about += f" Only the classes {', '.join(selection.only)}."
    if data_classes is classes:
        if codes:
            raise TrainingError(f"--codes is for class folders, but {path} has a labels.csv.")
        return [_with_meanings(case, classes, [case.label]) for case in cases], about
    if country and (by_code := _labels_by_code(data_classes, classes, country, codes)):
        lacking = {case.label for case in cases if not by_code[case.label]}
        cases = [_as_any_of(case, by_code[case.label], classes) for case in cases]
    else:
        labels = translate_labels(data_classes, classes, path, id_count=id_count)
        lacking = {c.label for c in cases if c.label != UNKNOWN and labels[c.label] == UNKNOWN}
        data_classes = [_keyed(c) if n in lacking else c for n, c in enumerate(data_classes)]
        cases = relabelled(
            [_with_meanings(case, data_classes, case.answers) for case in cases], labels
        )
    if lacking_names := [data_classes[label].name for label in sorted(lacking)]:
        about += f" Scored as other signs, since the model lacks them: {some_of(lacking_names)}."
    return cases, about


def translate_labels(
    data_classes: list[SignClass],
    model_classes: list[SignClass],
    path: Path,
    country: str | None = None,
    id_count: int | None = None,
) -> list[int]:
    """Return the model's label for each of a data set's classes, or UNKNOWN if it has none.

    Classes are matched by their code in `country`, or by German code or name. Numeric names are
    taken as the model's class ids if they cannot all be codes. `path` is only for messages.
    If `id_count` is given, only the numbers below it can be ids.

    Raises:
        TrainingError: If no class matches, or a code stands for several of the model's classes.
    """
    if country and (by_code := _labels_by_code(data_classes, model_classes, country)):
        if ambiguous := [each.name for each in data_classes if by_code[each.class_id][1:]]:
            raise TrainingError(
                f"In {country}, {some_of(ambiguous)} may mean several signs. "
                f"Name those classes of {path} as the model does."
            )
        return [labels[0] if labels else UNKNOWN for labels in by_code]
    known = ClassList(model_classes)
    labels = [known.find(each) for each in data_classes]
    ids = [int(each.name) if each.name.isdecimal() else None for each in data_classes]
    unmatched = [number for number, label in zip(ids, labels, strict=True) if label is None]
    numbered = model_classes[:id_count]
    if not any(each.name.isdecimal() for each in numbered) and _are_ids(unmatched, numbered):
        labels = [
            number if number is not None and number < len(numbered) else label
            for number, label in zip(ids, labels, strict=True)
        ]
    if all(label is None for label in labels):
        raise TrainingError(
            f"No class in {path} has the name or code of one of the model's. "
            "For pictures of no known class, use --negatives, "
            "and for unlabelled ones --pictures with --against."
        )
    return [UNKNOWN if label is None else label for label in labels]


def catalogue_meaning(sign: SignClass) -> Meaning | None:
    """Return a class's meaning, also for a user's own class with a catalogue name, key or code."""
    if meaning := meaning_of(sign):
        return meaning
    label = _whole_catalogue().find(sign)
    return None if label is None else meaning_of(_whole_catalogue().classes[label])


def is_unlabelled(path: Path) -> bool:
    """Tell whether a folder without bounding boxes holds only loose pictures, with no labels."""
    if not path.is_dir() or label_table(path):
        return False
    folders = {file.parent for file in picture_files(path)}
    # A ZIP file of a folder unpacks with that folder around its pictures.
    is_archive = path.suffix.casefold() == ".zip"
    is_loose = folders == {path} or (is_archive and folders == {path / path.stem})
    return is_loose and not (read_pickled(path) or stored_examples(path, "feedback"))


def negative_cases(path: Path) -> list[Case]:
    """List the pictures at `path` as negatives. If there is a test part, only that is used."""
    if dataset := read_pickled(path):
        return [case._replace(label=UNKNOWN) for case in dataset.test or as_cases(dataset.train)]
    folder = path / "test" if (path / "train").is_dir() and (path / "test").is_dir() else path
    return [Case(file, UNKNOWN) for file in picture_files(folder)]


def generated_cases() -> list[Case]:
    """Synthesize negatives (blank, noise, text and shapes) from a seed that training never uses."""
    rng = Rng("scoring")
    pictures = (
        procedural_image(rng, rng.choice(_SYNTHETIC_NEGATIVE_SIDES))
        for _ in range(_SYNTHETIC_NEGATIVE_COUNT)
    )
    return [
        Case(cv2.imencode(".png", pixels)[1].tobytes(), UNKNOWN, name=f"generated picture {number}")
        for number, pixels in enumerate(pictures, 1)
    ]


def _read_cases(
    path: Path, classes: list[SignClass], selection: Selection, id_count: int | None
) -> tuple[list[SignClass], list[Case], str]:
    """Return a data set's classes, its selected crops, and a description of those crops.

    The crops' labels index the returned classes. A labels.csv holds the model's class ids, so for
    that layout the model's `classes` themselves are returned.
    """
    if dataset := read_production(path, len(classes)) or read_pickled(path):
        parts = as_cases(dataset.train), as_cases(dataset.validation), dataset.test
        return dataset.classes, *selection.part_of(*parts)
    if is_gtsign(path):
        others, test = list_gtsign(path)
        cases, about = selection.part_of(others, [], test)
        return classes_of(GERMANY), cases, f"{about} Any class that a crop's folder mixes is right."
    if table := label_table(path):
        if selection.part not in (None, PartChoice.ALL):
            raise TrainingError(f"{table} has no {selection.part} part. Leave --part out.")
        return classes, *_listed_cases(table, classes, id_count or len(classes))
    listing = list_folders(path)
    files, about = selection.part_of(listing.train, listing.validation, listing.test)
    return listing.classes, [Case(*entry) for entry in files], about


def _of_classes(cases: list[Case], classes: list[SignClass], names: Sequence[str]) -> list[Case]:
    """Keep the cases of the classes in `names`, each of which is a class name or a sign code."""
    known, labels = ClassList(classes), set[int]()
    for name in names:
        label = known.find(SignClass(class_id=0, name=name))
        if not (found := known.labels_under(name) if label is None else (label,)):
            raise TrainingError(f"--only {name}: the data has no class of that name or code.")
        labels.update(found)
    return [case for case in cases if labels.intersection(case.answers)]


def _labels_by_code(
    data_classes: list[SignClass],
    model_classes: list[SignClass],
    country: str,
    table: Path | None = None,
) -> list[tuple[int, ...]] | None:
    """For each data class, return the labels of all model classes with its code in `country`.

    `table` lists the codes of each class folder. Without a table, the data's class names are taken
    as codes, and the result is None if none of those names is a code.
    """
    with_code: dict[str, tuple[int, ...]] = {}
    for each in model_classes:
        if code := each.code_in(country):
            with_code[class_key(code)] = (*with_code.get(class_key(code), ()), each.class_id)
    names = [class_key(each.name) for each in data_classes]
    if not table:
        if not with_code.keys() & names:
            return None
        known = ClassList(model_classes)
        by_name = [() if (n := known.find(each)) is None else (n,) for each in data_classes]
        return [with_code.get(name, other) for name, other in zip(names, by_name, strict=True)]
    codes = read_codes(table)
    if unlisted := [each.name for each in data_classes if class_key(each.name) not in codes]:
        raise TrainingError(f"{table} has no row for the folders {some_of(unlisted)}.")
    return [
        tuple(label for code in codes[name] for label in with_code.get(class_key(code), ()))
        for name in names
    ]


def _as_any_of(case: Case, labels: tuple[int, ...], classes: list[SignClass]) -> Case:
    """Relabel a case so that any of `labels` is right. With no labels it becomes UNKNOWN."""
    case = case._replace(label=labels[0] if labels else UNKNOWN, variants=labels)
    # A code with several labels, such as one for all speed limits, does not say which meaning the
    # picture shows, so no meaning is attached.
    return case if labels[1:] else _with_meanings(case, classes, labels)


def _with_meanings(case: Case, classes: list[SignClass], labels: Sequence[int]) -> Case:
    """Return the case with the catalogue meanings of `labels` attached."""
    meanings = (meaning_of(classes[label]) for label in labels if label != UNKNOWN)
    return case._replace(meanings=tuple(filter(None, meanings)))


def _keyed(sign: SignClass) -> SignClass:
    """Return a data set's class with the key of the meaning that its name stands for, if any."""
    meaning = catalogue_meaning(sign)
    return sign.model_copy(update={"meaning": meaning.key}) if meaning else sign


@cache
def _whole_catalogue() -> ClassList:
    return ClassList(world_classes())


def _are_ids(numbers: Sequence[int | None], classes: list[SignClass]) -> bool:
    """Tell whether numeric folder names are class ids rather than sign codes.

    `numbers` are the names that matched no code. A folder "206" is the German code of the stop
    sign, unless another folder has a number that is only valid as an id.
    """
    return any(number is not None and number < len(classes) for number in numbers)


def _listed_cases(table: Path, classes: list[SignClass], id_count: int) -> tuple[list[Case], str]:
    """Return the pictures that a labels.csv lists, and a description. Others are skipped."""
    listed = dict(files_with_labels(table.parent, table))
    if invalid := [label for label in listed.values() if not UNKNOWN <= label < id_count]:
        raise TrainingError(f"{table} has the class {invalid[0]}, which the model does not.")
    for file in picture_files(table.parent):
        if file not in listed:
            skip(file, f"{table.name} does not list it.")
    about = f"The pictures that {table.name} lists."
    beyond = _labels_beyond_gtsrb(classes, max(listed.values(), default=0))
    if beyond and UNKNOWN in listed.values():
        about += (
            " It has only GTSRB's ids, so -1 is taken as none of those 43:"
            " such a picture counts as recognized only if the answer is one of them."
        )
    cases = [Case(file, n, beyond if n == UNKNOWN else ()) for file, n in listed.items()]
    return cases, about


def _labels_beyond_gtsrb(classes: list[SignClass], highest_label: int) -> tuple[int, ...]:
    """Return the model's labels after GTSRB's 43, if a label table uses only GTSRB's ids.

    In such a table -1 means "none of the 43", so any of these further classes may be right.
    """
    count = gtsrb.CLASS_COUNT
    codes = [[each.stvo_code for each in some[:count]] for some in (classes, gtsrb.classes())]
    is_for_gtsrb = highest_label < count and codes[0] == codes[1]
    return tuple(range(count, len(classes))) if is_for_gtsrb else ()
