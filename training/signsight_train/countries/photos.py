"""Relabel a user's real photos of a new country with the extended model's classes.

The photos' classes are named by the country's sign codes or by the keys of meanings.
"""

from collections import defaultdict
from dataclasses import replace

from signsight_train.countries.classes import CodedClasses
from signsight_train.countries.sorting import Assignment
from signsight_train.datasets.classes import class_key
from signsight_train.datasets.dataset import UNKNOWN, Dataset, Labelled
from signsight_train.errors import TrainingError


def with_coded_labels(
    photos: Dataset | None, assignments: list[Assignment], classes: CodedClasses, country: str
) -> Dataset:
    """Return `photos` labelled with the ids of `classes`, or an empty data set for None.

    A class name that is neither a known code nor a meaning is added to `classes`, with the name as
    its code in `country`.

    Raises:
        TrainingError: If bounding boxes are labelled with a code that has several meanings.
    """
    if photos is None:
        return Dataset(classes.classes, [])
    known, labels_by_class = _labels_by_name(assignments, classes, country), []
    for name in (each.name for each in photos.classes):
        if class_key(name) not in known:
            known[class_key(name)] = (label := classes.add(name, None),)
            classes.assign(label, country, name)
        labels_by_class.append(known[class_key(name)])
        if len(labels_by_class[-1]) > 1 and photos.scenes.train:
            raise TrainingError(
                f"{name} stands for several signs, and a box must name one. Call its class by a "
                f"meaning, such as {classes.classes[labels_by_class[-1][0]].meaning}."
            )

    def relabelled(items: list[Labelled]) -> list[Labelled]:
        """Relabel crops. If a crop's code has several meanings, all become acceptable labels."""
        return [
            each._replace(
                label=labels_by_class[each.label][0], variants=labels_by_class[each.label]
            )
            if each.label != UNKNOWN
            else each
            for each in items
        ]

    scenes = replace(
        photos.scenes.relabelled([each[0] for each in labels_by_class]), classes=classes.classes
    )
    train, validation = relabelled(photos.train), relabelled(photos.validation)
    return Dataset(classes.classes, train, validation, relabelled(photos.test), scenes)


def _labels_by_name(
    assignments: list[Assignment], classes: CodedClasses, country: str
) -> dict[str, tuple[int, ...]]:
    """Map each name that a class folder may have, a sign code or a meaning key, to its labels."""
    labels: dict[str, tuple[int, ...]] = defaultdict(tuple)
    for sign in classes.classes:
        if code := sign.code_in(country):
            labels[class_key(code)] += (sign.class_id,)
    for each in assignments:
        for code in (each.supplied.code, *each.supplied.aliases):
            labels.setdefault(class_key(code), (each.label,))
    for label in classes.labels_in(country):
        if key := classes.classes[label].meaning:
            labels.setdefault(class_key(key), (label,))
    return dict(labels)
