import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import signsight
from examples import town
from examples.draw import sign, street
from signsight import Box
from signsight.model.stages.locate import MAX_CANDIDATES
from signsight.primitives.arrays import softmax
from signsight.runtime.session import Session, run_in_batches
from tests.support import (
    NO_ENTRY,
    PRIORITY,
    SPEED_50,
    STOP,
    TURN_RIGHT,
    YIELD,
    crop,
    known_fault,
    photo,
)

SIGNS = {
    "stop": STOP,
    "yield": YIELD,
    "priority": PRIORITY,
    "no-entry": NO_ENTRY,
    "turn-right": TURN_RIGHT,
    "50": SPEED_50,
}


@pytest.fixture(scope="module", params=["gtsrb", "stvo"])
def either(request):
    return signsight.load(request.param)


def answer(result):
    return result.predictions[0].class_id if result.recognized else None


def code(result):
    return result.predictions[0].stvo_code if result.recognized else None


def roadside(*faces, size=(800, 600)):
    """Each (picture, x, y, width) beside an empty road."""
    scene = street(size, [])
    for face, x, y, width in faces:
        face = face.resize((width, width * face.height // face.width), Image.Resampling.LANCZOS)
        scene.paste(face, (x, y), face)
    return scene


def text_page(size, words):
    page = Image.new("RGB", (640, 480), "white")
    font = ImageFont.load_default(size)
    ImageDraw.Draw(page).text((20, 20), (words * 4 + "\n") * 20, "black", font)
    return page


def traffic_light(lit):
    housing = Image.new("RGBA", (200, 560), "#1d1f22")
    for number, colour in enumerate(("#ff3020", "#ffb020", "#20e8a8")):
        lamp = colour if number == lit else "#2c2c2c"
        ImageDraw.Draw(housing).circle((100, 100 + 180 * number), 75, lamp)
    return housing


def lorry_sticker(speed):
    face = Image.new("RGBA", (400, 400))
    pen = ImageDraw.Draw(face)
    pen.circle((200, 200), 198, "white", "black", 18)
    pen.text((200, 200), speed, "black", ImageFont.load_default(230), "mm", stroke_width=5)
    return face


@pytest.mark.parametrize("kind", SIGNS)
def test_a_tight_crop_and_a_bare_drawing_are_recognized(either, kind):
    assert answer(either.predict(crop(kind))) == SIGNS[kind]
    assert answer(either.predict(sign(kind))) == SIGNS[kind]


@pytest.mark.parametrize("kind", SIGNS)
def test_a_gray_picture_is_read(either, kind):
    assert answer(either.predict(ImageOps.grayscale(crop(kind)))) == SIGNS[kind]


@pytest.mark.parametrize("side", [18, 30, 60, 120, 300, 560])
def test_a_sign_of_any_size_is_found(either, side):
    found = either.predict(photo("no-entry", (1360, 800), (700, 200), side))
    assert answer(found) == NO_ENTRY
    assert found.box.iou(Box(700, 200, side, side)) > 0.7


@pytest.mark.parametrize("speed", ["10", "25", "40", "90", "110", "130"])
def test_gtsrb_takes_no_other_speed_for_one_of_its_own(model, speed):
    assert answer(model.predict(photo(speed))) is None


@pytest.mark.parametrize("speed", ["10", "25", "40", "90", "110", "130"])
def test_gtsrb_takes_no_other_speed_in_a_tight_crop_for_its_own(model, speed):
    assert answer(model.predict(crop(speed))) is None


@pytest.mark.parametrize("speed", [10, 40, 90, 130])
def test_stvo_reads_the_other_speeds(stvo, speed):
    result = stvo.predict(photo(str(speed)))
    assert (code(result), result.predictions[0].speed_kmh) == (f"274-{speed}", speed)


NO_SIGN = {
    "white": Image.new("RGB", (300, 200), "white"),
    "black": Image.new("RGB", (64, 64)),
    "red": Image.new("RGB", (640, 480), "red"),
    "one pixel": Image.new("RGB", (1, 1)),
    "a line": Image.new("RGB", (9000, 1), "blue"),
    "noise": Image.fromarray(np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)),
    "small print": text_page(16, "Do Not Stop Outside Door 30 "),
    "large print": text_page(60, "Room 50 OPEN "),
    "empty road": street((800, 600), []),
    "amber light": roadside((traffic_light(1), 500, 80, 70)),
    "green light": roadside((traffic_light(2), 500, 80, 70)),
    "lorry sticker": roadside((lorry_sticker("80"), 300, 420, 70)),
}


@pytest.mark.parametrize("name", NO_SIGN)
def test_a_picture_without_a_sign_is_not_recognized(either, name):
    assert answer(either.predict(NO_SIGN[name])) is None
    assert not any(each.recognized for each in either.detect(NO_SIGN[name]))


def test_a_recognized_sign_leads_an_unknown_one_of_its_size(model):
    scene = street((1000, 700), [("40", 100, 100, 170), ("stop", 700, 150, 150)])
    assert answer(model.predict(scene)) == STOP


def test_a_clearly_larger_unknown_sign_is_the_subject(model):
    scene = street((1000, 700), [("40", 100, 100, 350), ("stop", 700, 250, 90)])
    found = model.predict(scene)
    assert (answer(found), found.sign_found) == (None, True)
    assert found.box.iou(Box(100, 100, 350, 350)) > 0.7


def test_an_unknown_thing_in_a_street_does_not_lead_a_recognized_sign(model):
    scene = street((1360, 800), [("40", 780, 250, 200), ("stop", 80, 500, 56)])
    assert answer(model.predict(scene)) == STOP
    assert [answer(each) for each in model.detect(scene)] == [STOP, None]


def test_detect_gives_each_sign_once_and_the_largest_first(model):
    signs = [("yield", 150, 300, 70), ("50", 900, 100, 260), ("40", 500, 330, 45)]
    found = model.detect(street((1360, 800), signs))
    assert [answer(each) for each in found] == [SPEED_50, YIELD, None]


@pytest.mark.parametrize("side", [60, 100, 170])
def test_a_sign_in_a_small_picture_is_detected_once(either, side):
    found = either.detect(photo("stop", (200, 200), (15, 15), side))
    assert [answer(each) for each in found] == [STOP]


@pytest.fixture(scope="module")
def sheet():
    """Twelve rows of twelve signs."""
    sheet, face = Image.new("RGB", (960, 960), "#9ab"), sign("no-entry").resize((56, 56))
    for place in range(144):
        sheet.paste(face, (12 + place % 12 * 80, 12 + place // 12 * 80), face)
    return sheet


def test_a_sheet_of_144_signs_gives_them_all(either, sheet):
    found = either.detect(sheet)
    parts = [part for each in found for part in each.with_parts() if part.recognized]
    assert ([answer(each) for each in parts], found.truncated) == ([NO_ENTRY] * 144, False)


def test_each_sign_of_the_sheet_is_listed_by_itself(either, sheet):
    assert [answer(each) for each in either.detect(sheet)] == [NO_ENTRY] * 144


def test_a_more_crowded_picture_is_cut_short_and_says_so(either, test_data):
    found = either.detect(test_data / "failing-pictures" / "dense-sheet.png")
    assert found.truncated
    assert 0 < len(found) <= MAX_CANDIDATES


@pytest.mark.parametrize("room", [0, 15, 50, 120])
def test_a_loose_box_gives_the_sign_within_it(either, room):
    scene = street((1200, 800), [("50", 800, 190, 170), ("stop", 100, 100, 300)])
    found = either.predict(scene, box=(800 - room, 190 - room, 170 + 2 * room, 170 + 2 * room))
    assert answer(found) == SPEED_50
    assert found.box.iou(Box(800, 190, 170, 170)) > 0.7


@pytest.mark.parametrize("width", [50, 140, 400])
def test_the_disc_of_a_zone_sign_is_no_speed_limit(model, stvo, width):
    scene = roadside((town.zone_30(), 350, 60, width))
    assert [(answer(each), each.sign_found) for each in model.detect(scene)] == [(None, True)]
    assert [code(each) for each in stvo.detect(scene)] == ["274.1"]


@known_fault("At about half of these sizes, its box covers only the disc.")
def test_a_zone_sign_is_boxed_whole_at_any_size(stvo):
    for width in range(30, 150, 4):
        (zone,) = stvo.detect(roadside((town.zone_30(), 350, 60, width)))
        assert (code(zone), zone.box.height > 0.85 * width) == ("274.1", True), width


TOWN_SIGNS = {
    "274.1": Box(1277, 211, 140, 162),
    "283": Box(1280, 386, 133, 137),
    "250": Box(109, 227, 131, 132),
    "350": Box(1054, 366, 101, 102),
    "220-20": Box(335, 376, 154, 62),
    "314": Box(367, 438, 87, 80),
    "224": Box(930, 464, 56, 58),
}


@pytest.fixture(scope="module")
def town_picture():
    return town.town()


@pytest.mark.parametrize(
    "name",
    [
        *("283", "274.1", "350", "224", "220-20", "250"),
        pytest.param("314", marks=known_fault("The locator's box takes in the wall below it.")),
    ],
)
def test_stvo_names_the_signs_of_a_town(stvo, town_picture, name):
    found = [each for each in stvo.detect(town_picture) if each.box.iou(TOWN_SIGNS[name]) > 0.5]
    assert [code(each) for each in found] == [name]


@pytest.mark.parametrize(
    "other",
    [
        *("283", "314", "274.1", "350", "250", "224"),
        pytest.param("220-20", marks=known_fault("Its locator doubts the long one-way sign.")),
    ],
)
def test_gtsrb_gives_the_other_signs_of_a_town_a_box(model, town_picture, other):
    assert any(each.box.iou(TOWN_SIGNS[other]) > 0.5 for each in model.detect(town_picture))


@pytest.mark.parametrize(("width", "plate"), [(120, (415, 206, 130)), (110, (400, 196, 150))])
def test_a_plate_comes_with_its_sign_and_is_not_the_subject(stvo, width, plate):
    scene = roadside((town.no_vehicles(), 420, 80, width), (town.residents_only(), *plate))
    (found,) = stvo.detect(scene)
    assert (code(found), [code(plate) for plate in found.plates]) == ("250", ["1020-30"])
    for same in (stvo.predict(scene), stvo.predict(scene, box=found.box)):
        assert (code(same), [code(plate) for plate in same.plates]) == ("250", ["1020-30"])


@pytest.mark.parametrize("kind", SIGNS)
def test_hiding_the_hottest_region_hurts_more_than_the_coldest(request, either, kind):
    if (either.name, kind) == ("stvo", "no-entry"):
        request.applymarker(known_fault("It stays over 99% sure, whichever region is hidden."))
    explanation = either.explain(photo(kind))
    network = Session(either.folder.read("classifier.onnx"))
    side = len(explanation.heat) * 3 // 8
    warmth = np.lib.stride_tricks.sliding_window_view(explanation.heat, (side, side)).sum((2, 3))

    def probability_without(index):
        y, x = np.unravel_index(index, warmth.shape)
        view = explanation.result.view.copy()
        view[y : y + side, x : x + side] = 128
        logits = run_in_batches(network, either.manifest.preprocessing.batch([view]))
        return softmax(logits)[0, SIGNS[kind]]

    assert probability_without(warmth.argmax()) < probability_without(warmth.argmin())


@pytest.mark.parametrize("side", [9, 11])
def test_a_sign_that_is_too_small_to_be_told_gets_no_name(either, side):
    found = either.detect(photo("no-entry", (640, 400), (300, 150), side))
    assert not any(each.recognized for each in found)


def test_a_square_plate_that_is_no_class_leaves_its_sign_incomplete(stvo):
    plate = Image.new("RGBA", (200, 200), "white")
    pen = ImageDraw.Draw(plate)
    pen.rectangle((5, 5, 194, 194), outline="black", width=5)
    pen.regular_polygon((100, 105, 70), 5, fill="black")
    (found,) = stvo.detect(roadside((sign("50"), 420, 80, 90), (plate, 425, 173, 80)))
    assert (code(found), len(found.plates), found.complete) == ("274-50", 1, False)
