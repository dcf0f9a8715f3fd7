import base64
import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from signsight.box import Box
from tests.support import STOP, crop, encoded, model_copy, photo, serving, top

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def home(page, server):
    page.goto(server.url)
    return page


def pick(page, files, selector="#files"):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.set_input_files(selector, chosen)


def test_several_uploads_each_show_their_answer_or_their_error(home):
    pick(home, {"a.jpg": encoded(photo(), "JPEG"), "b.jpg": b"text", "c.png": encoded(photo("40"))})
    expect(home.locator(".verdict")).to_have_text(["Stop", "Not one of the known signs"])
    expect(home.locator(".status.error")).to_contain_text("not a picture that we read")
    first = home.locator(".result").first
    expect(first.locator(".bars li")).to_have_count(5)
    expect(first.locator(".seen")).to_have_js_property("naturalWidth", 32)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])  # Chromium cannot draw a TIFF.
def test_a_rotated_phone_photo_has_its_box_on_the_sign(home, kind):
    pick(home, {"phone": encoded(photo("turn-right", (1500, 2000), (900, 300), 400), kind, 6)})
    expect(home.locator(".verdict")).to_have_text("Turn right ahead")
    expect(home.locator(".photo img")).to_have_js_property("naturalHeight", 1400)
    shown, box = (Box(**home.locator(name).bounding_box()) for name in (".photo img", ".box"))
    scale = shown.width / 1500
    assert shown.height == pytest.approx(2000 * scale, abs=1)
    assert (
        box.iou(Box(shown.x + 900 * scale, shown.y + 300 * scale, 400 * scale, 400 * scale)) > 0.8
    )


def test_a_box_can_be_chosen_by_keyboard_and_one_can_be_dragged(home):
    home.get_by_alt_text("three signs").click()
    expect(home.locator(".verdict")).to_have_text("Speed limit (50 km/h)")
    home.get_by_role("button", name="Yield").press("Enter")
    expect(home.locator(".verdict")).to_have_text("Yield")
    shown = home.locator(".photo").bounding_box()
    scale = shown["width"] / 1200
    home.mouse.move(shown["x"] + 172 * scale, shown["y"] + 386 * scale)
    home.mouse.down()
    home.mouse.move(shown["x"] + 278 * scale, shown["y"] + 490 * scale, steps=4)
    home.mouse.up()
    expect(home.locator(".verdict")).to_have_text("Turn right ahead")
    expect(home.locator("code")).to_contain_text(re.compile(r"predict\?box=17\d,38\d,"))


def test_the_explanation_comes_on_request(home):
    home.get_by_alt_text("stop sign").click()
    home.get_by_role("button", name="Explain").click()
    expect(home.get_by_alt_text("Heat map")).to_have_js_property("naturalWidth", 32)
    expect(home.locator(".layers img")).to_have_count(5)


@pytest.mark.parametrize(
    "event",
    [
        "new DragEvent('drop', {dataTransfer: files})",
        "new ClipboardEvent('paste', {clipboardData: files})",
    ],
)
def test_a_picture_can_be_dropped_or_pasted(home, event):
    home.evaluate(
        f"""text => {{
            const files = new DataTransfer();
            files.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt(0))], "a.png"));
            dispatchEvent({event});
        }}""",
        base64.b64encode(encoded(crop())).decode(),
    )
    expect(home.locator(".verdict")).to_have_text("Stop")


def test_the_curl_command_works_for_an_awkward_name(home, tmp_path):
    name = """it's; a, "$(echo b)".png"""
    (tmp_path / name).write_bytes(encoded(crop()))
    pick(home, {name: encoded(crop())})
    command = home.locator("code").inner_text()
    assert top(json.loads(subprocess.check_output(command, shell=True, cwd=tmp_path))) == STOP


def test_the_class_list_is_searchable(home):
    home.get_by_text("Known signs").click()
    expect(home.locator("#class-list li:visible")).to_have_count(43)
    home.get_by_role("searchbox").fill("FUSSGANGER")
    expect(home.locator("#class-list li:visible")).to_contain_text(["Pedestrians"])
    expect(home.locator("#class-list li:visible")).to_have_count(1)


def test_nothing_overflows_a_phone(home):
    home.set_viewport_size({"width": 340, "height": 700})
    pick(home, {"x" * 120: encoded(photo())}, "#camera")
    expect(home.locator(".verdict")).to_have_text("Stop")
    assert home.evaluate("document.documentElement.scrollWidth") <= 340


def test_with_a_key_and_an_own_model_names_stay_text(page, tmp_path):
    classes = [{"class_id": index, "name": f"{MARKUP}{index}"} for index in range(43)]
    with serving(api_key="sesame", model_dir=model_copy(tmp_path / "m", classes=classes)) as server:
        page.goto(server.url)
        pick(page, {MARKUP: encoded(crop())})
        for key, message in (("wrong", "wrong or missing"), ("sesame", "")):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.locator("#key-message")).to_contain_text(message)
        expect(page.locator(".verdict")).to_have_text(f"{MARKUP}{STOP}")
        expect(page.locator(".filename")).to_have_text(MARKUP)
        expect(page.locator("#class-list li")).to_have_count(43)
        expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_docs_work_offline_and_send_the_key(page):
    with serving(api_key="sesame") as server:
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill("sesame")
        page.locator(".auth-btn-wrapper .authorize").click()
        page.locator(".auth-btn-wrapper .btn-done").click()
        page.locator("#operations-pictures-predict .opblock-summary-control").click()
        page.get_by_role("button", name="Try it out").click()
        pick(page, {"stop.png": encoded(photo())}, "input[type=file]")
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"name": "Stop"')
