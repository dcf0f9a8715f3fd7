"""What signs mean. All facts about signs are here, as data.

meanings.csv has a row for each meaning. A file in countries/ gives one country's codes and
drawings for them. Both are model-labelled.
"""

from signsight.catalogue.borders import country_at
from signsight.catalogue.meaning import (
    MINOR_CATEGORIES,
    PLAIN_CATEGORIES,
    PLATE,
    Carries,
    Height,
    Kind,
    Meaning,
)
from signsight.catalogue.national import NationalSign
from signsight.catalogue.sign_class import GERMANY, SignClass
from signsight.catalogue.table import (
    class_of,
    class_with,
    classes_of,
    code_of,
    countries,
    is_minor,
    is_plate_code,
    meaning_of,
    meaning_with,
    meanings,
    meanings_under,
    other_signs_of,
    signs_of,
    usual_height,
)

__all__ = [
    "GERMANY",
    "MINOR_CATEGORIES",
    "PLAIN_CATEGORIES",
    "PLATE",
    "Carries",
    "Height",
    "Kind",
    "Meaning",
    "NationalSign",
    "SignClass",
    "class_of",
    "class_with",
    "classes_of",
    "code_of",
    "countries",
    "country_at",
    "is_minor",
    "is_plate_code",
    "meaning_of",
    "meaning_with",
    "meanings",
    "meanings_under",
    "other_signs_of",
    "signs_of",
    "usual_height",
]
