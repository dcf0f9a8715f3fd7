import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import encoded, photo

expect.set_options(timeout=30_000)

DESKTOP = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Its camera sees a stop sign."""
    found = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not found:
        pytest.skip("No browser: install Chromium, or name it in the variable CHROMIUM")
    film = tmp_path_factory.mktemp("camera") / "stop.mjpeg"
    film.write_bytes(encoded(photo(), "JPEG"))
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=camera)


@pytest.fixture
def page(browser):
    yield from guarded_page(browser, DESKTOP)


@pytest.fixture
def home(page, server):
    page.goto(server.url)
    return page


@pytest.fixture
def phone(browser, server):
    for page in guarded_page(browser, PHONE):
        page.goto(server.url)
        yield page


def guarded_page(browser, device):
    """Fails its test on a script error, or on a request to anywhere but our server."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page = browser.new_page(**device)
    page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", refuse)
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert not faults
