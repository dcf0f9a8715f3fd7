"""How a large inventory fares: python -m benchmarks.review. It needs Chromium."""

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

_SIGNS = 5000
_PER_STREET, _SIGN_EVERY, _STREET_EVERY = 100, 25, 60  # The last two are metres.
_STROKES = 20


def review() -> None:
    model = signsight.load("stvo")
    for count in (_SIGNS // 10, _SIGNS):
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
    """Streets that run east and west, with the noise of one survey."""
    noise = np.random.default_rng(seed).normal(size=(count, 2)) * 1.5
    view, signs = View(source="drive.mp4", jpeg=model.class_picture(0) or b""), []
    for number in range(count):
        street, along = divmod(number, _PER_STREET)
        point = np.array([along * _SIGN_EVERY, street * _STREET_EVERY]) + noise[number]
        latitude, longitude = TOWN.places(point).tolist()
        face = face_of(model.classes[number % 43], Reading(), "DE")
        sign = new_sign(face, plates=[], doubts=[], country="DE", views=3, best_views=[view] * 3)
        place = {"latitude": latitude, "longitude": longitude}
        signs.append(replace(sign, **place, direction=270, uncertainty_m=2.7))
    return signs


def _time_page(page: Page, out: Path) -> None:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    start = time.perf_counter()
    page.goto((out / "review.html").as_uri(), timeout=0)
    busy = _busy_seconds(page, session)
    print(f"Opening: {time.perf_counter() - start:.2f} s, with {busy:.2f} s of the page's CPU")
    for name, focus, key in (("Right, next", "#signs", "y"), ("Panning", "#map", "ArrowRight")):
        page.focus(focus)
        marks = [_busy_seconds(page, session)]
        for _ in range(_STROKES):
            page.keyboard.press(key)
            marks.append(_busy_seconds(page, session))
        print(f"{name}: {1000 * statistics.median(np.diff(marks)):.0f} ms of the page's CPU")


def _busy_seconds(page: Page, session: CDPSession) -> float:
    """The CPU time of the page's main thread so far, once the next frame is drawn."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    metrics = session.send("Performance.getMetrics")["metrics"]
    return float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))


if __name__ == "__main__":
    review()
