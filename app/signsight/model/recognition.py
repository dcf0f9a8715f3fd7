"""The answer for one sign, and which of several signs is the subject."""

from dataclasses import dataclass, field

from signsight.arrays import Floats, Pixels
from signsight.box import Box

RECOGNIZED = 0.5
CLEARLY_LARGER = 1.5  # In width and height.


@dataclass(slots=True, eq=False)
class Recognition:
    box: Box
    view: Pixels  # What the network saw.
    probabilities: Floats
    confidence: float = field(init=False)

    def __post_init__(self) -> None:
        self.confidence = self.probabilities.item(self.probabilities.argmax())

    @property
    def recognized(self) -> bool:
        return self.confidence >= RECOGNIZED

    @property
    def prominence(self) -> float:
        """The largest recognized sign leads, unless an unknown one is clearly larger."""
        return self.box.size * (CLEARLY_LARGER if self.recognized else 1)

    def top(self, count: int) -> list[tuple[int, float]]:
        """Output index and probability, likeliest first."""
        order = (-self.probabilities).argsort(kind="stable")[:count]
        return list(zip(order.tolist(), self.probabilities[order].tolist(), strict=True))
