"""Time the comparison and the review page on a large synthetic inventory.

Run it with `python -m benchmarks.review`. It needs Chromium, whose DevTools protocol reports the
CPU time of the page's main thread.
"""

import os
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import CDPSession, Page, sync_playwright

import signsight
from examples.drive import TOWN
from signsight.catalogue.reading import Reading
from signsight.model.model import Model
from signsight.surveying.comparison.changes import compared
from signsight.surveying.inventory.faces import face_of, new_sign
from signsight.surveying.inventory.naming import numbered
from signsight.surveying.inventory.sign import Inventory, Sign, View
from signsight.surveying.output.folder import staging_dir, write_survey

_SIGN_COUNT = 5000  # The size of the inventory that is timed.
_SIGNS_PER_STREET = 100  # The synthetic town has this many signs along each street.
_SIGN_SPACING_METRES = 25  # The distance between neighbouring signs along a street.
_STREET_SPACING_METRES = 60  # The distance between the town's parallel streets.
_POSITION_NOISE_METRES = 1.5  # The standard deviation of a surveyed place along each axis.
_CLASS_COUNT = 43  # The signs cycle through the model's first classes, which are GTSRB's.
_KEYSTROKE_COUNT = 20  # Each key is pressed this often, and the median time is reported.


def review() -> None:
    """Print the time to compare two surveys of a town, and then the review page's times."""
    model = signsight.load("stvo")
    for count in (_SIGN_COUNT // 10, _SIGN_COUNT):
        before, now = numbered(Inventory(_town(model, count, 0))), _town(model, count, 1)
        start = time.process_time()
        compared(now, before, lambda sign: View())
        print(f"Comparing {count} signs: {time.process_time() - start:.2f} s of CPU")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        out, route = Path(folder), np.array([sign.place for sign in now])
        with staging_dir(out) as staging:
            write_survey(before, [route], model, staging, out)
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        with playwright.chromium.launch(executable_path=chromium) as browser:
            _time_page(browser.new_page(), out)


def _town(model: Model, count: int, seed: int) -> list[Sign]:
    """Make `count` signs along parallel streets, with position noise that `seed` chooses."""
    noise = np.random.default_rng(seed).normal(size=(count, 2)) * _POSITION_NOISE_METRES
    view, signs = View(source="drive.mp4", jpeg=model.class_picture(0) or b""), []
    for number in range(count):
        street, along = divmod(number, _SIGNS_PER_STREET)
        point = noise[number] + (along * _SIGN_SPACING_METRES, street * _STREET_SPACING_METRES)
        latitude, longitude = TOWN.places(point).tolist()
        face = face_of(model.classes[number % _CLASS_COUNT], Reading(), "DE")
        sign = new_sign(face, plates=[], doubts=[], country="DE", views=3, best_views=[view] * 3)
        place = {"latitude": latitude, "longitude": longitude}
        signs.append(replace(sign, **place, direction=270, uncertainty_m=2.7))
    return signs


def _time_page(page: Page, out: Path) -> None:
    """Print the CPU time that the page in `out` takes to open, to confirm a sign and to pan."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    start = time.perf_counter()
    page.goto((out / "review.html").as_uri(), timeout=0)
    busy = _busy_seconds(page, session)
    print(f"Opening: {time.perf_counter() - start:.2f} s, with {busy:.2f} s of the page's CPU")
    for name, focus, key in (("Right, next", "#signs", "y"), ("Panning", "#map", "ArrowRight")):
        page.focus(focus)
        marks = [_busy_seconds(page, session)]
        for _ in range(_KEYSTROKE_COUNT):
            page.keyboard.press(key)
            marks.append(_busy_seconds(page, session))
        print(f"{name}: {1000 * statistics.median(np.diff(marks)):.0f} ms of the page's CPU")


def _busy_seconds(page: Page, session: CDPSession) -> float:
    """Wait for the next frame, and return the CPU seconds of the page's main thread so far."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    metrics = session.send("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))


if __name__ == "__main__":
    review()
