"""What becomes of a reviewer's decisions in later surveys."""

import json

import pytest

from signsight.surveying.inventory.faces import UNSURE_CLASS
from tests.survey.inventory.street import face, found, survey

STOP, YIELD = found("stop", 50), found("yield", 200)
ADDED = {"review": "corrected", "views": 0, "best_views": [], "confidence": None}


def decide(folder, id_, month=7, **decision):
    """Save a corrected file with one decision into a survey's folder, as the review page does."""
    content = json.loads((folder / "signs.geojson").read_bytes())
    (row,) = (f["properties"] for f in content["features"] if f["properties"]["id"] == id_)
    row |= {"reviewed_at": f"2026-{month:02}-01T12:00:00.000Z", "reason": None, **decision}
    (folder / "signs-corrected.geojson").write_text(json.dumps(content))


@pytest.fixture
def after(stvo, tmp_path):
    """Survey `before`, decide about its first sign, and compare `now` with that."""

    def run(before, now, **decision):
        survey(before, stvo, tmp_path / "first")
        decide(tmp_path / "first", 1, **decision)
        return survey(now, stvo, tmp_path / "second", tmp_path / "first")

    return run


def test_only_a_sure_sighting_overrules_a_decision(after):
    (unsure,) = after([STOP], [found("yield", 50, doubts=[UNSURE_CLASS])], review="confirmed")
    assert (unsure.name, unsure.change) == ("Stop", "same")
    assert unsure.reason == "now seen as Yield, DE:205"


def test_a_sure_change_shows_the_earlier_sign_last(after):
    (sign,) = after([STOP], [found("yield", 50)], review="confirmed")
    assert (sign.name, sign.change, sign.review) == ("Yield", "changed", None)
    assert [view.earlier for view in sign.best_views] == [False, False, False, True]


def test_a_confirmed_sign_gains_what_is_read_only_now(after):
    now = found(face("height_limit", value=3.8, unit="m"), 50, plates=[face(None)])
    (sign,) = after([found("height_limit", 50)], [now], review="confirmed")
    assert (sign.review, sign.value, sign.reason) == ("confirmed", 3.8, "a further plate was seen")


def test_a_class_that_a_person_chose_never_gets_a_confidence(after):
    (sign,) = after([STOP], [STOP], **ADDED)
    assert (sign.change, sign.views, sign.confidence) == ("same", 12, None)


def test_a_rejected_sign_stays_rejected_through_a_survey_that_does_not_find_it(
    after, stvo, tmp_path
):
    (unseen,) = after([STOP], [], review="rejected")
    (again,) = survey([STOP], stvo, tmp_path / "third", tmp_path / "second")
    for sign in (unseen, again):
        assert (sign.id, sign.review, sign.needs_review) == (1, "rejected", False)


def test_another_sign_in_a_rejected_ones_place_is_new(after):
    signs = after([STOP], [found("yield", 50)], review="rejected")
    assert [(sign.id, sign.change, sign.review) for sign in signs] == [
        (2, "new", None),
        (1, "same", "rejected"),
    ]


def test_a_sign_that_was_gone_and_returns_is_new(after, stvo, tmp_path):
    after([STOP, YIELD], [YIELD], review="confirmed")
    decide(folder := tmp_path / "second", 1, month=8, review="rejected")
    signs = survey([STOP, YIELD], stvo, folder, previous=folder)
    assert [(sign.id, sign.change, sign.review) for sign in signs] == [
        (3, "new", None),
        (2, "same", None),
    ]


def test_surveying_into_the_same_folder_keeps_a_sign_that_was_added(stvo, tmp_path):
    survey([STOP, YIELD], stvo, tmp_path)
    decide(tmp_path, 1, **ADDED)
    signs = survey([YIELD], stvo, tmp_path)
    assert [(sign.id, sign.review, sign.needs_review) for sign in signs] == [
        (2, None, False),
        (1, "corrected", False),
    ]


@pytest.mark.parametrize(("month", "review"), [(6, "confirmed"), (8, "rejected")])
def test_of_the_previous_and_the_folders_decision_the_later_counts(stvo, tmp_path, month, review):
    for name in ("first", "second"):
        survey([STOP], stvo, tmp_path / name)
    decide(tmp_path / "first", 1, month=7, review="confirmed")
    decide(tmp_path / "second", 1, month, review="rejected")
    (sign,) = survey([STOP], stvo, tmp_path / "second", tmp_path / "first")
    assert sign.review == review


@pytest.mark.parametrize(
    ("was_seen", "is_seen", "review", "needs_review"),
    [(False, False, "confirmed", False), (False, True, None, False), (True, False, None, True)],
)
def test_a_decision_holds_only_while_the_sign_stays_seen_or_stays_missing(
    stvo, tmp_path, was_seen, is_seen, review, needs_review
):
    first, second = tmp_path / "first", tmp_path / "second"
    survey([STOP], stvo, first)
    survey([STOP] * was_seen, stvo, second, first)
    decide(second, 1, review="confirmed")
    (sign,) = survey([STOP] * is_seen, stvo, second, first)
    assert (sign.review, sign.needs_review) == (review, needs_review)
