import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from examples.draw import sign, street
from signsight.box import Box
from signsight.model.explainer import Explainer
from signsight.picture.picture import Picture
from tests.support import (
    NO_ENTRY,
    PRIORITY,
    SPEED_50,
    STOP,
    TURN_RIGHT,
    YIELD,
    crop,
    encoded,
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


def answer(recognition):
    return recognition.top(1)[0][0] if recognition.recognized else None


def picture(image):
    return Picture(encoded(image, "JPEG", quality=92))


def text_page(size, words):
    page = Image.new("RGB", (640, 480), "white")
    ImageDraw.Draw(page).text(
        (20, 20), (words * 4 + "\n") * 20, "black", ImageFont.load_default(size)
    )
    return page


@pytest.mark.parametrize("kind", SIGNS)
def test_a_tight_crop_and_a_bare_drawing_are_recognized(recognizer, kind):
    assert answer(recognizer.recognize(picture(crop(kind)))) == SIGNS[kind]
    assert answer(recognizer.recognize(Picture(encoded(sign(kind))))) == SIGNS[kind]


@pytest.mark.parametrize("side", [18, 30, 60, 120, 300, 560])
def test_a_sign_of_any_size_is_found(recognizer, side):
    found = recognizer.recognize(picture(photo("no-entry", (1360, 800), (700, 200), side)))
    assert answer(found) == NO_ENTRY
    assert found.box.iou(Box(700, 200, side, side)) > 0.7


@pytest.mark.parametrize("speed", ["10", "40", "90", "110", "130"])
def test_another_speed_is_not_reported_as_a_known_one(recognizer, speed):
    assert answer(recognizer.recognize(picture(photo(speed)))) is None
    assert answer(recognizer.recognize(picture(crop(speed)))) is None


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
}


@pytest.mark.parametrize("name", NO_SIGN)
def test_a_picture_without_a_sign_is_not_recognized(recognizer, name):
    assert answer(recognizer.recognize(picture(NO_SIGN[name]))) is None
    assert not any(each.recognized for each in recognizer.detect(picture(NO_SIGN[name])))


def test_a_recognized_sign_leads_an_unknown_one_of_its_size(recognizer):
    scene = street((1000, 700), [("40", 100, 100, 170), ("stop", 700, 150, 150)])
    assert answer(recognizer.recognize(picture(scene))) == STOP


def test_a_clearly_larger_unknown_sign_is_the_subject(recognizer):
    scene = street((1000, 700), [("40", 100, 100, 350), ("stop", 700, 250, 90)])
    found = recognizer.recognize(picture(scene))
    assert answer(found) is None
    assert found.box.iou(Box(100, 100, 350, 350)) > 0.7


def test_detect_gives_each_sign_once_and_the_largest_first(recognizer):
    signs = [("yield", 150, 300, 70), ("50", 900, 100, 260), ("40", 500, 330, 45)]
    found = recognizer.detect(picture(street((1360, 800), signs)))
    assert [answer(each) for each in found] == [SPEED_50, YIELD, None]


@pytest.mark.parametrize("kind", SIGNS)
def test_hiding_the_hottest_region_hurts_more_than_the_coldest(recognizer, kind):
    found = recognizer.recognize(picture(photo(kind)))
    heat = Explainer(recognizer).explain(found).heat
    warmth = np.lib.stride_tricks.sliding_window_view(heat, (12, 12)).sum(axis=(2, 3))

    def probability_without(index):
        y, x = np.unravel_index(index, warmth.shape)
        view = found.view.copy()
        view[y : y + 12, x : x + 12] = 128
        return recognizer.classifier.probabilities([view])[0, SIGNS[kind]]

    assert probability_without(warmth.argmax()) < probability_without(warmth.argmin())
