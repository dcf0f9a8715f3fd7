import re
from collections import Counter

import pytest

from signsight.catalogue import (
    GERMANY,
    Kind,
    SignClass,
    classes_of,
    code_of,
    countries,
    country_at,
    is_minor,
    meaning_of,
    meaning_with,
    meanings,
    meanings_under,
    signs_of,
    usual_height,
    world_classes,
)


def keys(found):
    return [each.key for each in found]


def test_germanys_classes_come_first_and_keep_their_ids():
    german, all_of_them = classes_of(GERMANY), classes_of(*countries())
    assert len(german) == 327
    assert [each.meaning for each in all_of_them[:512]] == list(meanings())[:512]
    assert [each.meaning for each in all_of_them[:327]] == [each.meaning for each in german]


def test_the_shipped_models_ids_mean_what_the_table_says(model, stvo):
    assert keys(map(meaning_of, stvo.classes)) == list(meanings())[:327]
    assert keys(map(meaning_of, model.classes)) == list(meanings())[:43]


@pytest.mark.parametrize("fact", ["name", "name_de", "stvo_code"])
def test_no_two_classes_share(fact):
    counts = Counter(getattr(each, fact) for each in world_classes())
    assert [value for value, count in counts.items() if value and count > 1] == []


@pytest.mark.parametrize("country", countries())
def test_a_meaning_has_one_code_in_a_country(country):
    pairs = {(each.meaning, each.code) for each in signs_of(country)}
    assert len(pairs) == len({meaning for meaning, _ in pairs})


# These common signs of Europe's do not exist in a country, or have no number that we know there.
LACKING = {
    "AU": "priority_road town_entrance town_exit",
    "BR": "no_entry priority_road pedestrian_crossing town_entrance town_exit speed_zone_30",
    "CA": """priority_road parking roadworks children cycle_path height_limit town_entrance
        town_exit speed_zone_30""",
    "NO": "town_entrance town_exit",
}


@pytest.mark.parametrize("country", countries())
def test_every_country_has_the_common_signs(country):
    common = """stop yield no_entry priority_road no_parking no_stopping parking roadworks children
        keep_right keep_left ahead_only cycle_path pedestrian_crossing height_limit weight_limit
        town_entrance town_exit speed_zone_30 speed_limit_30 speed_limit_50 speed_limit_80"""
    lacking = [key for key in common.split() if not code_of(meanings()[key], country)]
    assert lacking == LACKING.get(country, "").split()


def test_a_speed_stands_in_the_key_and_in_both_names():
    for each in meanings().values():
        if each.speed_kmh:
            texts = each.key, each.name, each.name_de
            assert {int(re.search(r"\d+", text)[0]) for text in texts} == {each.speed_kmh}


def test_a_mirror_image_mirrored_again_is_the_sign_itself():
    mirrored = [each for each in meanings().values() if each.mirror_image]
    assert [meanings()[each.mirror_image].mirror_image for each in mirrored] == keys(mirrored)


def test_a_class_of_an_old_folder_is_found_by_its_code_or_its_two_names():
    coded = SignClass(class_id=0, name="Thirty", stvo_code="274-30")
    plate = SignClass(class_id=1, name="Fire brigade access", name_de="Feuerwehrzufahrt")
    assert (meaning_of(coded).kind, coded.codes) == (Kind.SPEED_LIMIT, {"DE": "274-30"})
    assert meaning_of(plate).is_plate


def test_a_users_own_class_has_no_facts_and_may_stand_anywhere():
    own = SignClass(class_id=0, name="Stop")
    assert meaning_of(own) is None
    assert own.occurs_in("FR")
    assert usual_height(own).spread >= 0.5
    assert own.model_dump(exclude_none=True) == {"class_id": 0, "name": "Stop"}


@pytest.mark.parametrize(
    ("drawing", "code"),
    [("283-21", "283"), ("350-20", "350"), ("209-10", "209-10"), ("274.2-20", "274.2-20")],
)
def test_a_variant_is_its_own_class_only_if_it_means_something_else(drawing, code):
    assert code_of(meaning_with(drawing)) == code


def test_a_code_stands_for_all_its_meanings():
    assert keys(meanings_under("220")) == ["one_way_left", "one_way_right"]
    assert keys(meanings_under("C31", "BE")) == ["no_left_turn", "no_right_turn"]
    assert {each.speed_kmh for each in meanings_under("B14", "FR")} >= {30, 45, 80, 110, 130}
    assert meanings_under("B14", "CZ") == []


def test_boards_devices_and_plates_are_minor():
    assert [is_minor(kind) for kind in ("220", "605", "1012-52", "board")] == [0, 1, 1, 1]


@pytest.mark.parametrize(
    ("place", "country"),
    [
        ((48.5737, 7.797), "FR"),  # Strasbourg's end of the bridge over the Rhine.
        ((48.5737, 7.807), "DE"),  # Kehl's end.
        ((47.697, 8.69), "DE"),  # Büsingen keeps Swiss time.
        ((52.37, 4.9), "NL"),  # Some time zone databases join Amsterdam to Brussels.
        ((50.08, 14.43), "CZ"),
        ((60.1, 19.94), "FI"),  # Åland.
        ((-20.88, 55.45), "FR"),  # Réunion.
        ((14.61, -61.07), "FR"),  # Martinique.
        ((16.24, -61.53), "FR"),  # Guadeloupe.
        ((4.93, -52.33), "FR"),  # French Guiana.
        ((0, 0), None),
    ],
)
def test_a_place_tells_its_country(place, country):
    assert country_at(*place) == country
