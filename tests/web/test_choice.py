"""The model and the country: choosing them, keeping them, and losing them."""

import pytest
from playwright.sync_api import expect

from signsight.runtime.shipped import shipped_model
from tests.support import border_model, serving
from tests.web.actions import (
    CROP,
    expect_verdict,
    hold,
    pick,
    press,
    run_curl_line,
    saved_rows,
    until,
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
        expect(page.locator("#model")).to_have_value("border")
        expect(page.locator(".headline .class-picture")).to_have_js_property("naturalWidth", 50)
        expect(page.locator("#class-count")).to_have_text("(2)")
        assert run_curl_line(page, tmp_path)["predictions"][0]["code"] == "AB4"
        assert [(row["country"], row["code"]) for row in saved_rows(page)] == [("FR", "AB4")]
        page.get_by_label("Country").select_option(label="Any country")
        expect(page.locator(".reason")).to_contain_text("Class 14")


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
    expect(home.locator("#filename")).to_contain_text("model stvo")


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
        expect(page.locator("#about")).to_contain_text("stvo")
    with serving("--model-dir", border, port=server.port):
        pick(page, {"stop.png": CROP})
        expect_verdict(page, "Stop")
        expect(page.locator("#about")).to_contain_text("border")
