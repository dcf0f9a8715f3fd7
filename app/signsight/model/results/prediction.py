"""One class of a model, with its probability."""

from typing import NamedTuple, cast

from signsight.catalogue import SignClass
from signsight.catalogue.osm.notation import with_speed
from signsight.catalogue.territories import MPH
from signsight.model.results import schema

_KMH_PER_MPH = 1.609344  # One mile in kilometres.


class Prediction(NamedTuple):
    """A class that a sign may have, and how probable that is.

    Attributes:
        class_id: The class's id in its model.
        name: Its English name.
        probability: From 0 to 1.
        stvo_code: Its number in the German road code, if it has one.
        name_de: Its German name, if it has one.
        speed_kmh: The speed that the sign shows, in km/h.
        code: Its number in the country that was asked for.
    """

    class_id: int
    name: str
    probability: float
    stvo_code: str | None
    name_de: str | None
    speed_kmh: int | None
    code: str | None

    @classmethod
    def of(cls, sign: SignClass, probability: float) -> "Prediction":
        """Return the prediction of the class `sign` with this probability."""
        facts = sign.stvo_code, sign.name_de, sign.speed_kmh, sign.code
        return cls(sign.class_id, sign.name, probability, *facts)

    def in_mph(self) -> "Prediction":
        """Return the prediction for a sign that prints "mph", which no code for km/h fits."""
        if self.speed_kmh is None:
            return self
        name, name_de = (
            each and with_speed(each, str(self.speed_kmh), MPH)
            for each in (self.name, self.name_de)
        )
        speed_kmh = round(self.speed_kmh * _KMH_PER_MPH)
        return Prediction(
            self.class_id, name or "", self.probability, None, name_de, speed_kmh, None
        )

    def to_dict(self) -> schema.Prediction:
        """Return the prediction as JSON, without the fields that are None."""
        return cast(schema.Prediction, schema.present(self._fields, self))
