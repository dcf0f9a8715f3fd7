"""Make an old model answer in the class ids of a new one, so that one ground truth serves both.

Classes are matched by their catalogue meaning, and a user's own classes by name. Those that only
the old model has are appended to the new model's list.
"""

from typing import Any

from signsight import Model
from signsight.catalogue import SignClass, meaning_of
from signsight.model.results.schema import Result
from signsight_train.datasets.classes import ClassList
from signsight_train.scoring.predictors import LocalPredictor, Predictor


class Baseline:
    """The old model of a comparison, as seen from the new one.

    Attributes:
        model: The old model.
        classes: The new model's classes, followed by those that only the old model has.
        dropped: The ids of the latter in `classes`.
        id_count: The ids below this may appear in label files. Beyond the new model's own, that
            holds only for ids which mean the same in `classes` and in the old model.
    """

    def __init__(self, old: Model, new: Model) -> None:
        self.model, self.classes = old, list(new.classes)
        known, self._labels = ClassList(new.classes), list[int]()
        for each in old.classes:
            if (label := _label_of(each, known)) is None:
                label = len(self.classes)
                self.classes.append(each.model_copy(update={"class_id": label}))
            self._labels.append(label)
        self.dropped = range(len(new.classes), len(self.classes))
        keeps_ids = self._labels == list(range(len(self._labels)))
        self.id_count = len(self.classes if keeps_ids else new.classes)

    def predictor(self, country: str | None = None) -> Predictor:
        """Return a predictor for the old model. It gets no country that the model lacks."""
        asked = country if country and self.model.takes(country) else None
        return _RelabellingPredictor(self.model, asked, self._labels)


class _RelabellingPredictor(LocalPredictor):
    """A local predictor that replaces each class id n in its results with `labels[n]`."""

    def __init__(self, model: Model, country: str | None, labels: list[int]) -> None:
        super().__init__(model, country)
        self._labels = labels

    def predict(self, data: bytes, read: bool = True) -> Result:
        """Classify the main sign in an encoded picture. `read=False` turns OCR off."""
        result: Result = self._relabelled(super().predict(data, read))
        return result

    def detect(self, data: bytes) -> list[Result]:
        """Detect and classify every sign in an encoded picture."""
        return list(map(self._relabelled, super().detect(data)))

    def _relabelled(self, result: Any) -> Any:
        """Return a copy of a result, with the new ids in its own and its plates' predictions."""
        predictions = [
            each | {"class_id": self._labels[each["class_id"]]} for each in result["predictions"]
        ]
        plates = list(map(self._relabelled, result.get("plates", [])))
        return result | {"predictions": predictions, "plates": plates}


def _label_of(sign: SignClass, known: ClassList) -> int | None:
    """Return the label of the class in `known` that is the same sign, or None."""
    meaning = meaning_of(sign)
    label = known.find_meaning(meaning) if meaning else known.find(sign)
    # Two meanings can share a German code, so a match by code must not join them.
    other = None if label is None else meaning_of(known.classes[label])
    return None if meaning and other and meaning != other else label
