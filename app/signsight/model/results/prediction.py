"""One class of a model, with its probability."""

from functools import lru_cache
from typing import NamedTuple, cast

from signsight.catalogue import SignClass
from signsight.model.results import schema
from signsight.model.results.vocabulary import Vocabulary
from signsight.model.results.wording import worded

# A process keeps the JSON of this many predictions, each for one class, country and language. That
# takes about 3 MB, however many countries and languages its clients ask for.
_MAX_CACHED_PREDICTIONS = 4096


class Prediction(NamedTuple):
    """A class that a sign may have, and how probable that is.

    Attributes:
        class_id: The class's id in its model.
        name: Its name, in English unless the call gave `lang`.
        probability: From 0 to 1.
        stvo_code: Its number in the German road code, if it has one.
        name_de: Its German name, if it has one.
        speed_kmh: The speed that the sign shows, in km/h. A speed in mph is converted.
        code: Its number in the country that was asked for.
        meaning: The catalogue's key, which is the same in every model and country.
        description: What a road user must do. It needs `lang`.
        picture_url: The address of its drawing, relative to a server's root. It needs `lang`.
    """

    class_id: int
    name: str
    probability: float
    stvo_code: str | None = None
    name_de: str | None = None
    speed_kmh: int | None = None
    code: str | None = None
    meaning: str | None = None
    description: str | None = None
    picture_url: str | None = None

    @classmethod
    def of(cls, sign: SignClass, probability: float) -> "Prediction":
        """Return the prediction of the class `sign` with this probability."""
        return cls(probability=probability, **sign.model_dump(include=set(cls._fields)))

    def to_dict(self) -> schema.Prediction:
        """Return the prediction as JSON, without the fields that are None."""
        return cast(schema.Prediction, schema.present(self._fields, self))


@lru_cache(_MAX_CACHED_PREDICTIONS)
def prepared(
    vocabulary: Vocabulary, index: int, lang: str | None, printed: str | None
) -> schema.Prediction:
    """Return the JSON of a `worded` class, with the probability 0. It is cached, so copy it."""
    return Prediction.of(worded(vocabulary, index, lang, printed), 0).to_dict()
