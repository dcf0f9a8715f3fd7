"""What the page shows of a sign, and its map."""

import io
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import signsight
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.inventory.naming import with_source_names
from signsight.surveying.inventory.sign import Inventory
from signsight.surveying.output.folder import staging_dir, write_survey
from tests.programs import output_of
from tests.support import encoded, photo
from tests.survey.inventory.street import face, found, rows, survey, view
from tests.web.review.reviewer import PHONE

MARKUP = "<!--<script><img src=x onerror=alert(1)>"


def test_doubtful_signs_come_first(reviewer):
    reviewer.lists(4, 5, 10, 1, 2, 3, 6, 7, 8, 9)
    reviewer.page.get_by_label("Find a sign").fill("Vorfahrt gewähren")
    reviewer.lists(1, 3)


def test_a_sign_shows_enough_to_judge_it(open_review, stvo, tmp_path):
    plates = [face("plate_at_certain_hours", hours="07:00-17:00"), "plate_lorries"]
    survey([found("speed_limit_30", 60, plates=plates)], stvo, tmp_path)
    reviewer = open_review(tmp_path)
    for fact in ("going north (0°)", "from 9 m", "Lorries", "maxspeed:hgv:conditional=30 @ (07:00"):
        expect(reviewer.detail).to_contain_text(fact)
    expect(reviewer.detail.get_by_label("Latitude, longitude")).to_have_value(
        "51.0505393, 10.2500499"
    )
    expect(reviewer.detail.get_by_role("img")).to_have_count(3)
    reviewer.page.wait_for_function("() => [...document.images].every((each) => each.naturalWidth)")


def test_a_files_name_and_a_signs_words_stay_text(open_review, stvo, tmp_path):
    survey([found(face("street_name", text=MARKUP), 60, file=f"{MARKUP}.jpg")], stvo, tmp_path)
    reviewer = open_review(tmp_path)
    expect(reviewer.detail.get_by_role("heading")).to_have_text(f"Street name: {MARKUP}")
    expect(reviewer.detail).to_contain_text(f"{MARKUP}.jpg")
    expect(reviewer.page.locator("img[src=x]")).to_have_count(0)


def test_a_view_opens_the_users_video_at_its_moment(open_review, stvo, tmp_path):
    video = tmp_path / "Straße #1.mp4"
    output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=s=64x64:r=5:d=6", video)
    survey([found("stop", 50, file=video)], stvo, tmp_path / "out")
    page = open_review(tmp_path / "out").page
    is_there = "() => document.querySelector('video').currentTime === 4.2"
    page.get_by_role("link", name="Video at 0:04.2").click()
    page.wait_for_function(is_there)
    moved = video.rename(tmp_path / "moved.mp4")
    page.reload()
    page.keyboard.press("v")
    expect(page.get_by_text("not where the survey read it")).to_be_visible()
    page.get_by_label("The photo or video").set_input_files(moved)
    page.wait_for_function(is_there)


def test_a_link_never_tells_the_name_of_the_home_folder(stvo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "erika-mustermann"))
    survey([found("stop", 50, file=tmp_path / "erika-mustermann/a.mp4")], stvo, tmp_path / "out")
    assert "mustermann" not in (tmp_path / "out/review.html").read_text("utf-8")


def test_a_picture_on_the_map_selects_its_sign_and_handles_move_and_turn_it(reviewer, out):
    page = reviewer.page
    page.get_by_title("No. 3: Yield").click()
    expect(reviewer.detail).to_contain_text("No. 3")
    for title, right in (("Drag to move the sign", 60), ("Drag to where its face points", 64)):
        page.get_by_title(title).hover()
        page.mouse.down()
        box = page.get_by_title("Drag to move the sign").bounding_box()
        page.mouse.move(box["x"] + 13 + right, box["y"] + 13, steps=4)
        page.mouse.up()
    sign = reviewer.save(out / "saved.geojson")[3]
    assert sign["coordinates"][0] > rows(out / "signs.geojson")[3]["coordinates"][0] + 1e-4
    assert sign["direction"] == pytest.approx(90, abs=3)


def test_on_a_phone_nothing_covers_the_selected_sign_and_a_pinch_zooms(open_review, out):
    reviewer = open_review(out, PHONE)
    page = reviewer.page
    for number in (1, 7, 9):
        reviewer.select(number)
        page.get_by_title(f"No. {number}:").tap(trial=True, timeout=5000)
        page.get_by_title("Drag to move the sign").tap(trial=True, timeout=5000)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    scale = page.locator(".leaflet-control-scale-line")
    expect(scale).to_have_text("10 m")
    fingers, y = page.context.new_cdp_session(page), page.locator("#map").bounding_box()["y"] + 150
    for kind, spread in (("touchStart", 20), ("touchMove", 50), ("touchMove", 80), ("touchEnd", 0)):
        points = [{"x": 100 + side * spread, "y": y} for side in (-1, 1) if spread]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(scale).to_have_text("3 m")


@pytest.fixture
def tiles():
    """A tile server on this computer, with the paths that it was asked for."""
    asked, tile = [], encoded(photo(), "PNG")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(404 if "lost" in self.path else 200)
            self.end_headers()
            self.wfile.write(b"" if "lost" in self.path else tile)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.mark.parametrize("path", ["{z}/{x}/{y}.png", "wms?LAYERS=dop20&REQUEST=GetMap"])
def test_no_request_leaves_before_a_click_that_says_who_sees_it(open_review, out, tiles, path):
    (host, asked), requests = tiles, []
    page = open_review(
        out, before=lambda page: page.on("request", lambda r: requests.append(r))
    ).page
    page.get_by_role("button", name="Background").click()
    page.get_by_label("OpenStreetMap").check()
    expect(page.get_by_role("button", name="Load from tile.openstreetmap.org")).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("Foundation will see your IP address")
    page.get_by_label("Your own").check()
    page.get_by_label("Address", exact=True).fill(f"http://{host}/{path}")
    assert all(request.url.startswith(out.as_uri()) for request in requests)
    assert not asked
    page.get_by_role("button", name=f"Load from {host}").click()
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    assert asked
    page.reload()
    expect(page.locator(".leaflet-tile")).to_have_count(0)


def test_a_background_that_does_not_come_is_reported(reviewer, tiles):
    reviewer.click("Background")
    reviewer.page.get_by_label("Your own").check()
    address = f"http://{tiles[0]}/lost/{{z}}/{{x}}/{{y}}"
    reviewer.page.get_by_label("Address", exact=True).fill(address)
    reviewer.click("Load from")
    reviewer.sees("did not send the map", "alert")


def test_thousands_of_signs_put_few_elements_into_the_page(open_review, stvo, tmp_path):
    signs = [found("stop", 20 * north, best_views=()) for north in range(2000)]
    survey(signs, stvo, tmp_path)
    reviewer = open_review(tmp_path)
    reviewer.page.get_by_role("listbox").evaluate("(list) => list.scrollTo(0, list.scrollHeight)")
    reviewer.page.get_by_role("option", name="No. 2000").click()
    reviewer.keys("y")
    reviewer.sees("1 of 2,000 reviewed")
    assert reviewer.page.locator("*").count() < 1000


def test_an_address_with_a_placeholder_for_a_key_is_explained(reviewer, tiles):
    reviewer.click("Background")
    expect(reviewer.page.get_by_role("radio")).to_have_count(3)
    reviewer.page.get_by_label("Your own").check()
    for path in ("{z}/{x}/{y}.png?key={apikey}", "wms?LAYERS=dop20&key={apikey}"):
        reviewer.page.get_by_label("Address", exact=True).fill(f"http://{tiles[0]}/{path}")
        expect(reviewer.page.get_by_role("dialog")).to_contain_text("Replace {apikey}")
        expect(reviewer.page.locator("#basemap-load")).to_be_disabled()


def test_a_time_is_shown_with_the_zone_that_its_file_gives(open_review, stvo, tmp_path):
    zones = {"+02:00": "+02:00", "-03:30": "-03:30", "Z": "UTC", "": "by the camera's clock"}
    views = [replace(view(0), time=f"2026-05-09T12:15:07.200{zone}") for zone in zones]
    survey(
        [found("stop", 50 * n, best_views=[each]) for n, each in enumerate(views)], stvo, tmp_path
    )
    reviewer = open_review(tmp_path)
    for shown in zones.values():
        expect(reviewer.detail).to_contain_text(f"2026-05-09 12:15:07 {shown} ·")
        reviewer.keys("j")


def test_a_wrongly_chosen_video_is_pointed_out_and_can_be_replaced(open_review, stvo, tmp_path):
    for name, seconds in (("short.mp4", 1), ("drive.mp4", 6)):
        film = f"color=s=64x64:r=5:d={seconds}"
        output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", film, tmp_path / name)
    survey([found("stop", 50, file=tmp_path / "gone/drive.mp4")], stvo, tmp_path / "out")
    reviewer = open_review(tmp_path / "out")
    reviewer.keys("v")
    chooser = reviewer.page.get_by_label("The photo or video")
    chooser.set_input_files(tmp_path / "short.mp4")
    reviewer.sees("This video ends before 0:04.2", "alert")
    expect(chooser).to_be_visible()
    chooser.set_input_files(tmp_path / "drive.mp4")
    reviewer.page.wait_for_function("() => document.querySelector('video').currentTime === 4.2")
    expect(reviewer.page.get_by_role("alert")).to_have_count(0)


def write_with_photo(model, folder, box, turned=False):
    """Survey one sign and one left-out detection, each a red square in a gray panorama."""
    panorama, (x, y) = Image.new("RGB", (4000, 2000), "gray"), box[:2]
    for left in (x, x - 4000):
        panorama.paste("red", (left, y, left + 8, y + 8))
    panorama.rotate(180 * turned).save(file := folder / "panorama.png")
    seen = view(40, file, encoded(photo(), "JPEG"))
    seen = replace(seen, video_seconds=None, box=(x / 4000, y / 2000, 8 / 4000, 8 / 2000))
    signs = with_source_names([found("stop", 50, best_views=[seen], id=1)])
    left_out = [found("yield", 80, best_views=[seen], confidence=0.08)]
    with staging_dir(out := folder / "out") as staging:
        extras = {"unrecognized": left_out, "upside_down": [file] * turned}
        write_survey(Inventory(signs, 1), [], model, staging, out, **extras)
    return out


@pytest.mark.parametrize(
    ("corner", "turned"), [((3100, 900), False), ((3100, 900), True), ((3996, 900), False)]
)
def test_a_photo_opens_with_the_sign_marked_and_enlarged(
    open_review, stvo, tmp_path, corner, turned
):
    reviewer = open_review(write_with_photo(stvo, tmp_path, corner, turned))
    reviewer.page.get_by_role("link", name="Open photo").click()
    mark = reviewer.page.get_by_title("The sign", exact=True)
    shown = np.asarray(Image.open(io.BytesIO(mark.screenshot())).convert("RGB")).astype(int)
    assert min(shown.shape[:2]) > 100
    is_red = shown[..., 0] - shown[..., 1] > 128
    assert 0.4 < is_red.mean() < 0.65  # The mark is 1.4 times as wide as the sign.
    reviewer.click("Whole photo")
    assert mark.bounding_box()["width"] < 10


def test_a_detection_that_was_not_recognized_can_be_added_once(open_review, stvo, tmp_path):
    out = write_with_photo(stvo, tmp_path, (100, 100))
    one, other = open_review(out), open_review(out, afresh=True)
    for reviewer in (one, other):
        reviewer.click("1 not recognized")
        expect(reviewer.page.get_by_role("dialog")).to_contain_text("Perhaps Yield · 8%")
        reviewer.click("Add…")
        reviewer.keys("Enter")
        expect(reviewer.detail.get_by_role("img", name="View 1 of sign 2")).to_be_visible()
    one.save(file := tmp_path / "saved.geojson")
    other.merges(file)
    other.sees("1 of 2 reviewed")
    sign = read_previous(file, out, pytest.fail).signs[1]
    assert (sign.name, sign.review, sign.source) == ("Yield", "corrected", "panorama.png")
    assert (sign.place, sign.direction) == (found("yield", 80).place, 180)


def test_a_survey_hands_its_left_out_detections_and_its_boxes_to_the_page(
    open_review, test_data, tmp_path
):
    photos = sorted((test_data / "drive/photos").iterdir())[:30]
    signs = signsight.survey(photos, out=tmp_path, report=print)
    assert all(0 < each.box[2] < 0.5 for sign in signs for each in sign.best_views)
    reviewer = open_review(tmp_path)
    reviewer.click("not recognized")
    reviewer.page.get_by_role("dialog").get_by_role("link").first.click()
    expect(reviewer.page.locator("#source-name")).to_contain_text(".jpg")
