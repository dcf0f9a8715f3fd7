"""The classes that a model can answer with in one country, or with no country given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from signsight.catalogue import PLATE, SignClass, meaning_of
from signsight.model.results.prediction import Prediction
from signsight.primitives.arrays import Floats


class ModelId(NamedTuple):
    """The name and version of the model that gave a result."""

    name: str
    version: str


class Vocabulary:
    """A model's classes as seen from one country, prepared once and shared by its results.

    Attributes:
        classes: All of the model's classes in the order of its outputs, with that country's codes.
        meanings: The catalogue's entry for each class. It is None for a user's own class.
        bodies: Each class as the JSON of a prediction, still without its probability.
        local: The indices of the classes that occur in the country.
        foreign: The indices of the other classes.
        is_plate: For each class, whether it is a supplementary plate.
        has_plates: Whether the model knows any plate, and so can tell a sign's whole rule.
    """

    def __init__(self, model: ModelId, classes: Sequence[SignClass], country: str | None) -> None:
        self.model, self.country = model, country
        self.classes = [each.in_country(country) for each in classes]
        self.meanings = [meaning_of(each) for each in classes]
        self.bodies = [Prediction.of(each, 0).to_dict() for each in self.classes]
        occurs = np.array([not country or each.occurs_in(country) for each in classes])
        self.local, self.foreign = np.flatnonzero(occurs), np.flatnonzero(~occurs)
        self.is_plate = np.array([each.category == PLATE for each in classes])
        self.has_plates = bool(self.is_plate.any())

    def of_plates(self, probabilities: Floats) -> dict[str, float]:
        """Pick the plates out of the classifier's output, by the keys of their meanings."""
        plates = (
            (self.meanings[at], probabilities.item(at)) for at in np.flatnonzero(self.is_plate)
        )
        return {meaning.key: probability for meaning, probability in plates if meaning}
