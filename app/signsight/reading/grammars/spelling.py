"""A character n-gram language model of German place names, which decides a blurred letter.

Its counts are from GeoNames (CC BY 4.0), by `signsight-train fit-spelling`.
"""

import json
import math
from collections import Counter
from functools import cache
from pathlib import Path

from signsight.reading.grammars import words
from signsight.reading.ocr.ctc import Hypotheses, merged
from signsight.reading.ocr.keys import without_accents

COUNTRIES = ("DE", "AT")  # The countries whose place names were counted.

_COUNTS = Path(__file__).with_name("spelling.json")
# The order of the character n-gram model of place names: three letters predict the fourth.
_NGRAM_LENGTH = 4
# About this many characters occur in place names. The n-gram model of their spelling backs off to a
# uniform distribution over that many.
_ALPHABET_SIZE = 60
# The pseudo-count with which the n-gram model of place names interpolates. After a context that was
# seen this often, its own counts weigh as much as the estimate from the next shorter context.
_SMOOTHING_COUNT = 6
# In shallow fusion, the log-probability from the n-gram model of place names is multiplied by this
# and added to the OCR's. With more, an unusual name would be changed into a usual one.
_FUSION_WEIGHT = 0.6
# The n-gram model of place names adds this to a name's log-probability for each letter, or the
# shortest OCR hypothesis would always win.
_LENGTH_BONUS = 2.0


def ngrams(name: str) -> list[str]:
    """Return the n-gram that ends at each letter of a name, and one more for the name's end."""
    padded = "^" * (_NGRAM_LENGTH - 1) + name.lower() + "$"
    return [padded[at : at + _NGRAM_LENGTH] for at in range(len(name.lower()) + 1)]


def as_place_names(hypotheses: Hypotheses) -> Hypotheses:
    """Rescore the hypotheses that are names by shallow fusion, keeping their total probability.

    Names that differ only in accents get the same prior. Most names have no umlaut, so the model
    would otherwise argue faint dots away.
    """
    named = {text: p for text, p in hypotheses if any(words.names(text))}
    priors: dict[str, float] = {}
    for text in named:
        plain = without_accents(text)
        priors[plain] = max(priors.get(plain, 0), math.exp(_FUSION_WEIGHT * _log_prior(text)))
    weighted = {text: p * priors[without_accents(text)] for text, p in named.items()}
    scale = sum(named.values()) / (sum(weighted.values()) or 1)
    return merged((text, weighted[text] * scale if text in named else p) for text, p in hypotheses)


def _log_prior(name: str) -> float:
    """Return the log-probability of a name's spelling, with the bonus for its length."""
    return sum(math.log(_probability(each)) + _LENGTH_BONUS for each in ngrams(name))


def _probability(ngram: str) -> float:
    """Return the probability of an n-gram's last letter, interpolated with shorter contexts."""
    seen, contexts = _counts()
    shorter = _probability(ngram[1:]) if ngram[1:] else 1 / _ALPHABET_SIZE
    return (seen[ngram] + _SMOOTHING_COUNT * shorter) / (contexts[ngram[:-1]] + _SMOOTHING_COUNT)


@cache
def _counts() -> tuple[Counter[str], Counter[str]]:
    """Return how often each n-gram of any length was seen, and how often each context was."""
    seen, contexts = Counter[str](), Counter[str]()
    for ngram, count in json.loads(_COUNTS.read_bytes()).items():
        for start in range(_NGRAM_LENGTH):
            seen[ngram[start:]] += count
            contexts[ngram[start:-1]] += count
    return seen, contexts
