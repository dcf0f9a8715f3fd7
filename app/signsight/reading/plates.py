"""Read a supplementary plate: its figure, its hours or its words."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

import cv2

from signsight.catalogue import Carries, Meaning
from signsight.catalogue.reading import Reading
from signsight.primitives.arrays import Pixels, as_pixels
from signsight.reading.face import find_panel
from signsight.reading.finding import Finding, Recognize
from signsight.reading.grammars import words
from signsight.reading.grammars.figures import Figure, plate_figures
from signsight.reading.grammars.hours import Tokens, hour_tokens, opening_hours
from signsight.reading.lines import Line, panel_lines
from signsight.reading.vote import Vote, vote

_MOST_LINES = 6
_SURE = 0.9  # Text that no grammar vouches for needs this probability.
_NEARLY_SURE, _TRACE = 0.7, 0.01

_WEIGHT, _STOP_AHEAD = "plate_weight_in_tonnes", "plate_stop_ahead"
_DISTANCE, _STRETCH = "plate_distance", "plate_length_of_the_stretch"
_HOURS, _DAYS = "plate_at_certain_hours", "plate_on_certain_days"
_NOISE, _NOISE_AT_HOURS = "plate_noise_protection", "plate_noise_protection_at_certain_hours"


class _Piece(NamedTuple):
    """What one line of a plate says."""

    kind: Literal["figure", "hours", "duration", "date", "words", "unsure words", "illegible"]
    text: str
    figure: Figure | None = None
    tokens: Tokens = ()


def read_plate(recognize: Recognize, crop: Pixels, meaning: Meaning, is_german: bool) -> Finding:
    """Every line must be understood, since any of them may change what the others mean."""
    is_worded = meaning.carries is Carries.WORDS
    has_arrows = meaning.carries is Carries.STRETCH
    lines = _lines(crop, has_known_end=not is_worded)
    if has_arrows and len(lines) == 1:
        lines = [lines[0].between_arrows()]
    pieces = []
    for line in lines:
        piece = _piece(recognize, line, has_arrows)
        is_foreign = not is_german and piece.figure is None
        if is_foreign or (piece.kind == "illegible" and not is_worded):
            return Finding()
        pieces.append(piece)
    if finding := _plate(pieces, meaning):
        return finding
    # A plate with a name counts as understood, so one with unread hours must lose that name.
    says_more = is_worded and any(piece.tokens or piece.figure for piece in pieces)
    return Finding(Reading(), (), _SURE) if says_more else Finding()


def _lines(crop: Pixels, has_known_end: bool) -> list[Line]:
    gray = as_pixels(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))
    corners = find_panel(gray)
    if corners is None:
        return []
    lines = panel_lines(gray, corners, has_known_end)
    return lines if len(lines) <= _MOST_LINES else []


def _pieces(text: str, has_arrows: bool) -> Iterator[tuple[_Piece, float]]:
    for figure, weight in plate_figures(text, has_arrows):
        yield _Piece("figure", f"{figure.value:g} {figure.unit}".replace(".", ","), figure), weight
    for tokens, weight in hour_tokens(text):
        yield _Piece("hours", " ".join(printed for printed, _ in tokens), tokens=tokens), weight
    for duration, weight in words.durations(text):
        yield _Piece("duration", duration), weight
    for date, weight in words.dates(text):
        yield _Piece("date", date), weight


def _piece(recognize: Recognize, line: Line, has_arrows: bool) -> _Piece:
    grammar = partial(_pieces, has_arrows=has_arrows)
    result = vote(map(recognize, line.strips()), grammar, _is_words_or_nothing)
    if result.winner:
        return result.winner
    if sure := _sure_words(result):
        return _Piece("words", sure)
    likeliest = result.likeliest_text
    return _Piece("unsure words" if re.search(r"[^\W\d]{3}", likeliest) else "illegible", likeliest)


def _is_words_or_nothing(so_far: Vote[_Piece]) -> bool:
    """With no trace of a figure, further views help only words that are nearly sure."""
    if sum(so_far.support.values()) >= _TRACE:
        return False
    return _sure_words(so_far) is not None or all(p < _NEARLY_SURE for _, p in so_far.guesses)


def _sure_words(result: Vote[_Piece]) -> str | None:
    likeliest = result.likeliest_text
    alike = (p for text, p in result.guesses if text.replace(" ", "") == likeliest.replace(" ", ""))
    return likeliest if sum(alike) >= _SURE and words.is_wording(likeliest) else None


def _plate(pieces: list[_Piece], meaning: Meaning) -> Finding | None:
    """None unless the pieces make up a whole text."""
    pieces, phrase = _with_phrase(pieces, meaning)
    kinds = {piece.kind for piece in pieces}
    figures = [piece.figure for piece in pieces if piece.figure]
    hours = opening_hours([token for piece in pieces for token in piece.tokens])
    is_doubtful = kinds & {"unsure words", "illegible"} or ("hours" in kinds and not hours)
    if not pieces or is_doubtful or len(figures) > 1:
        return None
    if pieces[0].kind == "date" and pieces[0].text[0].isdecimal():
        return None  # The small word before it, "from" or "until", was missed.
    text = words.joined([piece.text for piece in pieces])
    key = words.phrases()[phrase] if phrase else words.numbered_meaning(text)
    reading = Reading(text)
    if kinds == {"figure"}:
        reading = Reading(None, *figures[0])
        is_stretch = meaning.carries is Carries.STRETCH
        key = _WEIGHT if reading.unit == "t" else _STRETCH if is_stretch else _DISTANCE
    elif kinds == {"figure", "words"} and key == _STOP_AHEAD:
        reading = Reading(text, *figures[0])
    elif kinds == {"hours"} and hours:
        reading, key = Reading(text, hours=hours), _HOURS if hours[0].isdecimal() else _DAYS
    elif kinds == {"hours", "words"}:
        reading, key = Reading(text, hours=hours), _NOISE_AT_HOURS if key == _NOISE else key
    elif "duration" in kinds and meaning.carries is Carries.DURATION:
        key = meaning.key
    elif kinds != {"words"}:
        key = None
    return Finding(reading, (key,) if key else (), _SURE)


def _with_phrase(pieces: list[_Piece], meaning: Meaning) -> tuple[list[_Piece], str | None]:
    """Put a known phrase in the place of the lines that spell it."""
    worded = [piece for piece in pieces if piece.kind.endswith("words")]
    expected = _NOISE if meaning.key == _NOISE_AT_HOURS else meaning.key
    phrase = words.nearest_phrase(" ".join(piece.text for piece in worded), expected)
    if phrase is None:
        return pieces, None
    others = [piece for piece in pieces if piece not in worded]
    others.insert(pieces.index(worded[0]), _Piece("words", phrase))
    return others, phrase
