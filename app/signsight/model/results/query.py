"""What a caller asks of a model, beside the picture."""

from dataclasses import dataclass

from signsight.errors import InputError
from signsight.model.results.vocabulary import Vocabulary

TOP_K = 5
RECOGNIZED = 0.5  # From this probability, a class is likelier than all else together.
PLAUSIBLE = 0.1  # Below this probability, a box's likeliest class says nothing about it.


@dataclass(frozen=True, slots=True)
class Query:
    vocabulary: Vocabulary
    top_k: int = TOP_K
    min_confidence: float = RECOGNIZED
    read: bool = True

    def __post_init__(self) -> None:
        if self.top_k < 1:
            raise InputError(f"top_k is {self.top_k}; it must be 1 or more.")
        if not RECOGNIZED <= self.min_confidence <= 1:
            raise InputError(
                f"min_confidence is {self.min_confidence}; it must be from {RECOGNIZED} to 1."
            )
