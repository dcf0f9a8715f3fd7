"""Check the words on a panel that the classifier takes for a speed zone.

Any white panel with a speed limit on it looks like a zone sign, also one that says "in fog".
"""

from functools import cache

from signsight.catalogue.languages import languages
from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels
from signsight.reading.faces.panel import find_face
from signsight.reading.finding import Finding
from signsight.reading.ocr.ctc import merged
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.keys import lookup_key

# A text line on a speed zone sign needs this many letters and digits to count as a word. A shorter
# one is the speed, its unit or noise.
_MIN_CHARACTERS = 4
# A sign loses its speed zone class if a word other than "zone" is read on it with at least this OCR
# probability.
_MIN_PROBABILITY = 0.7


def check_zone(ocr: Ocr, crop: Pixels, fill: float | None) -> Finding:
    """Withdraw the sign's class if its panel has a line that is no word for "zone"."""
    face = find_face(ocr, crop, fill)
    for line in face.lines:
        if not line.is_word_shaped:
            continue
        hypotheses = ocr.recognize(next(face.strips(line)))
        for key, probability in merged((lookup_key(text), p) for text, p in hypotheses)[:1]:
            is_other = len(key) >= _MIN_CHARACTERS and not any(w in key for w in _zone_words())
            if is_other and probability >= _MIN_PROBABILITY:
                return Finding(Reading(), (), probability)
    return Finding()


def is_zone_word(text: str) -> bool:
    """Tell whether a text is the word for "zone" in one of our languages, and nothing else."""
    return lookup_key(text) in _zone_words()


@cache
def _zone_words() -> set[str]:
    return {lookup_key(word) for language in languages() for word in language.zone}
