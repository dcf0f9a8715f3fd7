"""The answer for one sign: the one type that the stages from `decide` on take and give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import cast

from signsight.catalogue import PLATE, SignClass
from signsight.catalogue.osm import ReadSign, Rule, rule_of
from signsight.catalogue.reading import Reading
from signsight.model.results import schema
from signsight.model.results.prediction import Prediction
from signsight.model.results.query import PLAUSIBLE, RECOGNIZED, Query
from signsight.model.results.vocabulary import ModelId
from signsight.picture.annotate import png_data_url
from signsight.primitives.arrays import Floats, Pixels
from signsight.primitives.box import Box

_DECIMALS = 1e8  # A float32 holds no more.
_OBLONG = 1.25  # Width over height. No main sign but the one-way arrow is as wide.
_NOTHING_READ = Reading()


@dataclass(slots=True, eq=False, repr=False)
class Result:
    """A stage changes it with `dataclasses.replace`, and all that is derived follows."""

    box: Box  # In whole pixels of the upright, full-size picture.
    view: Pixels  # What the classifier saw.
    probabilities: Floats  # In the order of `Model.classes`.
    sign_found: bool  # If not, the box is just the part that was looked at.
    objectness: float  # How sure the locator is of the box. It is not asked about a crop.
    query: Query
    reading: Reading = _NOTHING_READ
    plates: list["Result"] = field(default_factory=list)
    best: int = field(init=False)  # The likeliest class's place in `probabilities`.
    confidence: float = field(init=False)

    def __post_init__(self) -> None:
        self.best = int(self.probabilities.argmax())
        self.confidence = _rounded(self.probabilities.item(self.best))
        self.sign_found |= self.confidence >= RECOGNIZED

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<Result {self.to_dict()}>"

    @property
    def model(self) -> ModelId:
        return self.query.vocabulary.model

    @property
    def predictions(self) -> list[Prediction]:
        """Likeliest first."""
        classes = self.query.vocabulary.classes
        return [Prediction.of(classes[index], probability) for index, probability in self._top()]

    @property
    def recognized(self) -> bool:
        return self.confidence >= self.query.min_confidence

    @property
    def is_named(self) -> bool:
        """Recognized at the default confidence. A stricter caller gets the same signs listed."""
        return self.confidence >= RECOGNIZED

    @property
    def sign_class(self) -> SignClass | None:
        return self.query.vocabulary.classes[self.best] if self.is_named else None

    @property
    def category(self) -> str | None:
        return sign_class.category if (sign_class := self.sign_class) else None

    @property
    def may_be_plate(self) -> bool:
        """Most plates are none of the classes, but their shape or their likeliest class tells."""
        vocabulary = self.query.vocabulary
        if vocabulary.classes[self.best].category == PLATE:
            return True
        is_oblong = self.box.width > _OBLONG * self.box.height
        is_like_no_sign = self.confidence < PLAUSIBLE or (is_oblong and not self.is_named)
        return vocabulary.has_plates and is_like_no_sign

    @property
    def text(self) -> str | None:
        return self.reading.text

    @property
    def value(self) -> float | None:
        return self.reading.value

    @property
    def unit(self) -> str | None:
        return self.reading.unit

    @property
    def hours(self) -> str | None:
        return self.reading.hours

    @property
    def rule(self) -> Rule | None:
        """What the sign and its plates lay down. A model that sees no plates cannot know."""
        vocabulary = self.query.vocabulary
        if not (self.recognized and vocabulary.has_plates):
            return None
        sign, *plates = (
            ReadSign(each.sign_class if each.recognized else None, each.reading)
            for each in (self, *self.plates)
        )
        return rule_of(sign, plates, vocabulary.country)

    @property
    def complete(self) -> bool:
        return bool((rule := self.rule) and rule.complete)

    @property
    def traffic_sign(self) -> str | None:
        return rule.traffic_sign if (rule := self.rule) else None

    @property
    def osm_tags(self) -> dict[str, str] | None:
        return rule.osm_tags if (rule := self.rule) else None

    def to_dict(self, preview: bool = False) -> schema.Result:
        """The body of POST /predict."""
        body = cast(schema.Result, self._without_plates(preview))
        if self.query.vocabulary.has_plates:
            body["plates"] = [plate._without_plates(preview) for plate in self.plates]
            body["complete"] = False
        if rule := self.rule:
            meaning = rule.complete, rule.traffic_sign, rule.osm_tags, rule.description
            body.update(schema.present(("complete", "traffic_sign", "osm_tags", "rule"), meaning))
        return body

    def _top(self) -> list[tuple[int, float]]:
        local = self.query.vocabulary.local
        order = local[(-self.probabilities[local]).argsort(kind="stable")[: self.query.top_k]]
        return [(index, _rounded(self.probabilities.item(index))) for index in order.tolist()]

    def _without_plates(self, preview: bool) -> schema.SignOrPlate:
        (x, y, width, height), (name, version) = map(int, self.box), self.model
        bodies = self.query.vocabulary.bodies
        body: schema.SignOrPlate = {
            "predictions": [{**bodies[index], "probability": p} for index, p in self._top()],
            "recognized": self.recognized,
            "sign_found": self.sign_found,
            "box": {"x": x, "y": y, "width": width, "height": height},
            "model": {"name": name, "version": version},
        }
        if self.reading is not _NOTHING_READ:
            said = self.text, self.value, self.unit, self.hours
            body.update(schema.present(("text", "value", "unit", "hours"), said))
        if preview:
            body["model_input"] = png_data_url(self.view)
        return body


class Signs(list[Result]):
    """The signs of one picture. It is `truncated` if the picture had more than are looked at.

    `faint` are the boxes that were not taken for signs. Further views may still show them to be.
    """

    def __init__(
        self, signs: Iterable[Result] = (), truncated: bool = False, faint: Iterable[Result] = ()
    ) -> None:
        super().__init__(signs)
        self.truncated, self.faint = truncated, list(faint)


def _rounded(probability: float) -> float:
    return round(probability * _DECIMALS) / _DECIMALS
