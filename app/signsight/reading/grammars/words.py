"""Grammars for the names of places, route numbers, parking times and dates."""

import re
from collections.abc import Iterator, Sequence

_UMLAUTS = str.maketrans("āōū", "äöü")  # An umlaut's two dots often blur into a bar.
_WORD = r"[^\W\d_]+"
# The small words that stand in lower case inside a place name, as in "Frankfurt am Main".
_PARTICLES = (
    "a|am|an|i|auf|bei|d|dem|den|der|des|de|du|en|im|in|la|le|les|ob|op|sur|van|vor|zu|zum|zur"
)
_NAME = re.compile(rf"{_WORD}\.?(?:(?:[ /'-]|\. ?| ?\(){_WORD}[.)]?)*-?")
# The words with which a town sign's further lines give the town's rank or its district.
_RANK = re.compile(
    r"(\w*kreis|stadt|gemeinde|markt|(orts|stadt)teil|\w*bezirk|region|lkr|gde|große"
    r"|(kreis|hanse|landeshaupt|universitäts)stadt)\b",
    re.IGNORECASE,
)
# A name that ends as most German ones do is likelier than one that differs from it by a letter.
_USUAL_ENDING = re.compile(
    r"(dorf|berg|burg|bach|heim|hausen|hofen|ingen|kirchen|stein|stadt|stedt|feld|itz|weiler"
    r"|straße|str\.|weg|platz|gasse|allee)$"
)
# The OCR probability of a town's or street's name is multiplied by this if it lacks a usual German
# ending, such as "dorf" or "straße".
_OTHER_ENDING_WEIGHT = 0.5
_DURATION = re.compile(r"(\d|[134][05]|[269]0|120|[12][.,]5)(std|stunden?|min|minuten)\.?")
_DURATION_UNITS = {"std": "Std.", "min": "Min."}
_DATE = re.compile(
    r"(ab|am|bis|vom|)((?:0?[1-9]|[12]\d|3[01])\.(?:0?[1-9]|1[0-2])\.(?:20)?(?:\d\d)?)"
)


def is_wording(text: str) -> bool:
    """Tell whether a line is words that may be quoted.

    Short groups of capitals with digits may be a licence plate, which must never be read out.
    """
    is_code = text.isupper() and re.search(r"\d", text) and not re.search(r"[^\W\d]{6}", text)
    return bool(re.search(r"[^\W\d]{2}", text)) and not is_code


def joined(lines: Sequence[str]) -> str:
    """Join lines into one text, and rejoin the words that were hyphenated across two lines."""
    text = re.sub(r"-\n(?=[a-zäöü])(?!und\b|u\.)", "", "\n".join(lines))
    return text.replace("-\nund", "- und").replace("-\n", "-").replace("\n", " ")


def names(text: str) -> Iterator[tuple[str, float]]:
    """Yield the text as a town's or street's name, with a weight, if its words are capitalized."""
    name = re.sub(" ?- ?", "-", text.translate(_UMLAUTS).strip(" .,:;'\"|_[]").lstrip("-"))
    name = re.sub(r"(?<=[Ss]tra)(B|[fl]l)(?=e)", "ß", re.sub(r" ?\(", " (", name))
    name += "." * (name.lower().endswith("str"))
    name += "." * bool(re.search(r"\.\w$", name))
    words = re.findall(_WORD, name)
    is_cased = all(
        word.istitle() or word.isupper() or re.fullmatch(_PARTICLES, word) for word in words
    )
    if len(name) >= 3 and name[0].isupper() and _NAME.fullmatch(name) and is_cased:
        yield name, 1.0 if _USUAL_ENDING.search(name) else _OTHER_ENDING_WEIGHT


def is_one_name(lines: Sequence[str]) -> bool:
    """Tell whether the lines make up one name, and not the names of several towns.

    Every line but the last must end in a hyphen, or in a word that needs a sequel, such as "Bad".
    """
    goes_on = [bool(re.search(rf"(-|\b(Bad|Sankt|St\.|{_PARTICLES}))$", line)) for line in lines]
    return goes_on == [True] * (len(lines) - 1) + [False]


def is_district(text: str) -> bool:
    """Tell whether a line of a town sign names the town's rank or district."""
    return bool(_RANK.match(text))


def route_numbers(text: str) -> Iterator[tuple[tuple[str, int], float]]:
    """Yield the text as a route's name and number, such as ("A 61", 61), with a weight of 1."""
    if found := re.fullmatch(r"([ABE]?) ?([1-9]\d{0,2})", text.strip(" .|")):
        yield (f"{found[1]} {found[2]}".strip(), int(found[2])), 1.0


def durations(text: str) -> Iterator[tuple[str, float]]:
    """Yield the text as a German parking time, such as "2 Std.", with a weight of 1."""
    if found := _DURATION.fullmatch(text.lower().replace(" ", "")):
        yield f"{found[1].replace('.', ',')} {_DURATION_UNITS.get(found[2], found[2].title())}", 1.0


def dates(text: str) -> Iterator[tuple[str, float]]:
    """Yield the text as a German date, such as "ab 18.03.", with a weight of 1."""
    if found := _DATE.fullmatch(text.lower().replace(" ", "")):
        yield f"{found[1]} {found[2]}".strip(), 1.0
