"""Read a whole supplementary plate: its figure, hours, words and symbol.

Any part of a plate can reverse what the others mean, as "except" does above a bicycle. So the
plate gets a reading only if every line is read and any other ink is a known symbol.
"""

import math
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from signsight.catalogue import Carries, meanings
from signsight.catalogue.languages import languages_of
from signsight.catalogue.reading import Reading, letters
from signsight.catalogue.symbols import symbols
from signsight.primitives.arrays import Pixels
from signsight.primitives.box import Box
from signsight.reading.faces.face import Face
from signsight.reading.faces.panel import find_face
from signsight.reading.finding import Finding
from signsight.reading.grammars import words
from signsight.reading.grammars.hours import Tokens, hour_tokens
from signsight.reading.grammars.phrases import (
    Match,
    Phrase,
    match_phrase,
    numbered_meaning,
    phrase_of,
)
from signsight.reading.grammars.schedule import opening_hours, with_implied_days
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.keys import lookup_key, without_accents
from signsight.reading.plates.line import MIN_QUOTE_PROBABILITY, Line, read_line
from signsight.reading.plates.symbol import (
    MIN_SYMBOL_PROBABILITY,
    Classify,
    Probabilities,
    meanings_of_symbol,
    redrawn,
)

# A supplementary plate with more detected text boxes is not read, which bounds the OCR's work.
_MAX_LINES = 7
# An illegible text box that covers the centre of a plate's symbol, and is taller than this fraction
# of the symbol, is the symbol itself and no missed word.
_MAX_WORD_HEIGHT = 0.6
# The classifier's probability of "length of the stretch" must exceed this for a plate's figure to
# count as standing between two arrows.
_MIN_STRETCH_PROBABILITY = 0.2

_WEIGHT, _DISTANCE = "plate_weight_in_tonnes", "plate_distance"
_STRETCH = "plate_length_of_the_stretch"
_HOURS, _DAYS = "plate_at_certain_hours", "plate_on_certain_days"
_NOISE, _NOISE_AT_HOURS = "plate_noise_protection", "plate_noise_protection_at_certain_hours"
_PARKING_DISC = "plate_with_parking_disc"


class Plate(NamedTuple):
    """A plate that is to be read.

    Attributes:
        crop: An RGB image with the plate in its middle.
        fill: See `find_face`.
        classified: The classifier's answer for the plate.
        country: The ISO 3166 code of the country in which it stands, if that is known.
    """

    crop: Pixels
    fill: float | None
    classified: Probabilities
    country: str | None


class _Words(NamedTuple):
    """The text lines of a plate that are no figure, hours, duration or date, read together."""

    text: str
    phrase: Phrase | None  # None for words that are only quoted.
    confidence: float


def read_plate(ocr: Ocr, classify: Classify, plate: Plate) -> Finding:
    """Return what a plate says. The reading is empty unless the whole plate is understood."""
    likeliest = max(plate.classified, key=plate.classified.__getitem__, default=None)
    face = find_face(
        ocr,
        plate.crop,
        plate.fill,
        has_known_end=likeliest in (_WEIGHT, _DISTANCE, _STRETCH, _HOURS, _DAYS),
    )
    if len(face.lines) > _MAX_LINES:
        return Finding()
    has_arrows = _shows_a_stretch(plate, classify, face)
    if has_arrows and (finding := _between_arrows(ocr, face, plate.country)):
        return finding
    lines = [read_line(ocr, face, box, plate.country, has_arrows) for box in face.lines]
    lines = [line for line in lines if line.is_text or not face.is_at_edge(line.box)]
    # A line that is too blurred by itself still counts as text if it completes a known phrase.
    text = [line for line in lines if line.is_text]
    if len(text) < len(lines) and _matched([line for line in lines if not line.parsed]) is not None:
        text = [line for line in lines if line.is_text or len(lookup_key(line.text)) > 2]
    symbol = face.symbol_beside([line.box for line in text])
    finding = None
    if not any(_may_be_print(line, symbol) for line in lines if line not in text):
        if symbol:
            finding = _with_symbol(text, plate, classify(redrawn(face.cut_out(symbol))))
        elif text:
            finding = _of_text(text, plate.country, face, has_arrows)
    return finding or _contradiction(text, likeliest)


def _shows_a_stretch(plate: Plate, classify: Classify, face: Face) -> bool:
    """Ask the classifier whether a figure stands between two arrows, which the OCR often drops."""
    known = plate.classified
    if max(known.get(_STRETCH, 0), known.get(_DISTANCE, 0)) < _MIN_STRETCH_PROBABILITY:
        known = classify(redrawn(face.gray))
    return known.get(_STRETCH, 0) > max(known.get(_DISTANCE, 0), _MIN_STRETCH_PROBABILITY)


def _between_arrows(ocr: Ocr, face: Face, country: str | None) -> Finding | None:
    """Understand a plate that has one figure with an arrow at either end, and nothing else."""
    if len(face.lines) != 1 or face.symbol_beside(face.lines):
        return None
    line = read_line(ocr, face, face.between_arrows(face.lines[0]), country, has_arrows=True)
    is_figure = line.parsed is not None and line.parsed.figure is not None
    return _of_text([line], country, face, has_arrows=True) if is_figure else None


def _may_be_print(line: Line, symbol: Box | None) -> bool:
    """Tell whether a box that does not count as text may still be a blurred word or a lone letter.

    Otherwise it is a speck, or the detector's box on the plate's symbol or on a piece of that.
    """
    box = line.box
    if symbol and box.height > _MAX_WORD_HEIGHT * symbol.height and box.contains(*symbol.centre):
        return False
    is_amid_symbol = symbol is not None and abs(box.y - symbol.centre[1]) < symbol.height / 6
    is_letter = line.text.isalnum() and line.confidence >= MIN_QUOTE_PROBABILITY
    return is_letter or (box.is_word_shaped and not is_amid_symbol)


def _with_symbol(text: list[Line], plate: Plate, symbol_alone: Probabilities) -> Finding | None:
    """Understand a plate that shows a symbol, and perhaps words or a parking time beside it."""
    printed = words.joined([line.text for line in text]) or None
    if text and text[0].parsed and text[0].parsed.kind == "duration":
        fitting = {_PARKING_DISC: plate.classified.get(_PARKING_DISC, 0.0)}
        confidence = math.prod(line.confidence if line.parsed else 0 for line in text)
    elif not text:
        fitting, confidence = meanings_of_symbol(None, plate.classified, symbol_alone), 1.0
    elif (caption := _words(text)) and caption.phrase:
        fitting = meanings_of_symbol(caption.phrase, plate.classified, symbol_alone)
        printed, confidence = caption.text, caption.confidence
    else:
        return None
    key, probability = max(fitting.items(), key=itemgetter(1), default=("", 0.0))
    if probability < MIN_SYMBOL_PROBABILITY or not confidence:
        return None
    return _understood(Reading(printed, meaning=key), probability * confidence)


def _of_text(
    lines: list[Line], country: str | None, face: Face, has_arrows: bool
) -> Finding | None:
    """Understand a plate that shows only text, or return None if a part of it is in doubt."""
    if finding := _of_schedule(lines, country, face):
        return finding
    parsed = [line for line in lines if line.parsed]
    worded = [line for line in lines if not line.parsed]
    said = _words(worded) if worded else _Words("", None, 1.0)
    if said is None:
        return None
    # The words take the place of their first line, since a phrase may have corrected them.
    parts = [line.text if line.parsed else said.text for line in lines if line not in worded[1:]]
    is_in_one_piece = not worded or lines.index(worded[-1]) - lines.index(worded[0]) < len(worded)
    reading = Reading(words.joined(parts if is_in_one_piece else [line.text for line in lines]))
    confidence = said.confidence * math.prod(line.confidence for line in parsed)
    kinds = [line.parsed.kind for line in lines if line.parsed]
    key = said.phrase.alone if said.phrase else None
    if not kinds:
        if said.phrase and not said.phrase.is_whole:
            return None  # A lone "except" or "STOP" has lost what it applies to.
        reading = replace(reading, meaning=key or numbered_meaning(said.text))
    elif kinds == ["figure"] and parsed[0].parsed and (figure := parsed[0].parsed.figure):
        lead_in = f"{said.text} {parsed[0].parsed.lead_in}".strip()
        if key := _figure_meaning(lead_in, figure.unit, has_arrows):
            reading = Reading(reading.text if lead_in else None, *figure, meaning=key)
    elif set(kinds) == {"hours"} and key:
        schedule = _of_schedule(parsed, country, face)
        if schedule is None:
            return None
        key = _NOISE_AT_HOURS if key == _NOISE else key
        reading = replace(reading, hours=schedule.reading.hours, meaning=key)
    elif kinds[0] == "date" and lines[0].text[0].isdecimal():
        return None  # The small word before the date, "from" or "until", was missed.
    return _understood(reading, confidence)


def _of_schedule(lines: list[Line], country: str | None, face: Face) -> Finding | None:
    """Understand lines that hold nothing but days, times and the small words between them."""
    tokens = [_schedule_tokens(line, country) for line in lines]
    if None in tokens:
        return None
    implied_days = next((each.implied_days for each in languages_of(country)), {})
    styled = [
        (each or (), bool(implied_days) and face.is_red(line.box))
        for each, line in zip(tokens, lines, strict=True)
    ]
    hours = opening_hours(with_implied_days(styled, implied_days))
    if hours is None:
        return None
    key = _HOURS if hours[0].isdecimal() else _DAYS
    reading = Reading(words.joined([line.text for line in lines]), hours=hours, meaning=key)
    return _understood(reading, math.prod(line.confidence for line in lines))


def _schedule_tokens(line: Line, country: str | None) -> Tokens | None:
    """Return the line's days, times and joining words, or None if it is no part of a schedule.

    A line with only joining words, such as "except", needs a high OCR probability.
    """
    if line.parsed:
        return line.parsed.tokens or None
    parses = hour_tokens(line.text, country) if line.confidence >= MIN_QUOTE_PROBABILITY else ()
    return next((tokens for tokens, _ in parses if not any(each.value for each in tokens)), None)


def _figure_meaning(lead_in: str, unit: str, has_arrows: bool) -> str | None:
    """Return the meaning of a figure after these words, or None if the words are not known."""
    if not lead_in:
        return _WEIGHT if unit == "t" else _STRETCH if has_arrows else _DISTANCE
    phrase = phrase_of(lead_in)
    carries = meanings()[phrase.before_figure].carries if phrase and phrase.before_figure else None
    return phrase.before_figure if phrase and carries and unit in carries.units else None


def _words(lines: list[Line]) -> _Words | None:
    """Read lines as a known phrase, or else word for word. Blurred lines give None."""
    read = words.joined([line.text for line in lines])
    if match := _matched(lines):
        spelling = match.phrase.spelling
        # Capitals are often printed without accents. Any other difference is the OCR's mistake.
        printable = [spelling, without_accents(spelling)] if read.isupper() else [spelling]
        if letters(read) not in map(letters, printable):
            read = spelling.upper() if read.isupper() else spelling
        return _Words(read.strip(" .,"), match.phrase, match.confidence)
    if all(
        line.confidence >= MIN_QUOTE_PROBABILITY and words.is_wording(line.text) for line in lines
    ):
        return _Words(read, None, math.prod(line.confidence for line in lines))
    return None


def _matched(lines: list[Line]) -> Match | None:
    return match_phrase(" ".join(line.text for line in lines), [line.key_steps for line in lines])


def _understood(reading: Reading, confidence: float) -> Finding:
    return Finding(reading, (reading.meaning,) if reading.meaning else (), confidence)


def _contradiction(text: list[Line], key: str | None) -> Finding:
    """For a plate that is not understood, withdraw the class `key` if its text rules it out."""
    is_wordless = key in symbols().alone
    is_worded = key is not None and meanings()[key].carries is Carries.WORDS
    against = [line.confidence for line in text if is_wordless or (is_worded and line.parsed)]
    return Finding(Reading(), (), max(against)) if against else Finding()
