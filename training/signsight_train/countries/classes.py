"""Extend a model's class list with another country's sign codes and with new classes.

A class is a meaning, which has one code in each country that uses it.
"""

from collections.abc import Iterable

from signsight.catalogue import GERMANY, Meaning, SignClass, class_of, meaning_of


class CodedClasses:
    """A copy of a model's classes, to which codes and classes are added. Existing ids are kept."""

    def __init__(self, classes: Iterable[SignClass]) -> None:
        self.classes = [each.model_copy(deep=True) for each in classes]
        self._labels: dict[Meaning, int] = {}
        for sign in self.classes:
            if meaning := meaning_of(sign):
                # Model folders older than format 3 store neither a meaning key nor country codes,
                # so both are filled in.
                if not sign.meaning:
                    sign.meaning, sign.codes = meaning.key, sign.codes or {GERMANY: ""}
                self._labels.setdefault(meaning, sign.class_id)

    def find(self, meaning: Meaning) -> int | None:
        """Return the label of the class with this meaning, or None."""
        return self._labels.get(meaning)

    def label_of(self, meaning: Meaning) -> int:
        """Return the label of the class with this meaning, appending such a class if needed."""
        if meaning not in self._labels:
            self._labels[meaning] = len(self.classes)
            self.classes.append(class_of(meaning, len(self.classes), {}))
        return self._labels[meaning]

    def add(self, name: str, category: str | None) -> int:
        """Append a class that has none of the catalogue's meanings, and return its label."""
        self.classes.append(SignClass(class_id=len(self.classes), name=name, category=category))
        return len(self.classes) - 1

    def assign(self, label: int, country: str, code: str) -> None:
        """Give a class its sign code in `country`, unless it already has one there."""
        self.classes[label].codes.setdefault(country, code)

    def labels_in(self, country: str) -> list[int]:
        """Return the labels of the classes that `country` uses."""
        return [each.class_id for each in self.classes if country in each.codes]
