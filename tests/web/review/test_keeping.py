"""A reviewer's work is never lost in silence."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.survey.inventory.street import RELEASED, found, survey
from tests.web.review.reviewer import STREET


def reviews(saved):
    return {sign["name"]: sign["review"] for sign in saved.values() if sign["review"]}


def work(reviewer):
    reviewer.select(1)
    reviewer.click("Reject")
    reviewer.select(2)
    reviewer.keys("c")
    reviewer.choose("Tempo 70")
    reviewer.keys("a", "Enter")
    reviewer.choose("Roundabout")
    reviewer.sees("3 of 11 reviewed")


WORK = {
    "Stop": "rejected",
    "Speed limit (70 km/h)": "corrected",
    "Roundabout mandatory": "corrected",
}


def test_two_tabs_keep_each_others_work(reviewer, open_review, out):
    other = open_review(out)
    work(reviewer)
    other.select(3)
    other.click("Right, next")
    reviewer.sees("4 of 11 reviewed")
    for each in (reviewer, other):
        assert reviews(each.save(out.parent / "saved.geojson")) == WORK | {"Yield": "confirmed"}


def test_work_outlasts_a_move_of_the_folder(reviewer, open_review, out):
    work(reviewer)
    reviewer.page.close()
    moved = out.rename(out.with_name("moved"))
    assert reviews(open_review(moved).save(moved / "saved.geojson")) == WORK


def test_unsaved_work_outlasts_another_survey_into_the_folder(reviewer, open_review, out, stvo):
    work(reviewer)
    again = [replace(sign, latitude=sign.latitude + 1e-5) for sign in STREET[::-1]]
    survey([*again, found("bus_stop", 300)], stvo, out)
    saved = open_review(out).save(out.parent / "saved.geojson")
    assert reviews(saved) == WORK
    assert len(saved) == 12


def test_saved_work_outlasts_another_survey_into_the_folder(reviewer, open_review, out, stvo):
    work(reviewer)
    saved = reviewer.save(out / "signs-corrected (1).geojson")
    signs = survey(STREET[::-1], stvo, out)
    assert {sign.id: (sign.name, sign.review) for sign in signs} == {
        id_: (sign["name"], sign["review"]) for id_, sign in saved.items()
    }
    assert {sign.change for sign in signs} == {None}
    for afresh in (False, True):
        open_review(out, afresh=afresh).sees("3 of 11 reviewed")


def test_a_decision_about_a_sign_that_has_changed_is_shown_and_not_applied(
    reviewer, open_review, out, stvo
):
    work(reviewer)
    survey([found("yield", 30), *STREET[1:]], stvo, out)
    later = open_review(out)
    later.sees("2 of 11 reviewed")
    later.page.get_by_text("1 earlier decision not applied").click()
    later.sees("No. 1 · Stop · rejected", "listitem")


def test_the_saved_file_is_loaded_in_another_browser(reviewer, open_review, out):
    work(reviewer)
    saved = reviewer.save(file := out.parent / "saved.geojson")
    other = open_review(out, afresh=True)
    other.load(file)
    other.sees("Loaded 3 decisions", "alert")
    assert other.save(out.parent / "again.geojson") == saved
    other.select(1)
    other.click("Right, next")
    other.load(file)
    other.sees("Loaded 0 decisions from saved.geojson. 3 were here already", "alert")
    assert reviews(other.save(file)) == WORK | {"Stop": "confirmed"}


def test_a_file_that_the_page_cannot_use_is_named_and_changes_nothing(reviewer, out):
    content = json.loads((out / "signs.geojson").read_bytes())
    spoiled = {"review": "confirmed", "reviewed_at": "2030-01-01T00:00:00Z", "plates": 7}
    content["features"][0]["properties"] |= spoiled
    (out / "spoiled.geojson").write_text(json.dumps(content))
    for file, message in (
        (out / "signs.csv", "signs.csv is no GeoJSON file"),
        (RELEASED / "signs-corrected.geojson", "survey the drive with --previous"),
        (out / "spoiled.geojson", "1 fits no sign"),
    ):
        reviewer.load(file)
        reviewer.sees(message, "alert")
    reviewer.sees("0 of 10 reviewed")


@pytest.mark.parametrize("has_storage", [True, False])
def test_leaving_with_unsaved_work_is_warned_of(open_review, out, has_storage):
    full = "Storage.prototype.setItem = () => { throw new DOMException('full') }"
    reviewer = open_review(out, before=lambda page: has_storage or page.add_init_script(full))
    reviewer.click("Right, next")
    warning = "Not saved to a file yet" if has_storage else "does not keep your work"
    expect(reviewer.page.get_by_text(warning)).to_be_visible()
    with reviewer.page.expect_event("dialog") as asked:
        reviewer.page.close(run_before_unload=True)
    asked.value.dismiss()
    assert reviews(reviewer.save(out / "saved.geojson")) == {"Height limit": "confirmed"}
    expect(reviewer.page.get_by_text(warning)).to_be_hidden()


def test_the_command_follows_an_undo_that_a_later_file_holds(reviewer, out, stvo):
    reviewer.keys("y", "x")
    reviewer.save(out / "signs-corrected.geojson")
    reviewer.click("Undo")
    reviewer.save(out / "signs-corrected (1).geojson")
    assert [sign.review for sign in survey(STREET, stvo, out) if sign.review] == ["confirmed"]


@pytest.mark.parametrize("folder", ["out", "next"])
def test_the_command_keeps_the_files_of_two_reviewers(reviewer, open_review, out, stvo, folder):
    work(reviewer)
    reviewer.save(out / "signs-corrected.geojson")
    other = open_review(out, afresh=True)
    other.keys("y", "a", "Enter")
    other.choose("Yield")
    other.save(out / "signs-corrected (1).geojson")
    signs = survey(STREET, stvo, out.parent / folder, None if folder == "out" else out)
    assert sorted(sign.id for sign in signs) == list(range(1, 13))
    decided = {sign.name: sign.review for sign in signs if sign.review}
    assert decided == WORK | {"Height limit": "confirmed", "Yield": "corrected"}


def test_the_command_keeps_the_doubts_of_a_sign_that_absorbed_a_duplicate(
    open_review, stvo, tmp_path
):
    signs = [found("stop", 50, doubts=["single view"]), found("stop", 52, plates=["plate_lorries"])]
    survey(signs, stvo, tmp_path)
    reviewer = open_review(tmp_path)
    reviewer.keys("j", "g", "Enter")
    reviewer.save(tmp_path / "signs-corrected.geojson")
    kept = survey(signs, stvo, tmp_path)[0]
    assert (len(kept.plates), kept.reason) == (1, "single view")
