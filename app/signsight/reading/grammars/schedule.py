"""Assemble the tokens of a plate's days and times into OpenStreetMap's `opening_hours`.

The tokens are grouped into rules, each of days and their times. A schedule that could be meant in
two ways gives no result.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from signsight.reading.grammars.hours import WEEK, Token

_HOLIDAYS = "PH"
_WORKING_DAYS = ("Mo-Fr", "Mo-Sa")  # As single tokens, these two leave out public holidays.


@dataclass
class _Rule:
    days: list[str] = field(default_factory=list)  # Each is a day, a range of days, or "PH".
    spans: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{','.join(self.days)} {','.join(self.spans)}".strip()

    def each_day(self) -> list[str]:
        return [day for days in self.days for day in _days_in(days)]


def with_implied_days(
    lines: Sequence[tuple[Sequence[Token], bool]], implied_days: Mapping[str, str]
) -> list[Token]:
    """Return the tokens of all lines, with the days that the country's way of printing implies.

    In Finland and Denmark, a plain time is for Monday to Friday, one in brackets for Saturday, and
    a red one for Sundays and holidays. That holds only on a plate that names no day.

    Args:
        lines: For each line, its tokens and whether it is printed in red.
        implied_days: See `Language.implied_days`.
    """
    tokens = [(token, is_red) for line, is_red in lines for token in line]
    if not implied_days or any(not token.kind.endswith("times") for token, _ in tokens):
        return [token for token, _ in tokens]

    def style(each: tuple[Token, bool]) -> str:
        token, is_red = each
        return "red" if is_red else "plain" if token.kind == "times" else "bracketed"

    dated = []
    for name, group in groupby(tokens, style):
        dated.append(Token("days", implied_days[name]))
        dated += [Token("times", token.value) for token, _ in group]
    return dated


def opening_hours(tokens: Sequence[Token]) -> str | None:
    """Return a whole plate's schedule, or None if its tokens do not make up one clear schedule."""
    kept, excepted = _without_exception(tokens)
    skips_holidays = any(each.value in _WORKING_DAYS for each in kept)
    if len(kept) > 1 and kept[0].value in _WORKING_DAYS and kept[1].value in WEEK[:-1]:
        kept = kept[1:]  # In "werktags Mo-Fr", the named days narrow the working days.
    rules, left_out = _rules(kept), _rules(excepted)
    if not tokens or rules is None or left_out is None:
        return None
    if days := left_out[0].each_day():
        remaining = [day for day in rules[0].each_day() or WEEK if day not in days]
        if len(rules) > 1 or not remaining:
            return None
        rules[0].days, skips_holidays = _as_ranges(remaining), skips_holidays or _HOLIDAYS in days
    if not _is_unambiguous(rules):
        return None
    # A later rule overrides an earlier one, so the rule for holidays must come last.
    rules.sort(key=lambda rule: _HOLIDAYS in rule.days)
    is_off_on_holidays = skips_holidays and _HOLIDAYS not in rules[-1].days
    return "; ".join([*map(str, rules), *["PH off"] * is_off_on_holidays])


def _without_exception(tokens: Sequence[Token]) -> tuple[list[Token], list[Token]]:
    """Split off the days that follow the word "except", and return the rest and those days."""
    kinds = [each.kind for each in tokens]
    if "except" not in kinds:
        return [*tokens], []
    start = kinds.index("except")
    end = next((at for at in range(start, len(kinds)) if kinds[at].endswith("times")), len(kinds))
    # "Except 8-12 h" excepts no day, and "except Sunday 8-12 h" may mean two things.
    if end == start + 1 or (start == 0 and end < len(kinds)):
        return [*tokens], []
    return [*tokens[:start], *tokens[end:]], [*tokens[start + 1 : end]]


def _rules(tokens: Sequence[Token]) -> list[_Rule] | None:
    """Group days with the times that follow them. The result is None if a token does not fit."""
    rules = [_Rule()]
    remaining = iter(tokens)
    for kind, value in remaining:
        rule = rules[-1]
        if kind == "times":
            rule.spans.append(value)
        elif kind == "days" and rule.spans:
            rules.append(_Rule(value.split(",")))
        elif kind == "days":
            rule.days += value.split(",")
        elif kind == "to" and rule.days and rule.days[-1] in WEEK and not rule.spans:
            last = next(remaining, Token("to")).value
            if last not in WEEK:
                return None
            rule.days[-1] += f"-{last}"
        else:
            return None
    if len(rules) == 2 and not rules[0].days and not rules[1].spans:
        return [_Rule(rules[1].days, rules[0].spans)]  # The days may follow their times.
    return rules


def _is_unambiguous(rules: list[_Rule]) -> bool:
    """Tell whether no weekday is in two rules of a schedule, and each rule's times ascend."""
    days = [day for rule in rules for day in rule.each_day()]
    for rule in rules:
        times = "-".join(rule.spans).split("-")
        # Only a lone rule may end past midnight, since the next day's rule would cut it short.
        ordered = times if len(rules) > 1 else times[:-1]
        if ordered != sorted(ordered) or (len(rules) > 1 and not (rule.days and rule.spans)):
            return False
    return len(days) == len(set(days))


def _days_in(days: str) -> Sequence[str]:
    """Expand a range such as Mo-We, or Sa-Mo, into its days. A single day stands for itself."""
    first, _, last = days.partition("-")
    if not last:
        return [first]
    from_first = [*WEEK, *WEEK][WEEK.index(first) :]
    return from_first[: from_first.index(last) + 1]


def _as_ranges(days: list[str]) -> list[str]:
    """Write days as a range if three or more follow each other, and else as they are."""
    span = f"{days[0]}-{days[-1]}"
    is_range = len(days) > 2 and _HOLIDAYS not in days and _days_in(span) == days
    return [span] if is_range else days
