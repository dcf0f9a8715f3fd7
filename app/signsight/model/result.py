"""The answer for one sign."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

from signsight.arrays import Floats, Pixels
from signsight.box import Box
from signsight.model import schema
from signsight.model.folder import SignClass
from signsight.picture.annotate import png_data_url

TOP_K = 5


class Prediction(NamedTuple):
    class_id: int
    name: str
    probability: float
    stvo_code: str | None
    name_de: str | None
    speed_kmh: int | None

    @classmethod
    def of(cls, sign: SignClass, probability: float) -> "Prediction":
        return cls(
            sign.class_id, sign.name, probability, sign.stvo_code, sign.name_de, sign.speed_kmh
        )

    def to_dict(self) -> schema.Prediction:
        body: schema.Prediction = {
            "class_id": self.class_id,
            "name": self.name,
            "probability": self.probability,
        }
        if self.stvo_code is not None:
            body["stvo_code"] = self.stvo_code
        if self.name_de is not None:
            body["name_de"] = self.name_de
        if self.speed_kmh is not None:
            body["speed_kmh"] = self.speed_kmh
        return body


class Origin(NamedTuple):
    """The model that gave a result."""

    name: str
    version: str
    knows_plates: bool


@dataclass(slots=True)
class Result:
    predictions: list[Prediction]  # Likeliest first.
    recognized: bool
    sign_found: bool  # If not, the box is just the part that was looked at.
    box: Box  # In whole pixels of the upright, full-size picture.
    plates: list["Result"]
    model: Origin
    probabilities: Floats = field(repr=False, compare=False)  # In the order of `Model.classes`.
    view: Pixels = field(repr=False, compare=False)  # What the classifier saw.

    @property
    def confidence(self) -> float:
        return self.predictions[0].probability

    def to_dict(self, preview: bool = False) -> schema.Result:
        """The body of POST /predict."""
        body = cast(schema.Result, self._reading(preview))
        if self.model.knows_plates:
            body["plates"] = [plate._reading(preview) for plate in self.plates]
        return body

    def _reading(self, preview: bool) -> schema.Reading:
        x, y, width, height = map(int, self.box)
        body: schema.Reading = {
            "predictions": [prediction.to_dict() for prediction in self.predictions],
            "recognized": self.recognized,
            "sign_found": self.sign_found,
            "box": {"x": x, "y": y, "width": width, "height": height},
            "model": {"name": self.model.name, "version": self.model.version},
        }
        if preview:
            body["model_input"] = png_data_url(self.view)
        return body
