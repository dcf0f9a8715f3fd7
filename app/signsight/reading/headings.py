"""Tell the unit of a rectangular speed sign from the words above its number.

The American "SPEED LIMIT" rectangle has the same class as a red ring with that number, but it is in
mph. A country settles the unit, so the words are read only where none is known.
"""

from functools import cache

import numpy as np

from signsight.catalogue import Meaning
from signsight.catalogue.languages import languages
from signsight.catalogue.reading import Reading
from signsight.catalogue.territories import MPH
from signsight.primitives.arrays import Pixels
from signsight.reading.faces.panel import find_face
from signsight.reading.finding import Finding
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.keys import lookup_key

# A pixel is red if its red channel exceeds its green one by this many levels out of 255.
_MIN_REDNESS = 30
# A crop with a larger share of red pixels shows a ring, and so is spared the OCR. A ring covers
# about a quarter of its crop.
_MAX_RED_SHARE = 0.1


def read_heading(ocr: Ocr, crop: Pixels, meaning: Meaning, fill: float | None) -> Finding:
    """Return the speed in mph if the sign has a heading that only signs in mph have."""
    if np.mean(crop[:, :, 0].astype(np.int16) - crop[:, :, 1] >= _MIN_REDNESS) > _MAX_RED_SHARE:
        return Finding()
    face = find_face(ocr, crop, fill)
    lines = (ocr.recognize(next(face.strips(line))) for line in face.lines)
    words = "".join(lookup_key(text) for hypotheses in lines for text, _ in hypotheses[:1])
    is_mph = any(heading in words for heading in _mph_headings()) and "km" not in words
    return Finding(Reading(value=meaning.speed_kmh, unit=MPH)) if is_mph else Finding()


@cache
def _mph_headings() -> set[str]:
    return {lookup_key(words) for language in languages() for words in language.mph_headings}
