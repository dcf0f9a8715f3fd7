"""Turn the recognizer's steps into the texts that a line may say."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from signsight.primitives.arrays import Floats

Guesses: TypeAlias = list[tuple[str, float]]  # Texts with their probabilities, likeliest first.

_BEAM = 24
_FAINTEST = 0.003  # A less likely symbol or text changes no decision.


def decode(steps: Floats, alphabet: Sequence[str]) -> Guesses:
    """Prefix beam search. What the texts' probabilities leave to 1 is text of other scripts."""
    beam = [(("", ""), 1.0)]  # Each has its text and its last symbol, which a repeat merges with.
    for step in steps:
        likely = np.flatnonzero(step > _FAINTEST).tolist()
        options = [(alphabet[at], step.item(at)) for at in likely]
        grown: dict[tuple[str, str], float] = defaultdict(float)
        for (text, last), before in beam:
            for symbol, probability in options:
                grown[text if symbol == last else text + symbol, symbol] += before * probability
        beam = heapq.nlargest(_BEAM, grown.items(), key=itemgetter(1))
    guesses = summed([(text.strip(), probability) for (text, _), probability in beam])
    return guesses[:1] + [guess for guess in guesses[1:] if guess[1] > _FAINTEST]


def summed(guesses: Guesses) -> Guesses:
    totals: dict[str, float] = defaultdict(float)
    for text, probability in guesses:
        totals[text] += probability
    return sorted(totals.items(), key=itemgetter(1), reverse=True)
