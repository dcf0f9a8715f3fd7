"""Figures, hours and words on the page."""

import json
import re

from playwright.sync_api import expect

from tests.support import LIMITS, crowded_sheet
from tests.web.actions import (
    answer_with,
    expect_verdict,
    pick,
    press,
    run_curl_line,
    saved_rows,
    use_model,
)

HOURS = "Mo-Fr 07:00-17:00"
MARKUP = "=<img src=x onerror=alert(1)>"


def test_the_figure_the_hours_and_the_rule_are_shown_and_saved(home):
    press(home, "a plate with hours")
    expect(home.locator(".readings")).to_have_text("Mo-Fr 7-17 h")
    expect(home.locator(".rule")).to_have_text(re.compile("At most 30 km/h, Monday to Friday"))
    expect(home.locator(".incomplete")).to_be_hidden()
    press(home, "Height limit: 3.8 m")
    expect(home.locator(".tags li")).to_have_text(["traffic_sign=DE:265[3.8]", "maxheight=3.8"])
    assert run_curl_line(home, LIMITS.parent)["value"] == 3.8
    speed, height = saved_rows(home)
    assert (speed["plate_readings"], speed["complete"]) == (HOURS, "true")
    assert (height["value"], height["unit"], height["code"]) == ("3.8", "m", "265")
    assert json.loads(height["osm_tags"]) == {"maxheight": "3.8"}


def test_a_plate_that_is_not_recognized_gets_no_name_and_a_warning(home):
    def unknown_plate(sign):
        sign["complete"] = sign["plates"][0]["recognized"] = False

    answer_with(home, unknown_plate)
    expect(home.locator(".incomplete")).to_be_visible()
    assert saved_rows(home)[0]["plates"] == "?"


def test_hours_are_never_shown_in_openstreetmaps_notation(home):
    answer_with(home, lambda sign: sign["plates"][0].update(hours="Mo-Sa 07:00-17:00; PH off"))
    expect(home.locator(".readings")).to_have_text("Mo-Fr 7-17 h")
    assert "PH off" not in home.locator("body").inner_text()


def test_words_from_a_photo_stay_text(home):
    answer_with(home, lambda sign: sign.update(text=MARKUP, rule=MARKUP, osm_tags={"name": MARKUP}))
    expect(home.locator(".readings li").first).to_have_text(MARKUP)
    expect(home.locator(".rule")).to_have_text(MARKUP)
    expect(home.locator("img[src=x]")).to_have_count(0)
    assert saved_rows(home)[0]["text"] == f"'{MARKUP}"


def test_a_crowded_picture_says_that_signs_may_be_missing(home):
    use_model(home, "gtsrb")
    pick(home, {"sheet.jpg": crowded_sheet()})
    expect_verdict(home, "No entry")
    expect(home.get_by_text("signs may be missing")).to_be_visible()
    assert saved_rows(home)[0]["truncated"] == "true"
