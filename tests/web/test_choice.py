"""The model and the country: choosing them, keeping them, and losing them."""

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from signsight.runtime.shipped import shipped_model
from tests.support import border_model, crop, encoded, serving
from tests.web.actions import (
    CROP,
    expect_verdict,
    hold,
    pick,
    press,
    run_curl_line,
    saved_rows,
    until,
    use_country,
    use_model,
)


@pytest.fixture(scope="module")
def border(tmp_path_factory):
    return border_model(tmp_path_factory.mktemp("models") / "border")


def test_a_country_brings_its_model_codes_and_drawings_and_is_remembered(page, border, tmp_path):
    (tmp_path / "stop.png").write_bytes(CROP)
    with serving("--model-dir", shipped_model(), "--model-dir", border) as server:
        page.goto(server.url)
        page.get_by_label("Country").select_option(label="France")
        page.reload()
        pick(page, {"stop.png": CROP})
        expect(page.locator(".reason")).to_contain_text("FR AB4")
        expect(page.locator("#about")).to_contain_text("border")
        expect(page.locator(".headline .class-picture")).to_have_js_property("naturalWidth", 50)
        expect(page.locator("#class-count")).to_have_text("(2)")
        assert run_curl_line(page, tmp_path)["predictions"][0]["code"] == "AB4"
        assert [(row["country"], row["code"]) for row in saved_rows(page)] == [("FR", "AB4")]
        page.get_by_label("Country").select_option(label="From the photo\u2019s GPS")
        expect(page.locator(".reason")).not_to_contain_text("AB4")


@pytest.mark.parametrize(
    ("locale", "time_zone", "country"),
    [("en-US", "Europe/Rome", "IT"), ("de-AT", "UTC", "AT"), ("pl", "UTC", "PL")],
)
def test_the_first_country_is_that_of_the_time_zone_or_else_of_the_language(
    visit, locale, time_zone, country
):
    expect(visit(locale=locale, timezone_id=time_zone).locator("#country")).to_have_value(country)


def test_every_country_is_offered_by_its_name_in_the_language_and_in_its_order(visit):
    options = visit(locale="de").locator("#country option")
    expect(options).to_contain_text(["Laut GPS", "Ägypten", "Japan", "Österreich", "Zypern"])
    assert options.count() > 249


def test_an_example_is_german_until_the_user_picks_a_country(visit):
    page = visit(timezone_id="America/Chicago")
    press(page, "40 km/h")
    expect_verdict(page, "Speed limit (40 km/h)")
    expect(page.locator("#filename")).to_have_text("speed-40.jpg · Germany")
    use_country(page, "France")
    expect(page.locator("#filename")).to_have_text("speed-40.jpg · France")


def test_the_photos_gps_gives_the_country_and_a_photo_without_it_says_so(home):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (45.0, 45.0, 36.0), 3: "E", 4: (4.0, 49.0, 48.0)}
    use_country(home, "From the photo\u2019s GPS")
    pick(home, {"lyon.jpg": encoded(crop(), "JPEG", exif=exif)})
    expect(home.locator(".reason")).to_contain_text("FR AB4")
    expect(home.locator("#filename")).to_have_text("lyon.jpg · France")
    expect(home.locator(".no-country")).to_be_hidden()
    pick(home, {"nowhere.png": CROP})
    expect(home.get_by_text("does not say where it was taken")).to_be_visible()


def test_a_country_that_the_picked_model_lacks_brings_back_the_automatic_one(home):
    use_model(home, "gtsrb")
    use_country(home, "Italy")
    expect(home.locator("#model")).to_have_value("")
    expect(home.locator("#about")).to_contain_text("world")


def test_the_model_is_remembered(home):
    use_model(home, "gtsrb")
    home.reload()
    expect(home.locator("#class-count")).to_have_text("(43)")


def test_cancelling_after_a_switch_brings_the_results_back(home):
    press(home, "40 km/h")
    expect_verdict(home, "Speed limit (40 km/h)")
    held = hold(home, "detect")
    use_model(home, "gtsrb")
    until(home, lambda: held)
    home.get_by_role("button", name="Cancel", exact=True).click()
    expect_verdict(home, "Speed limit (40 km/h)")
    expect(home.locator("#filename")).to_have_text("speed-40.jpg · Germany")


def test_the_page_recovers_when_the_list_of_models_failed_once(page, server):
    page.route("**/models", lambda call: call.fulfill(status=500), times=1)
    page.goto(server.url)
    expect(page.locator("#class-list")).to_contain_text("error 500")
    pick(page, {"stop.png": CROP})
    expect_verdict(page, "Stop")
    expect(page.locator("#class-count")).not_to_be_empty()


def test_the_page_follows_a_server_that_restarts_with_other_models(page, border):
    with serving() as server:
        page.goto(server.url)
        expect(page.locator("#about")).to_contain_text("world")
    with serving("--model-dir", border, port=server.port):
        pick(page, {"stop.png": CROP})
        expect_verdict(page, "Stop")
        expect(page.locator("#about")).to_contain_text("border")


def test_the_page_says_whether_the_server_keeps_pictures(home, page, tmp_path):
    expect(home.get_by_text("The server keeps no picture.")).to_be_visible()
    expect(home.get_by_text("The server keeps crops")).to_be_hidden()
    with serving(capture_dir=tmp_path) as capturing:
        page.goto(capturing.url)
        expect(page.get_by_text("The server keeps crops")).to_be_visible()
        expect(page.get_by_text("The server keeps no picture.")).to_be_hidden()
