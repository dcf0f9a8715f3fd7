"""What the review page of SignSight 0.3 saved or stored still loads whole.

That page wrote the files in release-0.3: it saved the edits of test_editing.py, and then changed
the added sign's class, which only its localStorage holds.
"""

import json
from pathlib import Path

import pytest

from tests.survey.inventory.street import rows
from tests.web.review.test_editing import DECIDED, decided

SAVED = Path(__file__).with_name("release-0.3") / "signs-corrected.geojson"
STORED = DECIDED | {11: ("corrected", "DE:215", None, False, None)}


@pytest.fixture
def returning(open_review, out):
    """A reviewer whose browser holds the released page's decisions."""
    old_id, new_id = (
        json.loads(file.read_bytes())["survey_id"] for file in (SAVED, out / "signs.geojson")
    )
    stored = json.loads(SAVED.with_name("local-storage.json").read_text("utf-8"))
    stored = {key.replace(old_id, new_id): value for key, value in stored.items()}
    open_review(out).page.evaluate("(stored) => void Object.assign(localStorage, stored)", stored)
    return open_review(out)


def test_a_released_file_is_loaded_whole_and_only_once(reviewer, out):
    assert "Loaded 10 decisions" in reviewer.merges(SAVED)
    assert "Loaded 0 decisions" in reviewer.merges(SAVED)
    saved = reviewer.save(out / "saved.geojson")
    assert decided(saved) == DECIDED
    for id_, released in rows(SAVED).items():
        for name in ("coordinates", "plates", "value", "reviewed_at", "surveyed", "uncertainty_m"):
            assert saved[id_].get(name) == released.get(name), (id_, name)


def test_stored_decisions_are_kept_and_an_older_file_does_not_double_them(returning, out):
    assert decided(returning.save(out / "saved.geojson")) == STORED
    assert "Loaded 0 decisions" in returning.merges(SAVED)
    assert decided(returning.save(out / "saved.geojson")) == STORED


def test_an_added_sign_that_is_edited_after_loading_is_not_added_again(reviewer, out):
    reviewer.merges(SAVED)
    reviewer.select(11)
    reviewer.keys("c")
    reviewer.choose("Roundabout")
    reviewer.merges(SAVED)
    assert decided(reviewer.save(out / "saved.geojson")) == STORED


def test_another_reviewers_added_sign_with_the_same_id_stays_beside_it(reviewer, out):
    reviewer.keys("a", "Enter")
    reviewer.choose("Roundabout")
    reviewer.merges(SAVED)
    saved = reviewer.save(out / "saved.geojson")
    assert {saved[id_]["meaning"] for id_ in (11, 12)} == {"yield", "roundabout"}
