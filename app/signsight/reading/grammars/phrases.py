"""Match the words of a supplementary plate to the known phrases of every language.

A phrase is accepted only if the OCR itself finds it likely. Edit distance could not tell a legible
"Ladeverkehr" from a misread "Radverkehr", but the CTC probabilities of the two texts can.
"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

import numpy as np

from signsight.catalogue.languages import languages
from signsight.primitives.arrays import Floats
from signsight.reading.ocr.ctc import likelihood
from signsight.reading.ocr.keys import KEY_ALPHABET, lookup_key

# A plate's OCR text is compared by CTC likelihood with at most this many similar known phrases.
_SHORTLIST_LENGTH = 4
# A known phrase is a candidate for a plate's OCR text only if the two strings have at least this
# difflib similarity ratio (0 to 1).
_MIN_SIMILARITY = 0.6
# When a plate's OCR text is matched to known phrases, a phrase's prior odds against an unknown text
# grow by this factor per letter. A longer text has more ways to be misread, and fewer real words
# that resemble it.
_PRIOR_ODDS_PER_LETTER = 1.45
# The cap on the prior odds of a known phrase against a plate's unconstrained OCR text. With higher
# odds, a legible unknown word would be replaced by a similar known phrase.
_MAX_PRIOR_ODDS = 50
# The probability of a plate's unconstrained OCR text is raised to this power before it competes
# with the known phrases, so that an unsure text counts for less.
_FREE_READING_EXPONENT = 1.5
# A known phrase matches a plate only if its CTC likelihood reaches this value per letter, as a
# geometric mean. Below that, the text is too blurred to match.
_MIN_PROBABILITY_PER_LETTER = 0.45
# A known phrase matches a plate only if it has this fraction of the summed odds of all candidates,
# which are the similar phrases and the unconstrained OCR text.
_MIN_CONFIDENCE = 0.8
_UNCLASSIFIED = "unclassified"


class Phrase(NamedTuple):
    """A known text, with what it means alone, beside a symbol, and before a figure.

    The three meanings are keys of the catalogue, or None where the text has no such meaning.
    """

    spelling: str
    alone: str | None = None
    as_caption: str | None = None
    before_figure: str | None = None
    is_exception_word: bool = False  # True for a word such as "sauf", which needs a symbol.
    is_whole: bool = False  # True if the text can be all that a plate shows.


class Match(NamedTuple):
    """A phrase that was read, with its probability against the likeliest other text."""

    phrase: Phrase
    confidence: float


def match_phrase(text: str, lines: Sequence[Sequence[Floats]]) -> Match | None:
    """Return the known phrase that these lines spell together, if the OCR supports one.

    The phrases that resemble the free reading are scored by their CTC likelihood. The best one
    wins if, with its prior odds, it is likelier than the free reading and the other phrases.

    Args:
        text: The free reading, which is the likeliest text of all lines.
        lines: For each line, the `Transcript.key_steps` of each view of it.
    """
    read, known = lookup_key(text), _phrases()
    similar = get_close_matches(read, known, _SHORTLIST_LENGTH, _MIN_SIMILARITY)
    if not similar:
        return None
    views = [
        np.concatenate([line[min(number, len(line) - 1)] for line in lines])
        for number in range(max(map(len, lines)))
    ]

    def probability(key: str) -> float:
        labels = [KEY_ALPHABET.index(char) for char in key]
        return sum(likelihood(steps, labels) for steps in views) / len(views)

    prior_odds = min(_PRIOR_ODDS_PER_LETTER ** len(read), _MAX_PRIOR_ODDS)
    # The less sure the OCR is of its own reading, the less that reading counts against a phrase.
    odds = {read: probability(read) ** _FREE_READING_EXPONENT / prior_odds}
    odds |= {key: probability(key) for key in similar}
    best = max(odds, key=odds.__getitem__)
    if best not in known or odds[best] < _MIN_PROBABILITY_PER_LETTER ** len(best):
        return None
    confidence = odds[best] / sum(odds.values())
    return Match(known[best], confidence) if confidence >= _MIN_CONFIDENCE else None


def phrase_of(text: str) -> Phrase | None:
    """Return the known phrase that has exactly the letters of this text."""
    return _phrases().get(lookup_key(text))


def numbered_meaning(text: str) -> str | None:
    """Return the meaning of a phrase that holds a number, such as that of a parking permit."""
    key = lookup_key(text)
    if not any(map(str.isdecimal, key)):
        return None
    return next((meaning for pattern, meaning in _numbered() if fnmatchcase(key, pattern)), None)


@cache
def _numbered() -> list[tuple[str, str]]:
    """Return each phrase that has a star for a number as a glob pattern, with its meaning."""
    return [
        ("*".join(map(lookup_key, text.split("*"))), meaning)
        for language in languages()
        for meaning, text in _pairs(language.phrases)
        if "*" in text
    ]


@cache
def _phrases() -> dict[str, Phrase]:
    """Return the phrases of all languages by their `lookup_key`."""
    known: dict[str, Phrase] = {}

    def add(text: str, **facts: str | bool | None) -> None:
        key = lookup_key(text)
        known[key] = known.get(key, Phrase(text))._replace(**facts)  # type: ignore[arg-type]

    for language in languages():
        for pattern in language.exceptions:
            add(pattern.strip("* "), is_exception_word=True)
            for meaning, road_user in _pairs(language.road_users):
                add(pattern.replace("*", road_user), alone=meaning, is_whole=True)
        for meaning, text in _pairs(language.phrases):
            if "*" not in text:
                add(text, alone=None if meaning == _UNCLASSIFIED else meaning, is_whole=True)
        for meaning, text in _pairs(language.captions):
            add(text, as_caption=meaning)
        for meaning, text in _pairs(language.before_figures):
            add(text, before_figure=meaning)
    return known


def _pairs(texts_by_meaning: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    return ((meaning, text) for meaning, texts in texts_by_meaning.items() for text in texts)
