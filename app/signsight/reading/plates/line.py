"""Read one line of a supplementary plate as a figure, hours, a duration, a date or words."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

from signsight.catalogue import meanings
from signsight.primitives.arrays import Floats
from signsight.reading.faces.face import DEFAULT_VIEWS, Face
from signsight.reading.grammars import words
from signsight.reading.grammars.figures import Figure, plate_figures
from signsight.reading.grammars.hours import Tokens, hour_tokens, tidied
from signsight.reading.grammars.phrases import phrase_of
from signsight.reading.ocr.ctc import Hypotheses, merged
from signsight.reading.ocr.detector import TextBox
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.keys import lookup_key
from signsight.reading.ocr.recognizer import Transcript
from signsight.reading.ocr.vote import Vote, vote

# Words on a supplementary plate that match no known phrase need this OCR probability to be reported
# as they are printed.
MIN_QUOTE_PROBABILITY = 0.9

# A plate's text line is taken for plain words if its parses as a figure, hours, a duration or a
# date have less than this OCR probability in total.
_MIN_PARSED_SUPPORT = 0.01
# A detected box on a plate counts as words only if its likeliest text has this OCR probability.
# Otherwise it holds a symbol, or is illegible.
_MIN_TEXT_PROBABILITY = 0.15
# When a text box is trimmed to its recognized characters, it keeps this many box heights beyond the
# CTC time steps of the first and the last one, to cover their whole glyphs.
_CHARACTER_REACH = 0.3


class Parsed(NamedTuple):
    """One interpretation of a plate's text line, as a figure, hours, a duration or a date."""

    kind: Literal["figure", "hours", "duration", "date", "unknown"]
    text: str = ""  # The line in its usual spelling. It is empty for hours.
    figure: Figure | None = None
    lead_in: str = ""  # The words before a figure, such as "sur" in "sur 30 m".
    tokens: Tokens = ()


class Line(NamedTuple):
    """One box of the text detector, with what was read in it.

    Attributes:
        box: The detector's box, cut down to the part in which the OCR saw characters.
        key_steps: The recognizer's output for each view, against which phrases are scored.
        parsed: The line as a figure, hours, a duration or a date. It is None for words.
        text: The line as it is printed.
        confidence: The probability of `parsed` among all parses, or else that of the words.
    """

    box: TextBox
    key_steps: list[Floats]
    parsed: Parsed | None
    text: str
    confidence: float

    @property
    def is_text(self) -> bool:
        """Whether the box holds text. The detector also marks symbols, which read as noise."""
        has_letters = len(lookup_key(self.text)) >= 2 and self.confidence >= _MIN_TEXT_PROBABILITY
        return self.parsed is not None or has_letters


def read_line(ocr: Ocr, face: Face, box: TextBox, country: str | None, has_arrows: bool) -> Line:
    """Run the OCR on as few augmented copies of a plate's text box as will do, and parse it.

    `has_arrows` says that the plate gives the length of a stretch, with an arrow at either end.
    """
    transcripts: list[Transcript] = []

    def views() -> Iterator[Hypotheses]:
        for strip in face.strips(box):
            transcripts.append(ocr.transcribe(strip))
            yield transcripts[-1].hypotheses

    grammar = partial(_parses, country=country, has_arrows=has_arrows)
    result = vote(views(), grammar, _is_clearly_words)
    seen = box.grown(DEFAULT_VIEWS[0].margin)
    (start, end), reach = transcripts[0].span, _CHARACTER_REACH * box.height / seen.width
    box = seen.part(start - reach, end + reach)._replace(height=box.height)
    key_steps = [each.key_steps for each in transcripts]
    if (parsed := result.winner) and parsed.kind != "unknown":
        supporting = (text for text, _ in result.hypotheses if parsed in dict(grammar(text)))
        text = parsed.text or tidied(next(supporting))
        return Line(box, key_steps, parsed, text, result.share)
    return Line(box, key_steps, None, result.likeliest_text, _probability_of_words(result))


def _parses(text: str, country: str | None, has_arrows: bool) -> Iterator[tuple[Parsed, float]]:
    """The grammar of a line: yield each figure, schedule, duration or date that it may be."""
    yield from _figures(text, has_arrows)
    for tokens, weight in hour_tokens(text, country):
        if any(token.value for token in tokens):
            yield Parsed("hours", tokens=tokens), weight
    for duration, weight in words.durations(text):
        yield Parsed("duration", duration), weight
    for date, weight in words.dates(text):
        yield Parsed("date", date), weight


def _figures(text: str, has_arrows: bool) -> Iterator[tuple[Parsed, float]]:
    """Yield the figures that a line may be, alone or after known words such as "sur" or "STOP".

    A figure after any other word is `unknown`. As a rival in the vote, it keeps a view that has
    dropped that word from winning.
    """
    found = re.fullmatch(r"([^\d↑]*[^\W\d][^\d↑]*)(\d.*)", text)
    phrase = phrase_of(found[1]) if found else None
    lead_in, key = (phrase.spelling, phrase.before_figure) if phrase else ("", None)
    if found and key and (carries := meanings()[key].carries):
        figures = [each for each in plate_figures(found[2]) if each[0].unit in carries.units]
    elif found and len(lookup_key(found[1])) > 1:
        yield from ((Parsed("unknown"), weight) for _, weight in plate_figures(found[2]))
        return
    else:
        lead_in, figures = "", [*plate_figures(text, has_arrows)]
    for figure, weight in figures:
        printed = f"{lead_in} {figure.value:g} {figure.unit}".replace(".", ",").strip()
        yield Parsed("figure", printed, figure, lead_in), weight


def _is_clearly_words(so_far: Vote[Parsed]) -> bool:
    """Tell whether the OCR can stop, since the line is surely plain words and no number."""
    is_unparsed = sum(so_far.support.values()) < _MIN_PARSED_SUPPORT
    return is_unparsed and _probability_of_words(so_far) >= MIN_QUOTE_PROBABILITY


def _probability_of_words(result: Vote[Parsed]) -> float:
    """Return the probability of the likeliest text, however it is spaced, cased or accented.

    Punctuation counts only between digits, where it changes a number.
    """

    def key(text: str) -> str:
        return lookup_key(re.sub(r"(?<=\d)[.,:](?=\d)", "point", text))

    by_key = dict(merged((key(text), probability) for text, probability in result.hypotheses))
    return by_key.get(key(result.likeliest_text), 0.0)
