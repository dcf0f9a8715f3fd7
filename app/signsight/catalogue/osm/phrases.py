"""Word the parts of a rule's sentence: its messages, figures, quoted words and hours.

Without a language the words are a terse English. With one they are for a driver: whole phrases come
from the gettext domain `rules`, and Babel formats numbers, units, lists and the names of days.
rule.js words a rule in the same way, from a `phrasebook`.
"""

import re
from functools import cache, lru_cache
from typing import TypedDict

from signsight.catalogue.osm.hours import HoursRule, in_words, rules_in
from signsight.translation import ENGLISH, checked_language, messages

DOMAIN = "rules"
# The days of opening_hours as they are said of a sign, and so the messages that translate them.
RECURRING_DAYS = {
    "Mo": "Mondays",
    "Tu": "Tuesdays",
    "We": "Wednesdays",
    "Th": "Thursdays",
    "Fr": "Fridays",
    "Sa": "Saturdays",
    "Su": "Sundays",
    "PH": "public holidays",
    "SH": "school holidays",
}
# A language that inflects a day after "from" and "to", as Polish does, has messages such as "Mo" in
# this context. Any other language uses Babel's name of the day.
DAY_IN_A_RANGE = "day in a range"

# Babel's names for the units of figures. A speed keeps the symbol that signs print, km/h or mph.
_BABEL_UNITS = {
    "m": "length-meter",
    "km": "length-kilometer",
    "t": "mass-tonne",
    "%": "concentr-percent",
}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# Brackets and quotes, which enclose text in a `traffic_sign` value.
_DELIMITERS = re.compile(r'[]["]')
# The number of worded figures, and of worded hours, that each language keeps. Signs repeat few.
_MAX_CACHED_PHRASES = 1024


class Phrasebook(TypedDict):
    """All that is needed to word rules in one language, as plain JSON."""

    locale: str  # A language tag for Babel and for JavaScript's Intl.
    messages: dict[str, str]  # The translations, keyed as `translation.messages` keys them.
    # The format string of each unit of measure, such as "{value} %". The pages use these too,
    # because JavaScript's Intl.NumberFormat cannot format tonnes.
    units: dict[str, str]


def phrasebook(lang: str) -> Phrasebook:
    """Return the phrasebook of a language.

    Raises:
        InputError: If the language is none of ours.
    """
    from babel.units import format_unit

    lang = checked_language(lang)
    return {
        "locale": "en-GB" if lang == ENGLISH else lang,  # The source texts are British.
        "messages": {key: str(text) for key, text in messages(lang, DOMAIN).items()},
        # No-break spaces become plain ones, so that a search for "3 m" finds the figure.
        "units": {
            symbol: " ".join(format_unit("{value}", unit, "short", locale=lang).split())
            for symbol, unit in _BABEL_UNITS.items()
        },
    }


def spelled(read: str | float) -> str:
    """Format a figure or a text for one of OpenStreetMap's values.

    Brackets and quotes are removed, since they would end the value in which the text stands.
    """
    return _DELIMITERS.sub("", read) if isinstance(read, str) else f"{read:g}"


class Phrases:
    """The terse English of a rule for which no language was asked."""

    def say(self, message: str, **fields: str | None) -> str | None:
        """Translate a message and fill its placeholders, or return None if one has no value."""
        template = self.translated(message)
        if any(fields[field] is None for field in _PLACEHOLDER.findall(template)):
            return None
        return template.format_map(fields)

    def translated(self, message: str) -> str:
        """Return a message in this language."""
        return message

    def printed(self, text: str) -> str:
        """Return the words that were read on a sign, as the sentence quotes them."""
        return spelled(text)

    def figure(self, value: float, unit: str) -> str:
        """Return a number with its unit."""
        return f"{value:g}%" if unit == "%" else f"{value:g} {unit}"

    def hours(self, hours: str) -> str:
        """Return OpenStreetMap's opening_hours in words."""
        return in_words(hours)


class _DriversPhrases(Phrases):
    """The words for a driver in one language. Babel is imported only when they are asked for."""

    def __init__(self, book: Phrasebook) -> None:
        from babel import Locale

        self._messages, self._units = book["messages"], book["units"]
        self._locale = Locale.parse(book["locale"], sep="-")
        self._cached_number = lru_cache(_MAX_CACHED_PHRASES)(self._number)
        self._cached_hours = lru_cache(_MAX_CACHED_PHRASES)(self._hours)

    def translated(self, message: str) -> str:
        return self._messages.get(message, message)

    def printed(self, text: str) -> str:
        return text

    def figure(self, value: float, unit: str) -> str:
        number = self._cached_number(value)
        return self._units[unit].format(value=number) if unit in self._units else f"{number} {unit}"

    def hours(self, hours: str) -> str:
        return self._cached_hours(hours)

    def _number(self, value: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(value, locale=self._locale, group_separator=False)

    def _hours(self, hours: str) -> str:
        """Word days and times, and quote anything else.

        A day that is off is left unsaid if a later rule names it again, since that rule overrides.
        """
        rules = rules_in(hours)
        if rules is None:
            return self.translated('"{text}"').format(text=hours)
        valid = self._listed([self._rule(rule) for rule in rules if not rule.is_off])
        excepted = [
            day
            for at, rule in enumerate(rules)
            for day in rule.days
            if rule.is_off and not any(day in later.days for later in rules[at + 1 :])
        ]
        if not excepted:
            return valid
        times, days = valid or self.translated("every day"), self._days(excepted)
        return self.translated("{times}, except {days}").format(times=times, days=days)

    def _rule(self, rule: HoursRule) -> str:
        template = self.translated("from {start} to {end}")
        spans = (span.split("-") for span in rule.spans)
        times = self._listed([template.format(start=start, end=end) for start, end in spans])
        return f"{self._days(rule.days)} {times}".strip()

    def _days(self, days: list[str]) -> str:
        template = self.translated("{first} to {last}")
        return self._listed(
            [
                template.format(first=self._day_in_range(first), last=self._day_in_range(last))
                if last
                else self.translated(RECURRING_DAYS[first])
                for first, _, last in (each.partition("-") for each in days)
            ]
        )

    def _day_in_range(self, day: str) -> str:
        name: str = self._locale.days["format"]["wide"][list(RECURRING_DAYS).index(day)]
        return self._messages.get(f"{DAY_IN_A_RANGE}\x04{day}", name)

    def _listed(self, items: list[str]) -> str:
        from babel.lists import format_list

        return format_list(items, locale=self._locale)


@cache
def phrases_in(lang: str | None) -> Phrases:
    """Return the phrases of a language, or the terse English ones for None.

    Raises:
        InputError: If the language is none of ours.
    """
    return Phrases() if lang is None else _DriversPhrases(phrasebook(lang))
