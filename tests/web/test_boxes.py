import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from examples.draw import street
from signsight.primitives.box import Box
from tests.support import encoded, photo
from tests.web.actions import (
    drag,
    expect_verdict,
    hold,
    on_screen,
    open_street,
    pick,
    press,
    saved_rows,
    swipe,
    until,
    use_model,
)

# Two distant signs that touch, as on a motorway.
STACKED = encoded(street((1200, 800), [("priority", 800, 400, 36), ("70", 802, 436, 32)]))
AROUND_TURN_RIGHT = (172, 388), (278, 494)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])  # Chromium cannot draw a TIFF.
def test_a_rotated_phone_photo_has_its_box_on_the_sign(home, kind):
    pick(home, {"phone": encoded(photo("turn-right", (1500, 2000), (900, 300), 400), kind, 6)})
    expect_verdict(home, "Turn right ahead")
    shown, box = (Box(**home.locator(name).bounding_box()) for name in (".photo img", ".box"))
    scale = shown.width / 1500
    assert shown.height == pytest.approx(2000 * scale, abs=1)
    assert box.iou(Box(*on_screen(home, 900, 300, 1500), 400 * scale, 400 * scale)) > 0.8


@pytest.mark.parametrize("device", ["home", "phone"])
def test_of_two_stacked_signs_the_one_under_the_pointer_answers(request, device):
    page = request.getfixturevalue(device)
    point_at = page.touchscreen.tap if device == "phone" else page.mouse.click
    pick(page, {"stacked.png": STACKED})
    expect(page.locator(".box")).to_have_count(2)
    upper, lower = "Priority road", "Speed limit (70 km/h)"
    for y, name in ((442, lower), (430, upper), (485, lower), (385, upper)):
        point_at(*on_screen(page, 818, y))
        expect_verdict(page, name)


def test_a_box_leaves_a_small_sign_as_it_is(phone):
    pick(phone, {"far.png": encoded(photo("stop", (1200, 800), (800, 400), 40))})
    expect_verdict(phone, "Stop")
    inside = Box(**phone.locator(".box").bounding_box()).grown(0.8)._asdict()

    def pixels(style):
        return np.asarray(Image.open(io.BytesIO(phone.screenshot(clip=inside, style=style))))

    assert np.array_equal(pixels(""), pixels(".box { display: none }"))


def test_a_swipe_on_the_photo_scrolls_the_page_and_keeps_the_answer(phone):
    open_street(phone)
    scrolled = phone.evaluate("scrollY")
    swipe(phone, (200, 400), (900, 400))
    swipe(phone, (600, 700), (620, 100))
    until(phone, lambda: phone.evaluate("scrollY") > scrolled)
    expect(phone.locator(".own")).to_have_count(0)
    expect_verdict(phone, "Speed limit (50 km/h)")


def test_after_the_button_a_finger_drags_one_box_and_the_page_stays(phone):
    open_street(phone)
    press(phone, "Draw a box")
    scrolled = phone.evaluate("scrollY")
    swipe(phone, *reversed(AROUND_TURN_RIGHT))
    expect_verdict(phone, "Turn right ahead")
    expect(phone.locator(".box.own")).to_have_count(1)
    assert phone.evaluate("scrollY") == scrolled
    expect(phone.locator(".draw")).to_have_attribute("aria-pressed", "false")


def test_drawn_boxes_outlast_a_change_of_model_and_are_saved(home):
    open_street(home)
    drag(home, (500, 20), (600, 100))
    drag(home, *AROUND_TURN_RIGHT)
    expect_verdict(home, "Turn right ahead")
    use_model(home, "gtsrb")
    expect(home.locator("#filename")).to_have_text("street.jpg · Germany · model gtsrb")
    expect(home.locator(".box.own")).to_have_count(2)
    expect_verdict(home, "Turn right ahead")
    own = [(row["name"], row["model"]) for row in saved_rows(home) if row["own_box"]]
    assert own == [("", "gtsrb"), ("Turn right ahead", "gtsrb")]
    press(home, "Remove my box")
    assert [row["name"] for row in saved_rows(home) if row["own_box"]] == [""]


def test_boxes_under_a_drawn_one_can_be_clicked_and_it_can_be_removed(home):
    open_street(home)
    drag(home, (100, 200), (400, 600))
    expect(home.locator(".signs .own")).to_contain_text("StVO")
    for y, name in ((440, "Turn right ahead"), (320, "Yield")):
        home.mouse.click(*on_screen(home, 225, y))
        expect_verdict(home, name)
        expect(home.locator(".box.own.chosen")).to_have_count(0)
    press(home, "Remove my box")
    expect(home.locator(".own")).to_have_count(0)
    expect_verdict(home, "Yield")


def test_a_keyboard_chooses_a_sign_and_types_a_box(home):
    open_street(home)
    home.get_by_role("button", name="Yield").press("Enter")
    expect_verdict(home, "Yield")
    home.get_by_text("Type a box").press("Enter")
    home.get_by_label("x", exact=True).fill("500")
    home.get_by_label("y", exact=True).fill("20")
    home.keyboard.press("Enter")
    expect_verdict(home, "No sign found")


def test_a_slow_reply_leaves_the_newer_choice_and_is_there_later(home):
    open_street(home)
    held = hold(home, "predict")
    drag(home, *AROUND_TURN_RIGHT)
    press(home, "Yield")
    until(home, lambda: held)[0].continue_()
    expect(home.locator(".signs .own")).to_contain_text("Turn right ahead")
    expect_verdict(home, "Yield")
    home.locator(".signs .own button").click()
    expect_verdict(home, "Turn right ahead")


def test_errors_are_in_sight_on_a_phone(phone):
    open_street(phone)
    phone.route("**/predict?*", lambda call: call.fulfill(status=500))
    press(phone, "Draw a box")
    phone.evaluate("scrollTo(0, 0)")
    swipe(phone, *AROUND_TURN_RIGHT)
    expect(phone.get_by_text("error 500")).to_be_in_viewport(ratio=1)
    phone.get_by_text("Known signs").click()
    phone.locator("#class-list li").last.scroll_into_view_if_needed()
    pick(phone, {"notes.jpg": b"text"})
    expect(phone.locator("#view .error")).to_be_in_viewport(ratio=1)
