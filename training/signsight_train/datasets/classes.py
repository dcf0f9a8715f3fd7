"""Match classes between data sets and models.

Two classes are the same sign if they share a German (StVO) code or a name, ignoring case, leading
zeros and Unicode form. A class's label is its index in its list.
"""

import re
from collections.abc import Iterable
from itertools import chain

from signsight.catalogue import Meaning, SignClass, code_of, meaning_of, meanings, meanings_under
from signsight_train.datasets.files import folded


def class_key(name: str) -> str:
    """Normalize a class name for comparison, ignoring case, leading zeros and Unicode form."""
    name = name.strip()
    return str(int(name)) if name.isdecimal() else folded(name)


def natural_order(name: str) -> list[str | int]:
    """Return a sort key that compares runs of digits as numbers, so that 2 comes before 10."""
    parts = re.split(r"(\d+)", folded(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def named_classes(names: Iterable[str]) -> list[SignClass]:
    """Create a class for each name, with ids counting from 0."""
    return [SignClass(class_id=index, name=name) for index, name in enumerate(names)]


class ClassList:
    """A growing list of classes, in which a label can be looked up by code, name or meaning."""

    def __init__(self, classes: Iterable[SignClass] = ()) -> None:
        self.classes: list[SignClass] = []
        self._labels: dict[str, int] = {}
        self._by_meaning: dict[Meaning, int] = {}
        for each in classes:
            self._append(each)

    def find(self, wanted: SignClass) -> int | None:
        """Return the label of the class that has the code or else the name of `wanted`, or None.

        The name of `wanted` also matches a class's German name, its code or its meaning's key.
        """
        keys = map(class_key, filter(None, (wanted.stvo_code, wanted.name)))
        return next((self._labels[key] for key in keys if key in self._labels), None)

    def find_meaning(self, meaning: Meaning) -> int | None:
        """Return the label of the class with this catalogue meaning, or None.

        A user's own class matches too if it is named by the meaning's name or German code.
        """
        if meaning in self._by_meaning:
            return self._by_meaning[meaning]
        return self.find(SignClass(class_id=0, name=meaning.name, stvo_code=code_of(meaning)))

    def labels_under(self, *codes: str) -> tuple[int, ...]:
        """Return the labels of all classes that these German codes, or meaning keys, stand for.

        A base code such as 241 covers its variants, such as 241-30 and 241-31.
        """
        keyed = [meanings()[code] for code in codes if code in meanings()]
        labels = map(self.find_meaning, chain(keyed, *map(meanings_under, codes)))
        return tuple(dict.fromkeys(label for label in labels if label is not None))

    def merge(self, classes: Iterable[SignClass]) -> list[int]:
        """Append those of `classes` that are new, and return the label of each in this list."""
        return [
            self._append(each) if (label := self.find(each)) is None else label for each in classes
        ]

    def _append(self, new: SignClass) -> int:
        """Add a class at the end, index it by its names, code and meaning, and return its label."""
        label = len(self.classes)
        self.classes.append(new.model_copy(update={"class_id": label}))
        self._labels[class_key(new.name)] = label
        if meaning := meaning_of(new):
            self._by_meaning.setdefault(meaning, label)
            self._labels.setdefault(meaning.key, label)
        for alias in filter(None, (new.stvo_code, new.name_de)):
            self._labels.setdefault(class_key(alias), label)
        return label
