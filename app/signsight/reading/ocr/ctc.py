"""Decode the recognizer's CTC output into the likely texts of a line."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from signsight.primitives.arrays import Floats

Hypotheses: TypeAlias = list[tuple[str, float]]  # Texts with their probabilities, likeliest first.

# The number of partial texts that the OCR's CTC beam search keeps at each time step.
_BEAM_WIDTH = 24
# The OCR's CTC beam search prunes characters and texts of at most this probability, since they
# change no decision.
_MIN_PROBABILITY = 0.003


def beam_search(steps: Floats, alphabet: Sequence[str]) -> Hypotheses:
    """Return the likely texts by CTC prefix beam search.

    Args:
        steps: The probability of each symbol at each time step.
        alphabet: The symbols, with the empty string for the CTC blank.

    Returns:
        The texts, whose probabilities sum to less than 1. The rest belongs to pruned texts and to
        characters that are not in `alphabet`.
    """
    beam = [(("", ""), 1.0)]  # An entry holds its text and its last symbol, since repeats merge.
    for step in steps:
        likely = np.flatnonzero(step > _MIN_PROBABILITY).tolist()
        options = [(alphabet[at], step.item(at)) for at in likely]
        grown: dict[tuple[str, str], float] = defaultdict(float)
        for (text, last), before in beam:
            for symbol, probability in options:
                grown[text if symbol == last else text + symbol, symbol] += before * probability
        beam = heapq.nlargest(_BEAM_WIDTH, grown.items(), key=itemgetter(1))
    texts = merged((text.strip(), probability) for (text, _), probability in beam)
    return texts[:1] + [each for each in texts[1:] if each[1] > _MIN_PROBABILITY]


def merged(hypotheses: Iterable[tuple[str, float]]) -> Hypotheses:
    """Add up the probabilities of equal texts, and put the likeliest text first."""
    totals: dict[str, float] = defaultdict(float)
    for text, probability in hypotheses:
        totals[text] += probability
    return sorted(totals.items(), key=itemgetter(1), reverse=True)


def likelihood(steps: Floats, labels: Sequence[int]) -> float:
    """Return the probability that the time steps spell `labels`, by the CTC forward algorithm.

    Args:
        steps: The probability of each symbol at each time step. Column 0 is the CTC blank.
        labels: The text, as columns of `steps`.
    """
    states = np.zeros(2 * len(labels) + 1, np.intp)  # A blank stands around every label.
    states[1::2] = labels
    may_skip_blank = states[2:] != states[:-2]  # Equal labels in a row need a blank between them.
    reached = np.zeros(len(states))
    reached[0] = 1
    for emitted in steps[:, states]:
        before = reached.copy()
        reached[1:] += before[:-1]
        reached[2:] += before[:-2] * may_skip_blank
        reached *= emitted
    return float(reached[-2:].sum())
