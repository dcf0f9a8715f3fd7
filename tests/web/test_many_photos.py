import socket

import httpx
from PIL import Image
from playwright.sync_api import expect

from examples.draw import street
from tests.cli.support import predict, rows
from tests.support import ROOT, encoded, photo, serving
from tests.web.actions import (
    CROP,
    expect_verdict,
    hold,
    pick,
    press,
    saved_rows,
    until,
    use_model,
)


def crops(count):
    return {f"{number}.png": CROP for number in range(count)}


def expect_count(page, text):
    expect(page.locator("#count")).to_have_text(text)


def test_the_overview_and_the_csv_hold_every_photo(home):
    use_model(home, "gtsrb")
    files = {
        '=1+1,"ü".png': encoded(street((800, 600), [("50", 500, 90, 200), ("yield", 90, 200, 90)])),
        "unknown.png": encoded(photo("40")),
        "blank.png": encoded(Image.new("RGB", (640, 480))),
        "text.jpg": b"text",
    }
    pick(home, files)
    expect_count(home, "4 photos · 3 signs · not read: 1")
    expect(home.locator(".tile .name")).to_contain_text(
        ["Speed limit (50 km/h)", "Unknown sign", "No sign found", "not a picture"]
    )
    press(home, "blank.png")
    expect_verdict(home, "No sign found")
    saved = saved_rows(home)
    assert [(row["filename"], row["recognized"], row["name"]) for row in saved] == [
        ('\'=1+1,"ü".png', "true", "Speed limit (50 km/h)"),
        ('\'=1+1,"ü".png', "true", "Yield"),
        ("unknown.png", "false", ""),
        ("blank.png", "", ""),
        ("text.jpg", "", ""),
    ]
    assert saved[1]["name_de"] == "Vorfahrt gewähren"
    assert "not a picture" in saved[-1]["error"]


def test_the_csv_gives_a_sign_its_plates(home):
    use_model(home, "stvo")
    pick(home, {"town.jpg": (ROOT / "examples/town.jpg").read_bytes()})
    plates = {row["stvo_code"]: row["plates"] for row in saved_rows(home) if row["plates"]}
    assert plates == {"250": "Except for access"}


def test_the_csv_is_that_of_the_command_line_with_the_model(home):
    pick(home, {"town.jpg": (ROOT / "examples/town.jpg").read_bytes()})
    options = "--detect", "--country", "DE", "--lang", "en", "--format", "csv"
    printed = rows(predict("town.jpg", *options, cwd=ROOT / "examples"))
    saved = saved_rows(home)
    assert list(saved[0]) == [*printed[0], "model", "own_box"]
    assert len(saved) == len(printed) > 1
    for ours, theirs in zip(saved, printed, strict=True):
        expected = theirs | {"model": "world", "own_box": ""}
        assert list(map(parsed, ours.values())) == list(map(parsed, expected.values()))


def parsed(cell):
    """JavaScript writes 1 where Python writes 1.0."""
    try:
        return float(cell)
    except ValueError:
        return cell


def test_a_batch_shows_progress_and_can_be_cancelled_resumed_and_cleared(home):
    held = hold(home, "detect")
    pick(home, crops(60))
    until(home, lambda: held).pop().continue_()
    expect_count(home, "60 photos · 1 sign · still to read: 59")
    expect(home.get_by_role("progressbar")).to_have_js_property("position", 1 / 60)
    assert len(until(home, lambda: held)) == 1
    assert home.locator("#tiles").bounding_box()["height"] < 250
    home.get_by_role("button", name="Cancel", exact=True).click()
    expect_count(home, "60 photos · 1 sign · not read: 59")
    held.clear()
    press(home, "Try the rest again")
    until(home, lambda: held).pop().continue_()
    expect_count(home, "60 photos · 2 signs · still to read: 58")
    until(home, lambda: held)
    with home.expect_event("requestfailed"):
        press(home, "Clear")
    expect(home.locator("#results")).to_be_hidden()


def test_a_batch_resumes_after_the_server_restarts(page):
    with serving() as server:
        page.goto(server.url)
        held = hold(page, "detect")
        pick(page, crops(6))
        until(page, lambda: held).pop().continue_()
        expect_count(page, "6 photos · 1 sign · still to read: 5")
    until(page, lambda: held).pop().continue_()
    page.unroute("**/detect?*")
    expect(page.locator("#notices")).to_contain_text("cannot be reached")
    with serving(port=server.port):
        expect_count(page, "6 photos · 6 signs")
        expect(page.locator("#notices")).to_be_empty()


def test_a_batch_waits_while_the_server_is_busy(page):
    scene = encoded(photo(size=(2000, 1500)), "JPEG").ljust(100_000, b"\0")
    with serving(max_queue=1) as server:
        page.goto(server.url)
        expect(page.locator("#class-count")).not_to_be_empty()
        with occupying(server, scene):
            pick(page, {"a.jpg": scene, "b.jpg": scene})
            expect(page.locator("#notices")).to_contain_text("busy")
        expect_count(page, "2 photos · 2 signs")


def occupying(server, scene):
    """A connection whose long batch holds a place in the queue until it is closed."""
    request = httpx.Request("POST", server.url, files=[("files", scene)] * 200)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(f"POST /predict/batch?detect=true HTTP/1.1\r\n{headers}\r\n".encode())
    connection.sendall(request.read())
    return connection


def test_a_photo_that_never_gets_through_holds_up_no_other_and_can_be_tried_again(home):
    home.route("**/detect?*", lambda call: call.fulfill(status=502, body="Bad Gateway"), times=3)
    pick(home, crops(2))
    expect_count(home, "2 photos · 1 sign · not read: 1")
    expect(home.locator("#view .error")).to_contain_text("502")
    home.get_by_role("button", name="Try again", exact=True).click()
    expect_verdict(home, "Stop")


def test_a_file_that_is_gone_is_not_blamed_on_the_server(home, tmp_path):
    files = [tmp_path / name for name in ("here.png", "gone.png")]
    for file in files:
        file.write_bytes(CROP)
    held = hold(home, "detect")
    home.set_input_files("#files", files)
    files[1].unlink()
    until(home, lambda: held).pop().continue_()
    expect(home.locator(".tile").last).to_contain_text("a file that has moved")
