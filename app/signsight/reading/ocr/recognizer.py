"""Run the OCR recognizer on one line of text, and decode its output over the Latin alphabet."""

import unicodedata
from typing import NamedTuple

import numpy as np

from signsight.primitives.arrays import Floats, Pixels
from signsight.reading.ocr.ctc import Hypotheses, beam_search
from signsight.reading.ocr.keys import KEY_ALPHABET, lookup_key
from signsight.runtime.session import Session

LINE_HEIGHT = 48  # The height in pixels that the OCR recognizer requires of a text line.
# The OCR recognizer emits one CTC time step for this many pixels of a text line's width.
PIXELS_PER_STEP = 8

# A CTC time step holds a character if the OCR's probabilities of all visible characters sum to more
# than this. That locates where a line's text starts and ends.
_MIN_CHARACTER_PROBABILITY = 0.5
_LAST_LATIN_LETTER = "\u021b"  # Romanian's t with a comma is Europe's last Latin letter in Unicode.
_ARROWS = "←↑→"
# The network knows many variants of the hyphen, the full stop and the apostrophe.
_TO_PLAIN_PUNCTUATION = str.maketrans(
    "\u2010\u2012\u2013\u2014\u2212\u4e00~\u00b7\u3002\u2019", "-------..'"
)


class Transcript(NamedTuple):
    """What the recognizer read in one line.

    Attributes:
        hypotheses: The likely texts.
        span: Where the first and the last character stand, as fractions of the line's width. The
            network passes over a symbol at either end of a line, and this shows where it did.
        key_steps: The probability of each symbol of `KEY_ALPHABET` at each CTC time step.
    """

    hypotheses: Hypotheses
    span: tuple[float, float]
    key_steps: Floats


def ocr_input(gray: Pixels) -> Floats:
    """Return a gray image as both OCR networks take it: a batch of one, 3 channels, -1 to 1."""
    return np.repeat((gray.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)


class Recognizer:
    """The recognition network, with its 18,000 characters reduced to Latin letters and arrows."""

    def __init__(self, session: Session) -> None:
        self._session = session
        outputs = ["", *session.metadata["character"].splitlines(), " "]  # The CTC blank is first.
        plain = (
            unicodedata.normalize("NFKC", each).translate(_TO_PLAIN_PUNCTUATION) for each in outputs
        )
        latin = sorted(
            (symbol, column)
            for column, symbol in enumerate(plain)
            if len(symbol) <= 1 and (symbol <= _LAST_LATIN_LETTER or symbol in _ARROWS)
        )
        # Sorting puts the outputs that stand for one symbol side by side, so they can be summed.
        self._columns = np.array([column for _, column in latin])
        symbols, self._starts = np.unique([symbol for symbol, _ in latin], return_index=True)
        self._alphabet: list[str] = symbols.tolist()
        self._is_printed = np.array([bool(each.strip()) for each in self._alphabet])
        # `lookup_key` drops punctuation, so its probability is added to that of the CTC blank.
        keys = [KEY_ALPHABET.index(lookup_key(each)[:1]) for each in self._alphabet]
        self._to_keys = np.eye(len(KEY_ALPHABET), dtype=np.float32)[keys]

    def __call__(self, strip: Pixels) -> Transcript:
        """Read a gray line that is `LINE_HEIGHT` pixels high."""
        outputs = self._session(ocr_input(strip))[0]  # The shape is (time steps, characters).
        steps: Floats = np.add.reduceat(outputs[:, self._columns], self._starts, axis=1)
        printed = np.flatnonzero(
            steps[:, self._is_printed].sum(axis=1) > _MIN_CHARACTER_PROBABILITY
        )
        span = (printed[[0, -1]] + 0.5) / len(steps) if len(printed) else (0.5, 0.5)
        hypotheses = beam_search(steps, self._alphabet)
        return Transcript(hypotheses, (float(span[0]), float(span[1])), steps @ self._to_keys)
