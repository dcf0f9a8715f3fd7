"""Tell when two class lists mean the same sign."""

import unicodedata

from signsight.model.folder import SignClass


def class_key(name: str) -> str:
    """The same for spellings that differ in case, leading zeros or Unicode form."""
    name = name.strip()
    return str(int(name)) if name.isdecimal() else unicodedata.normalize("NFC", name.casefold())


class ClassList:
    """Classes that can be looked up by code or name, and added to."""

    def __init__(self, classes: list[SignClass] | None = None) -> None:
        self.classes: list[SignClass] = []
        self._labels: dict[str, int] = {}
        for each in classes or []:
            self._append(each)

    def find(self, wanted: SignClass) -> int | None:
        """A code decides where both sides have one. A name may also be a code, or German."""
        for key in filter(None, (wanted.stvo_code, wanted.name)):
            label = self._labels.get(class_key(key))
            if label is not None and not _codes_differ(wanted, self.classes[label]):
                return label
        return None

    def merge(self, classes: list[SignClass]) -> list[int]:
        """The label here of each of `classes`. Those that are new go to the end."""
        found = [self.find(each) for each in classes]
        return [
            self._append(each) if label is None else label
            for each, label in zip(classes, found, strict=True)
        ]

    def _append(self, new: SignClass) -> int:
        label = len(self.classes)
        self.classes.append(new.model_copy(update={"class_id": label}))
        self._labels[class_key(new.name)] = label
        for alias in filter(None, (new.stvo_code, new.name_de)):
            self._labels.setdefault(class_key(alias), label)
        return label


def _codes_differ(one: SignClass, other: SignClass) -> bool:
    return bool(one.stvo_code and other.stvo_code and one.stvo_code != other.stvo_code)
