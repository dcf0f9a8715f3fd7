"""A sign is complete only if all that hangs below it is understood. These are whole drawn poles."""

import csv
import io
import random
import re
import shutil
from itertools import product

import pytest
from PIL import Image, ImageDraw, ImageOps

import signsight
from examples.draw import BLUE, YELLOW
from examples.town import zone_30
from signsight.catalogue import meaning_of
from signsight.reading.ocr.engine import Ocr
from signsight.reading.ocr.keys import lookup_key
from signsight.reading.zones import check_zone
from signsight.runtime.shipped import shipped_model
from tests.reading.drawn import bicycle, lettered, pole, ring, seen, star, town, write

NO_VEHICLES, FIFTY = ring(), ring("50")


@pytest.fixture(scope="module")
def europe():
    return signsight.load("europe")


def only_sign(model, picture, country=None, **options):
    (sign,) = model.detect(picture, country=country, **options)
    return sign


@pytest.mark.parametrize(
    ("country", "lines", "meaning"),
    [
        ("FR", ["SAUF", "RIVERAINS"], "plate_except_for_access"),
        ("FR", ["RAPPEL"], "plate_reminder"),
        ("FR", ["sur 300 m"], "plate_length_of_the_stretch"),
        ("FR", ["de 8h à 18h"], "plate_at_certain_hours"),
        ("NL", ["uitgezonderd", "fietsers"], "plate_except_cycles"),
        ("PL", ["Nie dotyczy", "rowerów"], "plate_except_cycles"),
        ("DK", ["Varekørsel", "tilladt"], "plate_except_deliveries"),
        ("FI", ["Ei koske", "takseja"], "plate_except_taxis"),
        (None, ["eccetto", "biciclette"], "plate_except_cycles"),
        (None, ["excepto", "taxis"], "plate_except_taxis"),
        (None, ["exceto", "velocípedes"], "plate_except_cycles"),
        (None, ["Except for", "access"], "plate_except_for_access"),
    ],
)
def test_a_plate_is_understood_in_each_language(europe, country, lines, meaning):
    sign = only_sign(europe, pole(FIFTY, lettered(*lines)), country)
    assert (sign.complete, [plate.reading.meaning for plate in sign.plates]) == (True, [meaning])


@pytest.mark.parametrize(
    ("country", "word"), [("FR", "SAUF"), ("NL", "uitgezonderd"), ("DE", "frei")]
)
def test_a_word_for_except_reverses_a_symbol(europe, country, word):
    sign = only_sign(europe, pole(NO_VEHICLES, lettered(word, above=bicycle())), country)
    assert sign.rule.description == "No vehicles, except cycles"


@pytest.mark.parametrize(
    "plate",
    [
        lettered("INTERDIT", above=bicycle()),
        lettered("SAUF", above=star()),
        lettered("SAUF"),
        lettered("RAPPEL", beside=star()),
        lettered("200 m", beside=star()),
        lettered("8h-18h", above=star()),
        lettered(above=star()),
        lettered(),
    ],
)
def test_a_plate_with_anything_unaccounted_for_leaves_its_sign_incomplete(europe, plate):
    sign = only_sign(europe, pole(FIFTY, plate), "FR")
    assert (len(sign.plates), sign.complete, sign.osm_tags) == (1, False, None)
    assert "cycles" not in sign.rule.description


def test_the_classifier_alone_does_not_make_a_plate_understood(europe):
    picture = pole(NO_VEHICLES, lettered(above=bicycle()))
    assert only_sign(europe, picture, "FR").rule.description == "No vehicles, for cycles"
    assert not only_sign(europe, picture, "FR", read=False).complete


@pytest.mark.parametrize(
    "place", [{}, {"gap": 0.55}, {"plate_width": 1.7}, {"plate_width": 0.6}], ids=str
)
@pytest.mark.parametrize(
    ("country", "colours"), [("BE", {"ground": BLUE, "ink": "white"}), ("FI", {"ground": YELLOW})]
)
def test_what_hangs_in_a_plates_place_is_a_plate(europe, country, colours, place):
    sign = only_sign(europe, pole(FIFTY, lettered("300 m", **colours), **place), country)
    assert (sign.rule.description, sign.osm_tags) == ("At most 50 km/h, in 300 m", None)


def test_a_round_sign_below_another_stays_a_sign(stvo):
    signs = stvo.detect(pole(FIFTY, NO_VEHICLES))
    assert [(sign.plates, sign.complete) for sign in signs] == [([], True)] * 2


def test_words_that_are_nearly_a_known_phrase_stay_as_printed(stvo):
    phrases = [
        "Radverkehr frei",
        "Lieferverkehr frei",
        "Anlieger frei",
        "mit Parkschein",
        "sauf riverains",
    ]
    rng, read = random.Random(0), []
    for phrase in phrases * 4:
        letters = [*phrase]
        for at in rng.sample(
            [at for at, char in enumerate(phrase) if char.islower()], rng.randint(1, 3)
        ):
            letters[at] = rng.choice("abdeghkmnoprstuz".replace(phrase[at], ""))
        printed = "".join(letters)
        (plate,) = only_sign(stvo, pole(NO_VEHICLES, lettered(*printed.split()))).plates
        assert plate.reading.meaning is None
        read.append(lookup_key(plate.text or "") == lookup_key(printed))
    assert sum(read) >= 16


def test_hours_are_not_given_without_the_words_that_restrict_them(stvo):
    (plate,) = only_sign(stvo, pole(FIFTY, lettered("an Schultagen", "7-16 h"))).plates
    assert (plate.text, plate.hours) == ("an Schultagen 7-16 h", None)


def test_red_hours_are_for_sundays_in_finland(europe):
    plate = lettered("8-14", ground=YELLOW, ink="#d01818")
    assert only_sign(europe, pole(FIFTY, plate), "FI").plates[0].hours == "Su,PH 08:00-14:00"


def test_a_reason_leaves_the_tags_as_they_are(stvo):
    assert only_sign(stvo, pole(FIFTY, lettered("Luftreinhaltung"))).osm_tags == {"maxspeed": "50"}


def test_a_plates_probability_is_that_of_its_reading(stvo):
    plates = [
        only_sign(stvo, pole(NO_VEHICLES, lettered("Radverkehr", "frei"), width=width)).plates[0]
        for width in (130, 36)
    ]
    assert [each.predictions[0].stvo_code for each in plates] == ["1022-10"] * 2
    assert plates[0].confidence > max(plates[1].confidence, 0.99)


def test_a_speed_on_a_panel_with_other_words_is_no_zone(europe):
    def panel(words):
        image = lettered().resize((520, 680))
        image.paste(FIFTY, (60, 50), FIFTY)
        write(image, words, (60, 510, 460, 600))
        return image

    assert check_zone(Ocr(), seen(panel("ZONE")), None).meanings is None
    foggy = pole(panel("in caso di nebbia"))
    assert europe.predict(foggy, read=False).sign_class.name.endswith("km/h zone")
    assert (europe.predict(foggy).recognized, europe.predict(foggy).complete) == (False, False)


def test_the_word_of_a_zone_sign_is_no_plate(stvo):
    zone = only_sign(stvo, pole(zone_30(), lettered("ZONE")))
    assert (zone.traffic_sign, zone.plates, zone.complete) == ("DE:274.1", [], True)
    limit = only_sign(stvo, pole(FIFTY, lettered("ZONE")))
    assert [each.text for each in limit.plates] == ["ZONE"]


def test_an_american_speed_limit_is_in_mph_even_without_a_country(world):
    sign = Image.new("RGBA", (400, 500), "white")
    ImageDraw.Draw(sign).rounded_rectangle((10, 10, 389, 489), 25, outline="black", width=10)
    write(sign, "SPEED", (55, 55, 345, 130))
    write(sign, "LIMIT", (85, 160, 315, 235))
    write(sign, "55", (55, 270, 345, 445))
    assert only_sign(world, pole(sign)).osm_tags == {"maxspeed": "55 mph"}


def test_a_printed_mph_is_in_the_name_and_the_tags(stvo):
    sign = ring()
    write(sign, "30", (100, 110, 300, 235))
    write(sign, "mph", (140, 250, 260, 300))
    result = only_sign(stvo, pole(sign))
    top = result.to_dict()["predictions"][0]
    assert (result.osm_tags, result.value, result.unit) == ({"maxspeed": "30 mph"}, 30, "mph")
    assert (top["name"], top["speed_kmh"]) == ("Speed limit (30 mph)", 48)


@pytest.mark.parametrize("width", [56, 70, 90, 130])
@pytest.mark.parametrize("name", ["Kotzenbüll", "Rödental", "Tönning"])
def test_a_name_has_its_umlaut_or_is_not_read(stvo, name, width):
    text = stvo.predict(seen(lettered(name, ground=YELLOW), width=width, blur=0.5)).text
    assert text == name or (text is None and width < 90)


def test_a_class_picture_does_not_decide_which_way_a_sign_faces(world, tmp_path):
    folder = shutil.copytree(shipped_model("world"), tmp_path / "copy")
    children = next(each for each in world.classes if meaning_of(each).key == "children")
    file = folder / f"pictures/{children.class_id}.png"
    with Image.open(file) as picture:
        left = ImageOps.expand(picture.convert("RGBA"), 20)
    ImageOps.mirror(left).save(file)
    for model in (world, signsight.load(folder)):
        assert model.predict(left, country="DE").traffic_sign == "DE:136-10"
        assert model.predict(ImageOps.mirror(left), country="DE").traffic_sign == "DE:136-20"


def statements(sign):
    """What a result claims, as lines of the form name=value."""
    if sign["recognized"]:
        yield f"name={sign['predictions'][0]['name']}"
    for field, name in (
        ("rule", "rule"),
        ("traffic_sign", "value"),
        ("text", "text"),
        ("hours", "hours"),
    ):
        if field in sign:
            yield f"{name}={sign[field]}"
    yield from (f"tag={key}={value}" for key, value in sign.get("osm_tags", {}).items())
    for plate in sign.get("plates", []):
        yield from statements(plate)


def test_no_drawn_pole_gets_a_false_rule(client, test_data):
    folder = test_data / "false-rules"
    with (folder / "expected.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["needs"] == "rules"]
    assert len(rows) >= 15
    for row in rows:
        picture = (folder / row["file"]).read_bytes()
        one, every = (
            client.post(f"/{route}?{row['query']}", content=picture)
            for route in ("predict", "detect")
        )
        assert (one.status_code, every.status_code) == (200, 200), row["file"]
        said = [line for sign in (one.json(), *every.json()["signs"]) for line in statements(sign)]
        assert not [line for line in said if row["never"] and re.search(row["never"], line)]


def test_world_gives_no_false_rule_where_that_takes_good_weights(world, test_data):
    folder = test_data / "false-rules"
    with (folder / "expected.csv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table) if row["needs"] == "weights"]
    assert len(rows) == 7
    for row, country in product(rows, (None, "DE", "FR")):
        signs = world.detect(folder / row["file"], country=country)
        said = [line for sign in signs for line in statements(sign.to_dict())]
        assert not [line for line in said if re.search(row["never"], line)], (row["file"], country)


def test_a_direction_board_contains_the_signs_that_it_shows(world, test_data):
    (board,) = world.detect(test_data / "false-rules/board.jpg", country="DE")
    shown = {(each.predictions[0].meaning, each.rule) for each in board.contains}
    assert shown == {("no_lorries", None), ("height_limit", None)}


def test_world_names_a_german_town_sign(world):
    signs = world.detect(pole(town("Altheim", "Kreis Gotha", heights=(90, 50))), country="DE")
    assert [each.predictions[0].meaning for each in signs] == ["town_entrance"]


def test_a_plate_that_the_picture_cuts_off_is_not_understood(stvo):
    whole = Image.open(io.BytesIO(pole(NO_VEHICLES, lettered("Anlieger frei", "bis Baustelle"))))
    (plate,) = only_sign(stvo, whole).plates
    sign = only_sign(stvo, whole.crop((0, 0, whole.width, plate.box.centre[1] + 2)))
    assert (len(sign.plates), sign.complete) == (1, False)


@pytest.mark.parametrize("width", [70, 110, 170])
def test_a_tall_plate_is_read_as_one(europe, width):
    lines = ["interdit", "sauf", "véhicules de", "secours"]
    sign = only_sign(
        europe, pole(NO_VEHICLES, lettered(*lines).resize((520, 620)), width=width), "FR"
    )
    assert [plate.reading.meaning for plate in sign.plates] == ["plate_except_emergency_vehicles"]
