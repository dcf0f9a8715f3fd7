import os
import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import encoded, photo

expect.set_options(timeout=30_000)

# The user speaks English and is in Germany, whose signs the tests draw.
USER = {"locale": "en-GB", "timezone_id": "Europe/Berlin"}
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
    with guarded_page(browser, DESKTOP) as page:
        yield page


@pytest.fixture
def visit(browser, server):
    """Opens the page in a new browser profile that has these options of Playwright's."""
    with ExitStack() as pages:

        def opened(**device):
            page = pages.enter_context(guarded_page(browser, DESKTOP | device))
            page.goto(server.url)
            return page

        yield opened


@pytest.fixture
def home(visit):
    return visit()


@pytest.fixture
def phone(visit):
    return visit(**PHONE)


@contextmanager
def guarded_page(browser, device):
    """Fails its test on a script error, or on a request to anywhere but our server."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page = browser.new_page(**USER | device)
    page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", refuse)
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert not faults
