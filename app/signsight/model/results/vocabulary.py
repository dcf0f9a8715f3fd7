"""The classes that a model can answer with in one country, or with no country given."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from signsight.catalogue import MINOR_CATEGORIES, PLATE, SignClass, conventions_of, meaning_of
from signsight.primitives.arrays import Floats


class ModelId(NamedTuple):
    """The name and version of the model that gave a result."""

    name: str
    version: str


class Vocabulary:
    """A model's classes as seen from one country, prepared once and shared by its results.

    A model keeps one for each country that it was asked about. So a vocabulary holds no texts, and
    copies only the classes that have a code in its country.

    Attributes:
        classes: All of the model's classes in the order of its outputs, with that country's codes.
        meanings: The catalogue's entry for each class. It is None for a user's own class.
        local: The indices of the classes that occur in the country.
        foreign: The indices of the other classes.
        output_count: The number of the classifier's outputs, not counting "none of these". A preset
            has fewer `classes`, and the outputs beyond them are foreign too.
        is_plate: For each class, whether it is a supplementary plate.
        is_minor: For each class, whether it is a plate, a direction board or a device.
        has_plates: Whether the model knows any plate, and so can tell a sign's whole rule.
        speed_unit: The unit of the country's speed signs, or None where they show either.
        pictured: The ids of the classes that have a picture.
    """

    def __init__(
        self,
        model: ModelId,
        classes: Sequence[SignClass],
        country: str | None,
        occurs: Sequence[bool] | None = None,
        pictured: Container[int] = (),
        output_count: int | None = None,
    ) -> None:
        """`occurs` tells for each class whether it is a candidate. By default, all are."""
        self.model, self.country, self.pictured = model, country, pictured
        self.classes = [
            each.in_country(country) if each.code_in(country) else each for each in classes
        ]
        self.meanings = [meaning_of(each) for each in classes]
        is_local = np.ones(len(classes), bool) if occurs is None else np.array(occurs)
        self.local, self.foreign = np.flatnonzero(is_local), np.flatnonzero(~is_local)
        self.output_count = output_count or len(classes)
        self.is_plate = np.array([each.category == PLATE for each in classes])
        self.is_minor = np.array([each.category in MINOR_CATEGORIES for each in classes])
        self.has_plates = bool(self.is_plate.any())
        self.speed_unit = conventions_of(country).speed_unit

    def index_of(self, class_id: int) -> int | None:
        """Return the index of the class with this id, or None if the country lacks that class."""
        local = self.local.tolist()
        return next((index for index in local if self.classes[index].class_id == class_id), None)

    def has(self, class_id: int) -> bool:
        """Tell whether the class with this id occurs in the country."""
        return self.index_of(class_id) is not None

    def of_plates(self, probabilities: Floats) -> dict[str, float]:
        """Pick the plates out of the classifier's output, by the keys of their meanings."""
        plates = (
            (self.meanings[at], probabilities.item(at)) for at in np.flatnonzero(self.is_plate)
        )
        return {meaning.key: probability for meaning, probability in plates if meaning}
