"""A survey's review.html, opened from its folder."""

import json

import pytest
from playwright.sync_api import expect

import signsight
from examples.drive import Drive, Leg, Post, geotag, write_photos
from tests.support import photo

NAME = "<!--<script><img src=x onerror=alert(1)>.jpg"


@pytest.fixture(scope="module")
def out(model, tmp_path_factory):
    """Two well placed signs, then one from a lone photo."""
    drive = Drive([Leg(2, 8)], [Post("stop", 22), Post("50", 22, beside=-4)])
    folder = tmp_path_factory.mktemp("review")
    write_photos(drive, folder / "a")
    (folder / "b").mkdir()
    photo("yield").save(folder / "b" / NAME, exif=geotag(drive, 0))
    signsight.survey(folder, model=model, out=folder / "out")
    return folder / "out"


@pytest.fixture
def review(browser, out):
    """Fails its test on a script error, or on a request for anything outside the folder."""
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "review.html").as_uri())
    yield page
    page.close()
    assert not faults
    assert all(url.startswith((out.as_uri(), "blob:")) for url in requests)


def row(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_role("heading", name=name))


def test_doubtful_signs_come_first_and_a_files_name_stays_text(review):
    first = review.get_by_role("listitem").first
    expect(first).to_contain_text("Check: single view")
    expect(first).to_contain_text(NAME)
    review.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")


def test_the_plan_shows_each_picture_in_its_place_and_leads_to_its_row(review):
    expect(review.locator("#plan image:visible")).to_have_count(3)
    stop, limit = (
        review.locator(f"image[href='{row(review, name).locator('img').get_attribute('src')}']")
        for name in ("Stop", "50")
    )
    assert limit.bounding_box()["x"] < stop.bounding_box()["x"]  # Left of a road to the north-east.
    stop.click()
    expect(row(review, "Stop")).to_be_focused()


def test_corrections_outlive_a_reload_and_are_saved(review, out):
    row(review, "Yield").get_by_role("button", name="Reject").click()
    row(review, "50").get_by_role("combobox").select_option("1")
    review.reload()
    expect(review.get_by_role("status")).to_contain_text("2 signs, 0 doubtful, 1 changed, 1 rej")
    with review.expect_download() as download:
        review.get_by_role("button", name="Save").click()
    saved, surveyed = (
        {each["properties"]["traffic_sign"]: each for each in json.loads(text)["features"]}
        for text in (download.value.path().read_bytes(), (out / "signs.geojson").read_bytes())
    )
    assert saved.keys() == {"DE:206", "DE:274-30"}
    assert saved["DE:206"] == surveyed["DE:206"]
    assert saved["DE:274-30"]["geometry"] == surveyed["DE:274-50"]["geometry"]
    assert saved["DE:274-30"]["properties"]["stvo_code"] == "274-30"
