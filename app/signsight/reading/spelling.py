"""A character language model of German place names, which settles a blurred letter.

Its counts are from GeoNames (CC BY 4.0), by `signsight-train fit-spelling`.
"""

import json
import math
from collections import Counter
from functools import cache
from pathlib import Path

from signsight.reading.ctc import Guesses, summed
from signsight.reading.grammars import words

COUNTRIES = ("DE", "AT")

_COUNTS = Path(__file__).with_name("spelling.json")
_ORDER = 4
_LETTERS = 60  # About so many may occur. Each is as likely where nothing else is known.
_SMOOTHING = 6  # A context must be seen so often to count as much as its shorter one.
_WEIGHT = 0.6  # Against the recognizer's. With more, an odd name would be bent into a usual one.
_LETTER_BONUS = 2.0  # What a usual letter costs, or the shorter of two texts would always win.


def ngrams(name: str) -> list[str]:
    """Each letter with those before it, and then the name's end."""
    padded = "^" * (_ORDER - 1) + name.lower() + "$"
    return [padded[at : at + _ORDER] for at in range(len(name.lower()) + 1)]


def as_place_names(guesses: Guesses) -> Guesses:
    """Shallow fusion. The names share anew what they had, so that a doubtful line stays so."""
    named = {text: p for text, p in guesses if any(words.names(text))}
    weighted = {text: p * math.exp(_WEIGHT * _log_prior(text)) for text, p in named.items()}
    scale = sum(named.values()) / (sum(weighted.values()) or 1)
    return summed([(text, weighted[text] * scale if text in named else p) for text, p in guesses])


def _log_prior(name: str) -> float:
    return sum(math.log(_probability(each)) + _LETTER_BONUS for each in ngrams(name))


def _probability(ngram: str) -> float:
    """That of its last letter after the others, smoothed towards shorter contexts."""
    seen, contexts = _counts()
    shorter = _probability(ngram[1:]) if ngram[1:] else 1 / _LETTERS
    return (seen[ngram] + _SMOOTHING * shorter) / (contexts[ngram[:-1]] + _SMOOTHING)


@cache
def _counts() -> tuple[Counter[str], Counter[str]]:
    seen, contexts = Counter[str](), Counter[str]()
    for ngram, count in json.loads(_COUNTS.read_bytes()).items():
        for start in range(_ORDER):
            seen[ngram[start:]] += count
            contexts[ngram[start:-1]] += count
    return seen, contexts
