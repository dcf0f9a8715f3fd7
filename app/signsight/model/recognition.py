"""What the networks make of one part of a picture."""

from dataclasses import dataclass, field, replace

from signsight.arrays import Floats, Pixels
from signsight.box import Box

RECOGNIZED = 0.5
_PLAUSIBLE = 0.1  # Below this probability, no other framing makes it a known sign.


@dataclass(slots=True, eq=False)
class Recognition:
    box: Box
    view: Pixels  # What the classifier saw.
    probabilities: Floats
    score: float = 0.0  # The locator's, if it found this box.
    plates: list["Recognition"] = field(default_factory=list)
    best: int = field(init=False)  # The likeliest class's place among the outputs.
    confidence: float = field(init=False)

    def __post_init__(self) -> None:
        self.best = int(self.probabilities.argmax())
        self.confidence = self.probabilities.item(self.best)

    @property
    def recognized(self) -> bool:
        return self.confidence >= RECOGNIZED

    @property
    def is_plausible(self) -> bool:
        return self.confidence >= _PLAUSIBLE

    @property
    def sign_found(self) -> bool:
        return self.recognized or self.score > 0

    def doubted(self, factor: float) -> "Recognition":
        """With so much of each probability left, and the rest given to "none of these"."""
        return replace(self, probabilities=self.probabilities * factor)

    def top(self, count: int) -> list[tuple[int, float]]:
        """Output index and probability, likeliest first."""
        order = (-self.probabilities).argsort(kind="stable")[:count]
        return list(zip(order.tolist(), self.probabilities[order].tolist(), strict=True))
