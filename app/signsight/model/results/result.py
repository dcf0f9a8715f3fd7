"""The answer for one sign. The stages after `select` take and return this type."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from signsight.catalogue import Carries, SignClass, as_printed
from signsight.catalogue.osm import ReadSign, Rule, rule_of
from signsight.catalogue.reading import Reading
from signsight.catalogue.territories import MPH
from signsight.model.results import schema
from signsight.model.results.prediction import Prediction, prepared
from signsight.model.results.query import DEFAULT_MIN_CONFIDENCE, Query
from signsight.model.results.vocabulary import ModelId
from signsight.picture.annotate import png_data_url
from signsight.primitives.arrays import Floats, Pixels
from signsight.primitives.box import Box
from signsight.reading.plates.symbol import MIN_SYMBOL_PROBABILITY

# A result's probabilities are rounded to multiples of one over this number. Those 8 decimals are
# all that a float32 holds.
_ROUNDING_SCALE = 1e8
# A box counts as oblong, like a supplementary plate, if its ratio of width to height exceeds this.
# No main sign but the one-way arrow is as wide.
_MIN_OBLONG_ASPECT = 1.25
_NOTHING_READ = Reading()


@dataclass(slots=True, eq=False, repr=False)
class Result:
    """One sign of a picture: its place, its likely classes, its text and its rule.

    Attributes:
        box: The sign's bounding box, in whole pixels of the upright, full-size picture.
        view: The pixels that the classifier saw.
        probabilities: One for each of `Model.classes`. What they lack to 1 is the probability
            that the box shows none of the classes.
        sign_found: Whether there is a sign, even one that the model does not know. If not, `box`
            is just the part that was looked at.
        objectness: The locator's probability that the box outlines a sign. It is 0 for a picture
            that was classified whole.
        query: The options of the call.
        reading: What was read on the sign. `text`, `value`, `unit` and `hours` give its parts.
        plates: The results for the sign's supplementary plates, from the top down.
        contains: The results for the signs that are shown on this board or panel.
        is_contained: Whether it is shown on a board or panel, and so sets no rule here.
        best: The index of the likeliest class in `probabilities`.
        confidence: The probability of that class.
    """

    box: Box
    view: Pixels
    probabilities: Floats
    sign_found: bool
    objectness: float
    query: Query
    reading: Reading = _NOTHING_READ
    plates: list["Result"] = field(default_factory=list)
    contains: list["Result"] = field(default_factory=list)
    is_contained: bool = False
    best: int = field(init=False)
    confidence: float = field(init=False)

    def __post_init__(self) -> None:
        """Derive the likeliest class. `dataclasses.replace` runs this again for a changed copy."""
        self.best = int(self.probabilities.argmax())
        self.confidence = _rounded(self.probabilities.item(self.best))
        self.sign_found |= self.confidence >= DEFAULT_MIN_CONFIDENCE
        for each in self.contains:
            each.is_contained = True

    def __eq__(self, other: object) -> bool:
        """Return whether both results have the same JSON."""
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        """Return the result's JSON as text."""
        return f"<Result {self.to_dict()}>"

    @property
    def model(self) -> ModelId:
        """The name and version of the model that gave this result."""
        return self.query.vocabulary.model

    @property
    def country(self) -> str | None:
        """The ISO 3166 code of the country whose signs were the candidates, if one was used."""
        return self.query.vocabulary.country if self.query.states_country else None

    @property
    def hint(self) -> str | None:
        """Which call may name the sign, if `gtsrb` found it but does not know it."""
        return self.query.hint if self.sign_found and not self.has_class else None

    @property
    def predictions(self) -> list[Prediction]:
        """The `top_k` likeliest classes, the likeliest first."""
        return [Prediction(**each) for each in self._predictions()]

    @property
    def recognized(self) -> bool:
        """Whether the likeliest class reaches the call's `min_confidence`."""
        return self.confidence >= self.query.min_confidence

    @property
    def has_class(self) -> bool:
        """Whether the sign is recognized at the default `min_confidence`.

        The pipeline goes by this, so that a stricter caller gets the same signs listed.
        """
        return self.confidence >= DEFAULT_MIN_CONFIDENCE

    @property
    def sign_class(self) -> SignClass | None:
        """The likeliest class, or None if it stays below the default `min_confidence`."""
        return self.query.vocabulary.classes[self.best] if self.has_class else None

    @property
    def category(self) -> str | None:
        """The category of `sign_class`, such as "danger" or "plate"."""
        return sign_class.category if (sign_class := self.sign_class) else None

    @property
    def is_oblong(self) -> bool:
        """Whether the box is clearly wider than high, as most plates are and few main signs."""
        return self.box.width > _MIN_OBLONG_ASPECT * self.box.height

    @property
    def text(self) -> str | None:
        """The words as printed, or a town's name. It is None if none were read."""
        return self.reading.text

    @property
    def value(self) -> float | None:
        """The figure on the sign, in `unit`. It is None if none was read.

        In a country of mph, a speed sign gives its speed here, since `speed_kmh` is converted.
        """
        return self._as_printed().value

    @property
    def unit(self) -> str | None:
        """The unit of `value`: "m", "km", "t", "%" or "mph"."""
        return self._as_printed().unit

    @property
    def hours(self) -> str | None:
        """The days and times on a plate, in OpenStreetMap's `opening_hours` syntax."""
        return self.reading.hours

    @property
    def rule(self) -> Rule | None:
        """The traffic rule that the sign sets together with its plates.

        It is None if the sign is not recognized or only shown on a board, or if the model knows no
        plates.
        """
        vocabulary = self.query.vocabulary
        if self.is_contained or not (self.recognized and vocabulary.has_plates):
            return None
        sign, plates = ReadSign(self.sign_class, self.reading), map(as_understood, self.plates)
        return rule_of(sign, [*plates], vocabulary.country, self.query.lang)

    @property
    def complete(self) -> bool:
        """Whether the sign, its figure and everything that hangs below it were understood."""
        return bool((rule := self.rule) and rule.complete)

    @property
    def traffic_sign(self) -> str | None:
        """OpenStreetMap's `traffic_sign` value for the sign with its plates. It needs a country."""
        return rule.traffic_sign if (rule := self.rule) else None

    @property
    def osm_tags(self) -> dict[str, str] | None:
        """OpenStreetMap's tags for the road. They are None unless the result is `complete`."""
        return rule.osm_tags if (rule := self.rule) else None

    def with_parts(self) -> list["Result"]:
        """Return this result, its plates, and the signs that it contains with their plates."""
        return [self, *self.plates, *(part for each in self.contains for part in each.with_parts())]

    def to_dict(self, preview: bool = False) -> schema.Result:
        """Convert the result to JSON.

        Args:
            preview: Whether to add `model_input`, a PNG data URL of what the classifier saw.

        Returns:
            Exactly the body of the reply to `POST /predict`.
        """
        body = cast(schema.Result, self._with_plates(preview))
        if self.contains or self.query.vocabulary.has_plates:
            body["contains"] = [each._with_plates(preview) for each in self.contains]
        if self.query.vocabulary.has_plates:
            body["complete"] = False
        if rule := self.rule:
            meaning = rule.complete, rule.traffic_sign, rule.osm_tags, rule.description
            body.update(schema.present(("complete", "traffic_sign", "osm_tags", "rule"), meaning))
        if hint := self.hint:
            body["hint"] = hint
        return body

    def _as_printed(self) -> Reading:
        """Return the reading with its figure in the unit that the country's signs mean."""
        sign_class = self.sign_class if self.recognized else None
        return as_printed(sign_class, self.reading, self.query.vocabulary.country)

    def _predictions(self) -> list[schema.Prediction]:
        """Return the JSON of the country's `top_k` likeliest classes."""
        vocabulary, lang, top_k = self.query.vocabulary, self.query.lang, self.query.top_k
        local, unit = vocabulary.local, MPH if self.reading.unit == MPH else None
        order = local.take((-self.probabilities.take(local)).argsort(kind="stable")[:top_k])
        predictions = []
        for index in order.tolist():
            body = prepared(vocabulary, index, lang, unit).copy()
            body["probability"] = _rounded(self.probabilities.item(index))
            predictions.append(body)
        return predictions

    def _with_plates(self, preview: bool) -> schema.SignWithPlates:
        """Return the JSON fields that a sign has even if a board only shows it."""
        body = cast(schema.SignWithPlates, self._without_plates(preview))
        if self.query.vocabulary.has_plates:
            body["plates"] = [plate._without_plates(preview) for plate in self.plates]
        return body

    def _without_plates(self, preview: bool) -> schema.SignOrPlate:
        """Return the JSON fields that a sign and a plate have in common."""
        (x, y, width, height), (name, version) = map(int, self.box), self.model
        body: schema.SignOrPlate = {
            "predictions": self._predictions(),
            "recognized": self.recognized,
            "sign_found": self.sign_found,
            "box": {"x": x, "y": y, "width": width, "height": height},
            "model": {"name": name, "version": version},
        }
        if country := self.country:
            body["country"] = country
        if self.reading is not _NOTHING_READ or self.query.vocabulary.speed_unit == MPH:
            said = self.text, self.value, self.unit, self.hours, self.reading.meaning
            body.update(schema.present(("text", "value", "unit", "hours", "meaning"), said))
        if preview:
            body["model_input"] = png_data_url(self.view)
        return body


class Signs(list[Result]):
    """The results for one picture, as a list with the most prominent sign first.

    Attributes:
        truncated: Whether the picture was too crowded for all of its signs to be looked at.
        faint: The locator's boxes that were not taken for signs. A survey may still confirm one of
            them from further views.
    """

    truncated = False
    faint: Sequence[Result] = ()


def as_understood(plate: Result) -> ReadSign:
    """Return a plate as far as it counts for a rule. The classifier's answer alone does not count.

    A class such as "for cycles" may have overlooked the word "except". So a plate that was not read
    keeps its class only if that class lacks its figure or hours, which marks the rule incomplete.
    A user's own class has no reader, and so needs only a sure answer.
    """
    meaning = plate.query.vocabulary.meanings[plate.best]
    if plate.reading:
        counts = plate.reading.meaning is not None
    elif meaning is None:
        counts = plate.confidence >= MIN_SYMBOL_PROBABILITY
    else:
        counts = meaning.carries not in (None, Carries.WORDS)
    return ReadSign(plate.sign_class if counts and plate.recognized else None, plate.reading)


def _rounded(probability: float) -> float:
    return round(probability * _ROUNDING_SCALE) / _ROUNDING_SCALE
