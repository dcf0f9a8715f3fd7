"""Tell apart the variants of a class that Germany numbers separately, with a small network.

The white arrows on a parking ban mark its start, middle or end, and the figure on a warning or a
crossing faces left or right. The network does not depend on a model's classes, so one copy serves
every model.
"""

from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, resize, softmax, standardized
from signsight.reading.finding import Finding
from signsight.runtime.session import Provider, shipped_network

INPUT_SIDE = 48  # The side of the network's square input, in pixels.
# The variants of a parking ban's arrows. Each names the part of the banned stretch at which the
# sign stands, and then the side of the road.
ARROWS = ("start_right", "start_left", "end_right", "end_left", "middle_right", "middle_left")
FACINGS = ("left", "right")  # The directions in which the figure on a sign can face.
# The network's outputs, in order. None stands for a parking ban without arrows.
VARIANTS = (*ARROWS, *FACINGS, None)

# A variant is reported only from this probability on. Below it, the sign keeps its general code.
_MIN_PROBABILITY = 0.95


class VariantReader:
    """Reads a sign's variant. Its network is loaded on first use."""

    def __init__(self, provider: Provider, threads: int) -> None:
        self._provider, self._threads = provider, threads

    def read(self, crop: Pixels, among: tuple[str, ...]) -> Finding:
        """Return which variant `among` these a sign's crop shows, or nothing if that is unclear."""
        network = shipped_network("variant_reader", self._provider, self._threads)
        probabilities = softmax(network(standardized(resize(crop, INPUT_SIDE, INPUT_SIDE))[None]))
        variant = VARIANTS[probabilities.argmax()]
        is_clear = variant in among and probabilities.max() >= _MIN_PROBABILITY
        return Finding(Reading(variant=variant)) if is_clear else Finding()
