"""Collect the English texts that the sentence of a rule can look up."""

from signsight.catalogue import class_with, countries, meanings
from signsight.catalogue.osm import notation_of
from signsight.catalogue.osm.phrases import RECURRING_DAYS
from signsight.catalogue.osm.rule import EXTENTS

OF_THE_SENTENCE = [
    *("{phrase} (not read)", "with a plate", '"{text}"', *EXTENTS.values()),
    *("{first} to {last}", "from {start} to {end}", "{times}, except {days}", "every day"),
    *RECURRING_DAYS.values(),
]


def rule_messages():
    """Each phrase in any country's law, and the name of each plate that can lack a field."""
    found = list(OF_THE_SENTENCE)
    for key, meaning in meanings().items():
        for country in (None, *countries()):
            notation = notation_of(class_with(key), country)
            says = notation.get("says", "")
            found.append(says)
            if meaning.is_plate and (notation["needs"] or "{" in says):
                found.append(meaning.name[0].lower() + meaning.name[1:])
    return [text for text in dict.fromkeys(found) if text]
