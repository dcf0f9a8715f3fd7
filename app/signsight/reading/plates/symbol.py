"""Tell which symbol a supplementary plate shows, and what it means together with the plate's words.

The classifier knows few countries' plates, and overlooks the word that reverses a symbol's meaning.
So the symbol is cut out, redrawn alone on a blank plate, and classified there.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import cv2
import numpy as np

from signsight.catalogue.symbols import symbols
from signsight.primitives.arrays import Pixels, as_pixels, resize
from signsight.primitives.box import Box
from signsight.reading.grammars.phrases import Phrase

Probabilities: TypeAlias = Mapping[str, float]  # By the catalogue key of each class.
Classify: TypeAlias = Callable[[Pixels], Probabilities]  # It takes an RGB crop of one sign.

# A supplementary plate's symbol is accepted only from this classifier probability on. A less sure
# answer is a guess.
MIN_SYMBOL_PROBABILITY = 0.9

# A plate's symbol is classified twice: as photographed, and redrawn alone. Above this probability,
# one of those answers can confirm the symbol, or veto it with another class.
_MIN_SECOND_OPINION = 0.4
# The side in pixels of the square image in which a plate's symbol is redrawn for the classifier.
_CANVAS_SIDE = 144
# The blank supplementary plate on which a symbol is redrawn for the classifier, in pixels of the
# drawn image. It has a German plate's proportions.
_BLANK_PLATE = Box(x=12, y=39, width=120, height=66)
# The width and height in pixels into which a symbol is fitted when it is redrawn on a blank
# supplementary plate for the classifier.
_SYMBOL_ROOM = (100, 50)
# The thickness in pixels of the border of the blank plate on which a symbol is redrawn.
_FRAME_WIDTH = 3


def redrawn(gray: Pixels) -> Pixels:
    """Return an RGB crop of a blank white plate that shows this dark-on-light image."""
    scale = min(room / side for room, side in zip(_SYMBOL_ROOM, gray.shape[::-1], strict=True))
    width, height = (max(round(scale * side), 1) for side in gray.shape[::-1])
    darkest, paper = np.percentile(gray, (2, 75))
    levels = (resize(gray, width, height) - darkest) / max(paper - darkest, 1)
    canvas = np.full((_CANVAS_SIDE, _CANVAS_SIDE), 128, np.uint8)
    left, top, right, bottom = _BLANK_PLATE.corners()
    canvas[top:bottom, left:right] = 235
    cv2.rectangle(canvas, (left + 2, top + 2), (right - 3, bottom - 3), [20], _FRAME_WIDTH - 1)
    left, top = (_CANVAS_SIDE - width) // 2, (_CANVAS_SIDE - height) // 2
    canvas[top : top + height, left : left + width] = 20 + 215 * levels.clip(0, 1)
    return as_pixels(cv2.cvtColor(canvas, cv2.COLOR_GRAY2RGB))


def meanings_of_symbol(
    caption: Phrase | None, whole_plate: Probabilities, symbol_alone: Probabilities
) -> dict[str, float]:
    """Return the probability of each meaning that fits both the symbol and the words beside it.

    Args:
        caption: The plate's words, or None if it has none.
        whole_plate: The classifier's answer for the plate as photographed, in this country.
        symbol_alone: Its answer for the redrawn symbol, in any country.
    """
    alone, exceptions = symbols()
    if caption is None:
        return {key: _of_lone_symbol(key, whole_plate, symbol_alone) for key in alone}
    if caption.is_exception_word:
        return {
            key: max(
                whole_plate.get(key, 0.0),
                symbol_alone.get(symbol, 0.0) + symbol_alone.get(key, 0.0),
            )
            for key, symbol in exceptions.items()
        }
    if caption.as_caption:
        key = caption.as_caption
        return {key: max(whole_plate.get(key, 0.0), symbol_alone.get(key, 0.0))}
    return {}


def _of_lone_symbol(key: str, whole_plate: Probabilities, symbol_alone: Probabilities) -> float:
    """Return the probability that a plate shows the symbol `key` and nothing else.

    Each of the two answers can notice a word that the text detector has missed. The whole plate
    then gets another class, and a symbol that was redrawn together with the word gets none.
    """
    whole, alone = whole_plate.get(key, 0.0), symbol_alone.get(key, 0.0)
    has_rival = any(p > _MIN_SECOND_OPINION for other, p in whole_plate.items() if other != key)
    # A vehicle means the same everywhere. Any other symbol must be one of this country's plates.
    is_vehicle = key in symbols().exceptions.values()
    is_confirmed = (alone if is_vehicle else whole) > _MIN_SECOND_OPINION
    return max(whole, alone) if is_confirmed and not has_rival else 0.0
