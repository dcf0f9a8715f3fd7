"""What a reviewer does in review.html, and the street that they review."""

import json
from datetime import UTC, datetime

import numpy as np
from playwright.sync_api import expect

from signsight.surveying.inventory.stretch import Stretch
from signsight.surveying.output.review import review_page
from tests.survey.inventory.street import DRIVEN, face, found, place, rows

DESKTOP = {"viewport": {"width": 1300, "height": 850}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}

STREET = [
    found("stop", 30),
    found("speed_limit_50", 60),
    found("yield", 90),
    found("height_limit", 120),
    found("speed_limit_30", 150, plates=[face(None)]),
    found("priority_road", 180),
    found("priority_road", 186),
    found("roadworks", 220),
    found("speed_limit_30", 220),
    found("no_entry", 260, doubts=["single view"]),
]


def stretches(*starts, unit="km/h"):
    """The features of limits.geojson. Each starts with (limit, metres north, *conditions)."""
    ends = [north for _, north, *_ in starts[1:]] + [DRIVEN]
    features, moment = [], datetime(2026, 6, 14, tzinfo=UTC)
    for (limit, north, *conditions), end in zip(starts, ends, strict=True):
        feature = Stretch(
            start=moment,
            end=moment,
            maxspeed=limit,
            unit=limit and unit,
            sign_id=limit and 2,
            conditions=tuple(conditions),
            basis="sign" if limit else "turn",
            route=tuple(tuple(place(each, 0).values()) for each in (north, end)),
        ).__geo_interface__
        feature["properties"] |= {"vehicle": "hgv", "weight_t": 7.5}
        features.append(feature)
    return features


def rewrite_page(out, signs, model, **options):
    """Write the page of the survey in `out` again, with these options."""
    header = json.loads((out / "signs.geojson").read_bytes())
    del header["features"]
    route = np.array([list(place(north, 0).values()) for north in (0, DRIVEN)])
    page = review_page(header, "run", signs, [route], model, out, [], [], **options)
    (out / "review.html").write_text(page, "utf-8")


class Reviewer:
    def __init__(self, page):
        self.page = page
        self.detail = page.get_by_role("region", name="The selected sign")

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def speak(self, lang):
        self.page.locator("#language").focus()
        self.page.locator("#language").select_option(lang)

    def select(self, number):
        if (back := self.page.get_by_role("button", name="List", exact=True)).is_visible():
            back.click()
        self.page.get_by_label("Find a sign").fill(str(number))
        self.page.get_by_role("option", name=f"No. {number} ").click()
        expect(self.detail).to_contain_text(f"No. {number}")

    def choose(self, words):
        self.page.get_by_role("dialog").get_by_role("searchbox").fill(words)
        self.page.get_by_role("dialog").locator(".option").first.click()

    def enter(self, label, text):
        field = self.detail.get_by_label(label).filter(visible=True)
        field.fill(text)
        field.press("Enter")

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def save(self, file, kind="GeoJSON"):
        with self.page.expect_download() as download:
            self.click(f"Save {kind}")
        download.value.save_as(file)
        return rows(file) if kind == "GeoJSON" else file

    def load(self, file):
        self.page.locator("#load-file").set_input_files(file)

    def merges(self, file):
        """Load a file, wait until the page has answered, and return its message."""
        self.page.evaluate("document.getElementById('message-text').textContent = ''")
        self.load(file)
        self.sees(file.name, "alert")
        return self.page.get_by_role("alert").inner_text()

    def call(self, module, script, argument=None):
        """Run a function of one of the page's modules and an argument, and return its result."""
        return self.page.evaluate(
            f"async (argument) => ({script})(await import('{module}'), argument)", argument
        )

    def sees(self, text, role="status"):
        expect(self.page.get_by_role(role)).to_contain_text(text)

    def lists(self, *numbers):
        facts = self.page.get_by_role("listbox").locator("small")
        expect(facts).to_contain_text([f"No. {number} " for number in numbers])
        expect(facts).to_have_count(len(numbers))
