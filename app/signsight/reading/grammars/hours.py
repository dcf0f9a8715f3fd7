"""Parse one line of days and times on a supplementary plate into tokens.

The words come from the catalogue's languages. `schedule.py` turns the tokens of all of a plate's
lines into OpenStreetMap's `opening_hours`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from signsight.catalogue.languages import Language, languages, languages_of
from signsight.reading.ocr.keys import without_accents


class Token(NamedTuple):
    """One part of a schedule.

    `days` has OpenStreetMap's spelling as its value, such as "Mo" or "Su,PH". `times` has a span
    such as "07:00-18:00". `to` joins two days into a range, and `except` leaves days out.
    """

    kind: Literal["days", "times", "bracketed times", "to", "except"]
    value: str = ""


Tokens: TypeAlias = tuple[Token, ...]

WEEK = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")

# What the OCR makes of small print in a schedule, and what was printed: a final "h", and "Mo-Fr".
_LOOK_ALIKES = [
    (re.compile(r"(?<=\d) ?[bkn]$"), " h"),
    (re.compile(r"(?i)^[mhn][0oacegq][.:=_ -]*(?:f[1cefitry]?|[ep]r)(?![a-z])"), "Mo-Fr"),
]
# The OCR probability of a line of days and hours is multiplied by this if it parses only after
# look-alike characters are replaced, such as a final "b" by "h".
_LOOK_ALIKE_WEIGHT = 0.5
# A blurred 8 is read as a 0, and a 7 as a 1. So these spans are more often misread than meant.
_UNUSUAL_SPAN = re.compile(r"^0[0-3]:00-(09|1\d|2[0-3])|-00:00")
# The OCR probability of a line of days and hours is multiplied by this if it has a time span that
# is more often misread than meant, such as 01:00-18:00 for 07:00-18:00.
_UNUSUAL_SPAN_WEIGHT = 0.1
# Minutes follow a separator, or are printed raised with nothing before them: 630 is 6:30.
_CLOCK = r"\d\d?(?:(?:[.:,u]| ?h ?)[0-5][05]| ?h\b)?(?: ?[ap]m)?|(?:[5-9]|[0-2]\d)(?:00|15|30|45)"
_ROLE_OF_PUNCTUATION = {"-": "to"} | dict.fromkeys(",+/&;", "and") | dict.fromkeys(" .:", "filler")


def tidied(text: str) -> str:
    """Return a line of hours with look-alike characters replaced, and with even spacing."""
    plain = _spaced(_without_look_alikes(_spaced(text)))
    return re.sub(r"\b(\d\d?)(00|15|30|45)\b", r"\1:\2", plain)  # Raised minutes get a colon.


def hour_tokens(text: str, country: str | None = None) -> Iterator[tuple[Tokens, float]]:
    """Yield each way to parse the whole line as days and times, with its weight.

    The line is tried in the country's languages, or in all languages if the country has none
    listed. One abbreviation can then give rival parses: "Di" is Tuesday or dimanche.
    """
    own, plain = languages_of(country), _spaced(text)
    for spelling, weight in ((plain, 1.0), (_without_look_alikes(plain), _LOOK_ALIKE_WEIGHT)):
        parses = {
            _parsed(spelling, language, has_bare_times=bool(own and language.implied_days))
            for language in own or languages()
        }
        if found := [tokens for tokens in parses if tokens is not None]:
            yield from ((tokens, weight * _usualness(tokens)) for tokens in found)
            return


def _spaced(text: str) -> str:
    """Set the spaces as plates print them, since the OCR drops and adds them freely."""
    text = re.sub(r" ?- ?", "-", text.strip(" .,:;'\"|").lstrip("- "))
    text = re.sub(r"(?<=[^\W\d]{2})(?=\d)|(?<=-)(?=(und|og|en)\b)", " ", text)
    return re.sub(r"(\d-[\d.:]+)(h|Uhr)", r"\1 \2", text)


def _without_look_alikes(text: str) -> str:
    for pattern, printed in _LOOK_ALIKES:
        text = pattern.sub(printed, text)
    return text


def _usualness(tokens: Tokens) -> float:
    return _UNUSUAL_SPAN_WEIGHT if any(_UNUSUAL_SPAN.search(each.value) for each in tokens) else 1.0


def _parsed(text: str, language: Language, has_bare_times: bool) -> Tokens | None:
    """Return the line's tokens in one language, or None unless they cover the whole line.

    A span such as 7-1 may have lost a digit, so it needs a unit, minutes or a word between its
    ends. `has_bare_times` lifts that demand for a country whose plates print none of these.
    """
    pattern, role_of = _lexer(language)
    plain = without_accents(text)
    found = list(pattern.finditer(plain))
    if not found or "".join(each[0] for each in found) != plain:
        return None
    roles = [role_of.get(each["word"], "times") for each in found]
    # Two days with nothing between them may be a range whose dash the OCR dropped.
    if any({*pair} <= {*WEEK} for pair in pairwise(role for role in roles if role != "filler")):
        return None
    tokens = []
    for role, each in zip(roles, found, strict=True):
        if role == "times":
            is_bare = each["to"] == "-" and re.fullmatch(r"\d\d?", each["end"])
            span = _span(each["start"], each["end"])
            if not span or (is_bare and not has_bare_times and "hour" not in roles):
                return None
            tokens.append(Token("bracketed times" if each["bracket"] else "times", span))
        elif role in language.days:
            tokens.append(Token("days", role))
        elif role in ("to", "except"):
            tokens.append(Token("to" if role == "to" else "except"))
    return None if plain.endswith("-") and roles[-1] == "to" else tuple(tokens)


@cache
def _lexer(language: Language) -> tuple[re.Pattern[str], dict[str, str]]:
    """Return the pattern of one span or word, and the role of each word in a schedule.

    A role is a key of the language's `days` or `time_words`.
    """
    words_by_role = language.days | language.time_words
    role_of = {without_accents(w): role for role, words in words_by_role.items() for w in words}

    def any_of(words: Iterable[str]) -> str:
        longest_first = sorted(map(without_accents, words), key=len, reverse=True)
        return "|".join(f"{re.escape(word)}(?![a-z])" for word in longest_first) or "(?!)"

    units, joiners = any_of(language.time_words["hour"]), any_of(language.time_words["to"])
    span = (
        rf"(?P<start>{_CLOCK})(?: ?(?:{units}))? ?(?P<to>-|{joiners}) ?(?P<end>{_CLOCK})(?![\d-])"
    )
    punctuation = "|".join(map(re.escape, _ROLE_OF_PUNCTUATION))
    pattern = rf"(?P<bracket>\( ?)?{span}(?(bracket) ?\))|(?P<word>{any_of(role_of)}|{punctuation})"
    return re.compile(pattern), role_of | _ROLE_OF_PUNCTUATION


def _span(start: str, end: str) -> str | None:
    """Return two printed times as a span such as 07:00-18:30, or None if they cannot be one."""
    first, last = _time(start), _time(end)
    is_half_marked = start.endswith("m") != end.endswith("m")  # "4-6pm" leaves the start open.
    if first == last or first >= (24, 0) or last > (24, 0) or is_half_marked:
        return None
    return "-".join(f"{hour:02}:{minute:02}" for hour, minute in (first, last))


def _time(text: str) -> tuple[int, int]:
    """Return the hour, from 0 to 24, and the minute of a time that matches `_CLOCK`."""
    digits = re.sub(r"\D", "", text)
    hour, minute = (int(digits[:-2]), int(digits[-2:])) if len(digits) > 2 else (int(digits), 0)
    if text.endswith("m"):
        hour = hour % 12 + 12 * text.endswith("pm")
    return hour, minute
