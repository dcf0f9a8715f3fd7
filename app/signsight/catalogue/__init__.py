"""What signs mean, and how each country shows them. All facts about signs are here, as data.

meanings.csv has a row for each meaning. A file in countries/ gives one country's codes and
drawings for them, and a file in osm/law/ gives what they lay down there. All are model-labelled.
"""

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
from signsight.catalogue.sign_systems import meanings_in, systems_of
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
    systems,
    usual_height,
    world_classes,
)
from signsight.catalogue.territories import conventions_of, country_at, country_of_signs
from signsight.catalogue.units import as_printed, in_speed_unit, speed_unit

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
    "as_printed",
    "class_of",
    "class_with",
    "classes_of",
    "code_of",
    "conventions_of",
    "countries",
    "country_at",
    "country_of_signs",
    "in_speed_unit",
    "is_minor",
    "is_plate_code",
    "meaning_of",
    "meaning_with",
    "meanings",
    "meanings_in",
    "meanings_under",
    "other_signs_of",
    "signs_of",
    "speed_unit",
    "systems",
    "systems_of",
    "usual_height",
    "world_classes",
]
