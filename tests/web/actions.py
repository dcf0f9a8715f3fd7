"""What a user does on the page."""

import base64
import csv
import json
import subprocess

from playwright.sync_api import expect

from signsight.text.results_table import rows_of
from tests.support import LIMITS, crop, encoded, eventually

CROP = encoded(crop())
UNKNOWN = "Unknown sign"


def pick(page, files, selector="#files"):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.set_input_files(selector, chosen)


def hand_over(page, file, event="new DragEvent('drop', {dataTransfer: files})"):
    page.evaluate(
        f"""text => {{
            const files = new DataTransfer();
            files.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt(0))], "a.png"));
            dispatchEvent({event});
        }}""",
        base64.b64encode(file).decode(),
    )


def press(page, name):
    page.get_by_role("button", name=name).click()


def use_model(page, name):
    if not page.locator("#advanced").evaluate("details => details.open"):
        page.get_by_text("Advanced options").click()
    page.locator("#model").select_option(name)


def use_country(page, name):
    page.locator("#country").select_option(label=name)


def answer_with(page, change):
    """Open the example of a 30 with hours, after `change` has had the first sign of the answer."""

    def changed(call):
        body = call.fetch(post_data=LIMITS.read_bytes()).json()
        change(body["signs"][0])
        body["table"]["rows"] = rows_of(body["signs"], truncated=False)
        call.fulfill(json=body)

    page.route("**/detect?*", changed)
    press(page, "a plate with hours")


def open_street(page):
    """1200 pixels wide: a 50 on the right, and a yield above a turn-right on the left."""
    press(page, "three signs")
    expect_verdict(page, "Speed limit (50 km/h)")


def expect_verdict(page, text):
    expect(page.locator(".verdict")).to_have_text(text)


def on_screen(page, x, y, width=1200):
    """Where a pixel of a photo of this width is shown."""
    shown = page.locator(".photo").bounding_box()
    scale = shown["width"] / width
    return shown["x"] + x * scale, shown["y"] + y * scale


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=4)
    page.mouse.up()


def swipe(page, start, end):
    """With a real finger's events, which the browser may take for scrolling."""
    (left, top), (right, bottom) = on_screen(page, *start), on_screen(page, *end)
    screen = page.context.new_cdp_session(page)
    for step in range(9):
        point = {"x": left + (right - left) * step / 8, "y": top + (bottom - top) * step / 8}
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def hold(page, route):
    """The page's calls to this route, which wait until the test lets each continue."""
    held = []
    page.route(f"**/{route}?*", lambda call: held.append(call))
    return held


def until(page, condition):
    """Playwright hears of events only while it is called."""
    return eventually(lambda: page.wait_for_timeout(20) or condition())


def run_curl_line(page, folder, env=None):
    command = page.locator("code").text_content()
    return json.loads(subprocess.check_output(command, shell=True, cwd=folder, env=env))


def saved_rows(page):
    with page.expect_download() as download:
        press(page, "Save CSV")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
