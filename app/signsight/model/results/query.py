"""The options of one call to a model, checked once and shared by all of its results."""

from dataclasses import dataclass

from signsight.errors import InputError
from signsight.model.results.vocabulary import Vocabulary

TOP_K = 5  # The default number of predictions in a result.
# The default probability from which a class is recognized. It then outweighs all others together.
DEFAULT_MIN_CONFIDENCE = 0.5
# If a box's likeliest class has a lower probability than this, the pipeline treats that class as
# saying nothing about the box.
MIN_PLAUSIBLE_PROBABILITY = 0.1


@dataclass(frozen=True, slots=True)
class Query:
    """The classes to choose from, and the options that `Model.predict` describes.

    Attributes:
        states_country: Whether the results give the vocabulary's country as `country`.
        hint: What a result says if it has a sign but no class.
    """

    vocabulary: Vocabulary
    top_k: int = TOP_K
    min_confidence: float = DEFAULT_MIN_CONFIDENCE
    read: bool = True
    lang: str | None = None
    states_country: bool = False
    hint: str | None = None

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise InputError(f"top_k is {self.top_k}; it must be 1 or more.")
        if not DEFAULT_MIN_CONFIDENCE <= self.min_confidence <= 1:
            raise InputError(
                f"min_confidence is {self.min_confidence}; "
                f"it must be from {DEFAULT_MIN_CONFIDENCE} to 1."
            )
