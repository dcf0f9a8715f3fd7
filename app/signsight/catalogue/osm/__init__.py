"""Write and parse OpenStreetMap's values for signs.

notation.py gathers the facts in law/ for one class. rule.py turns a sign and its supplementary
plates into tags and a sentence, whose words come from phrases.py. parse.py turns a mapper's tags
back into signs.
"""

from pathlib import Path

from signsight.catalogue.osm.notation import Notation, notation_of
from signsight.catalogue.osm.parse import Assembly, Parsed, parse_tags
from signsight.catalogue.osm.phrases import phrasebook
from signsight.catalogue.osm.rule import FIGURE_NOT_READ, PLATE_NOT_READ, ReadSign, Rule, rule_of

# The path of the JavaScript twin of `rule_of`, for pages that work offline.
SCRIPT = Path(__file__).with_name("rule.js")

__all__ = [
    "FIGURE_NOT_READ",
    "PLATE_NOT_READ",
    "SCRIPT",
    "Assembly",
    "Notation",
    "Parsed",
    "ReadSign",
    "Rule",
    "notation_of",
    "parse_tags",
    "phrasebook",
    "rule_of",
]
