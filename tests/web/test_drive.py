"""A clip and its GPS track on the page."""

import json
import re
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from examples.camera import Camera
from examples.drive import START, Drive, Leg, Post, write_gpx, write_video
from tests.web.actions import hold, press, until, use_model

DRIVE = Drive([Leg(5, 9)], [Post("50", 22, beside=3)], Camera(640, 360))
SURVEY_MILLISECONDS = 300_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    write_video(DRIVE, folder / "drive.mp4", rate=6)
    write_gpx(DRIVE, folder / "drive.gpx")
    other = replace(DRIVE, legs=[Leg(60, 9)], start=START + timedelta(days=9))
    write_gpx(other, folder / "other.gpx")
    return folder


def test_a_clip_gives_progress_signs_limits_and_a_folder_in_any_language(home, folder):
    use_model(home, "stvo")
    home.set_input_files("#files", [folder / "drive.mp4", folder / "drive.gpx"])
    home.get_by_label("Vehicle").select_option(label="Lorry")
    home.get_by_label("Permitted mass").fill("12")
    with home.expect_request("**/survey?*") as sent:
        press(home, "Read the video")
    assert "vehicle=hgv&weight_t=12" in sent.value.url
    expect(home.locator("#drive-stage")).to_have_text("Looking for signs…")
    home.locator("#drive-running").wait_for(state="hidden", timeout=SURVEY_MILLISECONDS)
    assert home.locator("#drive-progress").evaluate("bar => bar.position") > 0
    expect(home.locator("#drive-limits .name")).to_have_text(["Not known", "50 km/h"])
    expect(home.locator("#drive-limits .hint").first).to_have_text(
        re.compile(r"0:00.0:0[23] · Before the first sign")
    )
    expect(home.locator("#drive-signs .name")).to_have_text(["Speed limit (50 km/h)"])
    with home.expect_download() as download:
        press(home, "Save the folder")
    with zipfile.ZipFile(download.value.path()) as saved:
        assert {"review.html", "limits.geojson"} < set(saved.namelist())
        assert len(json.loads(saved.read("signs.geojson"))["features"]) == 1
    home.get_by_label("Language").select_option("de")
    expect(home.locator("#drive-signs .name")).to_contain_text("Höchstgeschwindigkeit")
    expect(home.locator("#drive-signs img")).not_to_have_js_property("naturalWidth", 0)


def test_a_survey_can_be_cancelled_and_a_cut_reply_or_a_wrong_track_is_explained(home, folder):
    home.get_by_text("along a drive").click()
    home.set_input_files("[name=files]", folder / "drive.mp4")
    home.set_input_files("[name=gps]", folder / "other.gpx")
    held = hold(home, "survey")
    press(home, "Read the video")
    until(home, lambda: held).pop()
    with home.expect_event("requestfailed"):
        press(home, "Cancel")
    expect(home.locator("#drive-problem")).to_be_hidden()
    press(home, "Read the video")
    until(home, lambda: held).pop().fulfill(body='{"progress": {"done": 1, "total": 9}}\n{"surv')
    expect(home.locator("#drive-error")).to_contain_text("connection to the server")
    home.unroute("**/survey?*")
    press(home, "Read the video")
    home.locator("#drive-running").wait_for(state="hidden", timeout=SURVEY_MILLISECONDS)
    expect(home.locator("#drive-error")).to_contain_text("from the same drive")
    expect(home.locator("#drive-detail")).to_contain_text("track")
    expect(home.locator("#drive-result")).to_be_hidden()
