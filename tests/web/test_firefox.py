"""A few broad walks through the page in Firefox, which Playwright cannot drive unpatched."""

import csv
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.support import ROOT, eventually

OFFLINE = {
    "network.dns.disabled": True,  # The server has an IP address, so no name need ever resolve.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.safebrowsing.downloads.remote.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "toolkit.telemetry.enabled": False,
}
FAKE_CAMERA = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
WATCH_FOR_ERRORS = """
    window.faults = [];
    addEventListener("error", event => faults.push(event.message));
    addEventListener("unhandledrejection", event => faults.push(`${event.reason}`));
"""


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads):
    """It prefers French, as spoken in France."""
    program, driver = shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("Firefox and geckodriver are not installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in (OFFLINE | FAKE_CAMERA | saving).items():
        options.set_preference(name, value)
    options.set_preference("intl.accept_languages", "fr-FR")
    # Given the driver's path, Selenium does not run its manager, which downloads and reports usage.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1200, 1000)
        yield browser


@pytest.fixture
def tab(firefox, server):
    """Fails its test on a script error."""
    firefox.get(server.url)
    firefox.execute_script(WATCH_FOR_ERRORS)
    expect_text(firefox, "#class-count", "(")
    yield firefox
    assert firefox.execute_script("localStorage.clear(); return faults") == []


def find(tab, selector):
    return tab.find_element(By.CSS_SELECTOR, selector)


def wait_until(tab, condition, message):
    unsettled = NoSuchElementException, StaleElementReferenceException
    WebDriverWait(tab, 30, 0.1, unsettled).until(lambda _: condition(), message)


def expect_text(tab, selector, text):
    wait_until(tab, lambda: text in find(tab, selector).text, f"{selector} lacks {text!r}")


def drag(tab, start, end):
    """Between two pixels of a photo that is 1200 pixels wide."""
    photo = find(tab, ".photo")
    scale, size = photo.size["width"] / 1200, photo.size
    actions = webdriver.ActionChains(tab)
    for (x, y), press in ((start, actions.click_and_hold), (end, actions.release)):
        offset = x * scale - size["width"] / 2, y * scale - size["height"] / 2
        actions.move_to_element_with_offset(photo, *offset)
        press()
    actions.perform()


def test_a_photo_is_read_marked_translated_explained_and_saved(tab, downloads):
    expect_text(tab, "#drop .primary", "Choisir des photos")
    Select(find(tab, "#country")).select_by_visible_text("Allemagne")
    find(tab, "#files").send_keys(str(ROOT / "examples/street.jpg"))
    expect_text(tab, "#count", "1 photo · 3 panneaux")
    expect_text(tab, ".lead .description", "50")
    drawing = find(tab, ".headline .class-picture")
    wait_until(tab, lambda: drawing.get_property("naturalWidth"), "no drawing")
    drag(tab, (172, 388), (278, 494))
    expect_text(tab, ".reason", "StVO 209")
    Select(find(tab, "#language")).select_by_visible_text("English")
    expect_text(tab, ".findings:not(.outdated *) .verdict", "Turn right ahead")
    find(tab, ".explanation button").click()
    expect_text(tab, ".finding", "Turn right ahead")
    find(tab, "#save").click()
    file = downloads / "signs.csv"
    lines = eventually(lambda: file.exists() and file.read_text("utf-8-sig").splitlines())
    assert [row["name"] for row in csv.DictReader(lines) if row["own_box"]] == ["Turn right ahead"]


def test_the_class_search_a_bad_file_and_the_camera_speak_french(tab):
    Select(find(tab, "#country")).select_by_visible_text("France")
    find(tab, "#classes summary").click()
    find(tab, "#search").send_keys("CEDEZ le passage")
    expect_text(tab, "#class-list li", "FR AB3a")
    find(tab, "#files").send_keys(str(ROOT / "README.md"))
    expect_text(tab, "#view .error", "pas une image")
    find(tab, "#start").click()
    expect_text(tab, "#live-status", "en vue")
    find(tab, "#keep").click()
    expect_text(tab, "#filename", "camera.jpg · France")
