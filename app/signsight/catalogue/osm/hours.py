"""Convert hours between OpenStreetMap's opening_hours syntax and the ways that people write them.

Only the part of the syntax that plates need is covered: days, holidays and time ranges.
"""

import re
from typing import NamedTuple

# The abbreviations of opening_hours, and the words that a driver knows. rule.js has a copy.
_WORDS = {
    "Mo": "Monday",
    "Tu": "Tuesday",
    "We": "Wednesday",
    "Th": "Thursday",
    "Fr": "Friday",
    "Sa": "Saturday",
    "Su": "Sunday",
    "PH": "holidays",
    "SH": "school holidays",
}

# A time range as mappers copy it from a plate: 16-18, 7.30 - 16 h, 8h-18h30 or 08:00-18:00.
_LOOSE_TIMES = re.compile(
    r"(\d\d?)(?:[:.h](\d\d))?\s*h?\s*[-\u2013]\s*(\d\d?)(?:[:.h](\d\d))?(?:\s*(?:h|Uhr)\b)?"
)
# These patterns match the days and the times of opening_hours, singly and in lists.
_WEEKDAY = "(?:Mo|Tu|We|Th|Fr|Sa|Su)"
_DAY_OR_RANGE = f"(?:{_WEEKDAY}(?:-{_WEEKDAY})?|PH|SH)"
_DAYS = f"{_DAY_OR_RANGE}(?:,{_DAY_OR_RANGE})*"
_SPAN = r"\d\d:\d\d-\d\d:\d\d"
_TIMES = f"{_SPAN}(?:,{_SPAN})*"
# One rule of opening_hours, which is the part between semicolons.
_RULE = re.compile(rf"{_DAYS}(?: (?:{_TIMES}|off))?|{_TIMES}")


class HoursRule(NamedTuple):
    """One rule of opening_hours, such as "Mo-Fr,Su 07:00-17:00" or "PH off"."""

    days: list[str]  # Single days and ranges, such as "Su" and "Mo-Fr".
    spans: list[str]  # Ranges of times, such as "07:00-17:00".
    is_off: bool  # Whether the sign does not apply on these days.


def in_words(hours: str) -> str:
    """Word opening_hours for a driver: "Mo-Sa; PH off" is "Monday to Saturday but not on holidays".

    Days that are off are left unsaid if another rule gives them hours of their own.
    """
    rules = hours.split("; ")
    valid = "; ".join(rule for rule in rules if not rule.endswith(" off"))
    days_off = [rule.removesuffix(" off") for rule in rules if rule.endswith(" off")]
    excepted = " or ".join(days for days in days_off if days not in valid)
    phrase = f"{valid or 'every day'} but not on {excepted}" if excepted else valid
    phrase = re.sub(r"(?<=[a-z])-(?=[A-Z])", " to ", phrase)
    phrase = re.sub(r",(?=[^,; ]+(?:[; ]|$))", " and ", phrase)  # The last comma of a list.
    phrase = re.sub(r",(?! )", ", ", phrase)
    return re.sub(r"\b[A-Z][A-Za-z]\b", lambda day: _WORDS.get(day[0], day[0]), phrase)


def rules_in(hours: str) -> list[HoursRule] | None:
    """Split opening_hours into its rules, or return None if it holds more than days and times."""
    rules = hours.split("; ")
    if not all(map(_RULE.fullmatch, rules)):
        return None
    return [
        HoursRule(re.findall(_DAY_OR_RANGE, rule), re.findall(_SPAN, rule), rule.endswith(" off"))
        for rule in rules
    ]


def from_mapper(text: str, printed_days: str | None = None) -> str | None:
    """Normalize the hours in a mapper's brackets to opening_hours as the OCR reader writes it.

    Args:
        text: What the brackets hold, such as "16-18" or "PH off;Mo-Sa 8:30-11:30".
        printed_days: The days that this plate always shows, as a template such as
            "Mo-Sa {times}; PH off". They are added if the mapper gave nothing but times.

    Returns:
        The hours, or None if the text holds anything but days and times.
    """
    padded = _LOOSE_TIMES.sub(_padded_range, re.sub(r",\s+", ",", text))
    rules = [rule.strip() for rule in padded.split(";")]
    if not all(map(_RULE.fullmatch, rules)):
        return None
    if rules[0].endswith(" off"):  # A later rule would override a leading "PH off".
        rules.append(rules.pop(0))
    hours = "; ".join(rules)
    if printed_days:
        times = hours.removeprefix(printed_days.partition("{")[0])
        if re.fullmatch(_TIMES, times):
            return printed_days.format(times=times)
    return hours


def _padded_range(times: re.Match[str]) -> str:
    return "{:02}:{:02}-{:02}:{:02}".format(*(int(part or 0) for part in times.groups()))
