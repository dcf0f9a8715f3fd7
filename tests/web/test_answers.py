import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import ROOT, STOP, encoded, photo, top
from tests.web.actions import (
    CROP,
    UNKNOWN,
    answer_with,
    expect_verdict,
    hand_over,
    open_street,
    pick,
    press,
    run_curl_line,
    use_model,
)

EXAMPLES = ROOT / "examples"


def expect_loaded(images, count):
    expect(images).to_have_count(count)
    for image in images.all():
        expect(image).not_to_have_js_property("naturalWidth", 0)


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: files})",
        "new ClipboardEvent('paste', {clipboardData: files})",
    ],
)
def test_a_picture_can_be_dropped_or_pasted(home, event):
    hand_over(home, CROP, event)
    expect_verdict(home, "Stop")


def test_the_answer_and_its_runners_up_show_their_classes(home):
    press(home, "stop sign")
    expect(home.locator(".headline")).to_contain_text("Halt. Vorfahrt gewähren")
    expect(home.locator(".reason")).to_contain_text("StVO 206")
    expect_loaded(home.locator(".headline .class-picture"), 1)
    expect_loaded(home.locator(".bars .class-picture"), 4)


def test_the_answer_leads_with_what_the_driver_must_do(home, client):
    press(home, "a plate with hours")
    speed = client.get("/classes/1?country=DE&lang=en").json()
    expect(home.locator(".lead .description")).to_have_text(speed["description"])
    rule, description, name = home.locator(".panel").inner_text().split("\n\n")[:3]
    assert rule.startswith("At most 30 km/h")
    assert description == speed["description"]
    assert name.startswith("Speed limit (30 km/h)")
    expect(home.locator("code")).to_be_hidden()


def test_a_name_at_52_percent_is_shown_as_doubtful_and_one_at_99_is_not(visit):
    colours = set()
    for probability, is_doubtful in ((0.52, True), (0.99, False)):
        page = visit()
        answer_with(page, lambda sign, p=probability: sign["predictions"][0].update(probability=p))
        expect_verdict(page, "Speed limit (30 km/h)")
        expect(page.get_by_text("Not sure.")).to_be_visible(visible=is_doubtful)
        assert page.locator(".sign").first.inner_text().startswith("Perhaps") == is_doubtful
        colours.add(page.locator(".verdict").evaluate("node => getComputedStyle(node).color"))
    assert len(colours) == 2


def test_a_doubtful_plate_casts_doubt_on_its_signs_rule(home):
    answer_with(home, lambda sign: sign["plates"][0]["predictions"][0].update(probability=0.52))
    expect(home.get_by_text("was hard to recognize")).to_be_visible()


def test_a_sign_on_a_board_is_listed_with_it_and_may_not_apply_here(home):
    def on_board(sign):
        shown = {key: sign[key] for key in ("predictions", "recognized", "sign_found", "box")}
        sign.update(recognized=False, plates=[], contains=[shown], rule=None)

    answer_with(home, on_board)
    expect_verdict(home, "Board or panel with signs")
    expect(home.locator(".contains li")).to_contain_text("Speed limit (30 km/h)")
    press(home, "Shown on the board")
    expect_verdict(home, "Speed limit (30 km/h)")
    expect(home.get_by_text("Check whether it applies here")).to_be_visible()


def test_the_hint_offers_the_model_that_knows_the_sign(home):
    use_model(home, "gtsrb")
    press(home, "40 km/h")
    expect_verdict(home, UNKNOWN)
    assert "gtsrb" not in home.locator(".panel").inner_text()
    expect(home.locator(".server-hint")).to_contain_text("country")
    press(home, "Look among all signs")
    expect_verdict(home, "Speed limit (40 km/h)")
    expect(home.locator(".other-model")).to_be_hidden()


def test_world_answers_until_the_advanced_options_name_another_model(home):
    press(home, "40 km/h")
    expect_verdict(home, "Speed limit (40 km/h)")
    assert run_curl_line(home, EXAMPLES)["model"]["name"] == "world"
    expect(home.locator("#model")).to_be_hidden()
    use_model(home, "gtsrb")
    expect_verdict(home, UNKNOWN)
    expect(home.locator("#class-count")).to_have_text("(43)")
    assert run_curl_line(home, EXAMPLES)["model"]["name"] == "gtsrb"


def test_the_town_lists_signs_beyond_the_43_and_a_plate_with_its_sign(home):
    use_model(home, "stvo")
    press(home, "a town")
    # The parking sign is missed, which test_recognition.py has as a known fault.
    expect(home.locator(".signs li")).to_have_count(6)
    codes = {
        tuple(re.findall(r"StVO (\S+)", each))
        for each in home.locator(".signs li").all_inner_texts()
    }
    assert codes == {
        ("274.1",),
        ("283",),
        ("250", "1020-30"),
        ("350",),
        ("220-20",),
        ("224",),
    }
    expect(home.locator(".signs canvas.crop")).to_have_count(7)


def test_no_sign_and_an_unknown_sign_read_differently_and_name_no_long_shots(home):
    use_model(home, "gtsrb")
    pick(home, {"blank.png": encoded(Image.new("RGB", (640, 480), "white"))})
    expect_verdict(home, "No sign found")
    expect(home.locator(".box, .bars li")).to_have_count(0)
    press(home, "40 km/h")
    expect_verdict(home, UNKNOWN)
    expect(home.locator(".box[data-certainty=unknown]")).to_have_count(1)
    expect(home.locator(".answer")).not_to_contain_text("< 0.1%")


@pytest.mark.parametrize("name", ["Pedestrian crossing", "No vehicles", "Except for access"])
def test_curl_and_explain_give_the_answer_that_is_shown(home, stvo, name):
    use_model(home, "stvo")
    signs = [each for sign in stvo.detect(EXAMPLES / "town.jpg") for each in (sign, *sign.plates)]
    (shown,) = [sign for sign in signs if sign.predictions[0].name == name]
    press(home, "a town")
    press(home, name)
    expect_verdict(home, name)
    again = run_curl_line(home, EXAMPLES)
    assert (again["box"], top(again)) == (shown.box._asdict(), shown.predictions[0].class_id)
    assert list(map(top, again["plates"])) == [top(plate.to_dict()) for plate in shown.plates]
    press(home, "Explain")
    seen = shown.to_dict(preview=True)["model_input"]
    expect(home.locator(".seen").first).to_have_attribute("src", seen)


def test_the_curl_command_works_for_an_awkward_name(home, tmp_path):
    name = """it's; a, "$(echo b)".png"""
    (tmp_path / name).write_bytes(CROP)
    pick(home, {name: CROP})
    assert top(run_curl_line(home, tmp_path)) == STOP


def test_an_explanation_says_in_words_what_its_pictures_show(home):
    open_street(home)
    press(home, "Explain")
    expect(home.locator(".finding")).to_contain_text("make it “Speed limit (50 km/h)”")
    expect(home.get_by_alt_text("Heat map")).to_be_in_viewport()
    home.get_by_text("Inside the network").click()
    expect(home.get_by_text("A black tile is a pattern that this sign lacks")).to_be_visible()
    expect(home.locator(".layers figure").first).to_contain_text("looks for edges")


def test_an_unknown_sign_is_explained_as_unknown(home):
    use_model(home, "gtsrb")
    press(home, "40 km/h")
    press(home, "Explain")
    expect(home.locator(".finding")).to_contain_text("none of the signs that it knows")


def test_a_photo_dropped_while_scrolled_down_comes_into_sight(home):
    home.get_by_text("Known signs").click()
    home.locator("#class-list li").last.scroll_into_view_if_needed()
    hand_over(home, encoded(photo()))
    expect(home.locator(".verdict")).to_be_in_viewport()


@pytest.mark.parametrize("lang", ["de", "pl"])  # These have the longest words.
def test_nothing_overflows_a_phone(phone, lang):
    phone.locator("#language").select_option(lang)
    expect(phone.locator("html")).to_have_attribute("lang", lang)
    town = (EXAMPLES / "town.jpg").read_bytes()
    pick(phone, {"x" * 120: town, "y" * 120: CROP})
    phone.locator(".explanation button").click()
    expect(phone.locator(".finding")).to_be_visible()
    for summary in phone.locator("summary:visible").element_handles():
        summary.click()
    phone.locator("[name=width]").fill("9000")
    phone.keyboard.press("Enter")
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
