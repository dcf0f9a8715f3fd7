"""Each edit reaches the saved file, and survives the next survey."""

import csv
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from signsight.catalogue.reading import Reading
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.inventory.faces import face_of, showing
from signsight.surveying.output.table import csv_of
from tests.programs import output_of
from tests.survey.inventory.street import CLASSES, face, found, place, rows, survey
from tests.web.review.reviewer import DESKTOP, PHONE, STREET


def edit_by_pointer(reviewer):
    plan = reviewer.page.locator("#map")
    reviewer.select(1)
    reviewer.click("Right, next")
    reviewer.select(2)
    reviewer.detail.get_by_role("button", name="Speed limit").click()
    reviewer.choose("Tempo 70")
    reviewer.select(3)
    reviewer.click("Move")
    plan.click(position={"x": 80, "y": 130})
    reviewer.enter("Direction in degrees", "270")
    reviewer.select(4)
    reviewer.enter("Figure", "3,8")
    reviewer.select(5)
    reviewer.click("Plate of no known class")
    reviewer.choose("1040")
    reviewer.enter("Days and hours", "07:00-17:00")
    reviewer.click("Add plate")
    reviewer.choose("1010-51")
    reviewer.select(7)
    reviewer.click("Merge")
    reviewer.choose("")
    reviewer.select(9)
    reviewer.detail.get_by_label("Temporary").check()
    reviewer.select(10)
    reviewer.click("Reject")
    reviewer.page.locator("#add").click()
    plan.click(position={"x": 80, "y": 130})
    reviewer.choose("Yield")


def edit_by_keyboard(reviewer):
    def typing(text):
        reviewer.page.keyboard.type(text)
        reviewer.keys("Enter")

    def tab_to(selector):
        for _ in range(20):
            reviewer.keys("Tab")
            if reviewer.page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}.")

    tab_to("[name=value]")  # The list is 4, 5, 10, 1, 2, 3, 6, 7, 8, 9.
    typing("3.8")
    reviewer.keys("ArrowDown")
    tab_to(".face + .face .option")
    reviewer.keys("Enter")
    typing("1040")
    tab_to("[name=hours]")
    typing("07:00-17:00")
    reviewer.keys("p")
    typing("1010-51")
    reviewer.keys("j", "x", "Enter", "c")
    typing("Tempo 70")
    reviewer.keys("j", *["Shift+ArrowLeft"] * 20, *"rrrrrr", "j", "j", "g", "Enter")
    reviewer.keys("j", "j", "j", "t", "a", "Enter")
    typing("Yield")


def decided(signs):
    names = ("review", "traffic_sign", "direction", "temporary", "merged_into")
    return {id_: tuple(map(sign.get, names)) for id_, sign in signs.items() if sign["review"]}


DECIDED = {
    1: ("confirmed", "DE:206", 180, False, None),
    2: ("corrected", "DE:274-70", 180, False, None),
    3: ("corrected", "DE:205", 270, False, None),
    4: ("corrected", "DE:265[3.8]", 180, False, None),
    5: ("corrected", "DE:274-30,1040-30[07:00-17:00],1010-51", 180, False, None),
    6: ("confirmed", "DE:306", 180, False, None),
    7: ("rejected", "DE:306", 180, False, 6),
    9: ("confirmed", "DE:274-30", 180, True, None),
    10: ("rejected", "DE:267", 180, False, None),
    11: ("corrected", "DE:205", None, False, None),
}


@pytest.mark.parametrize(
    ("edit", "device"),
    [(edit_by_pointer, DESKTOP), (edit_by_pointer, PHONE), (edit_by_keyboard, DESKTOP)],
    ids=["desktop", "phone", "keyboard"],
)
def test_each_edit_is_saved_and_survives_later_surveys(open_review, out, stvo, edit, device):
    reviewer, file = open_review(out, device), out.parent / "saved.geojson"
    edit(reviewer)
    saved, surveyed = reviewer.save(file), rows(out / "signs.geojson")
    assert decided(saved) == DECIDED
    assert saved[3]["coordinates"][0] < surveyed[3]["coordinates"][0]
    assert saved[5]["osm_tags"] == {"maxspeed:hgv:conditional": "30 @ (07:00-17:00)"}
    assert saved[8] == surveyed[8]
    assert not any(sign["needs_review"] for sign in saved.values())
    assert "Feature Count: 11" in output_of("ogrinfo", "-al", "-so", file)
    for year in ("next", "after next"):
        drifted = [replace(sign, latitude=sign.latitude + 1e-5) for sign in STREET[::-1]]
        signs = survey(drifted, stvo, out.parent / year, file, pytest.fail)
        file = out.parent / year / "signs.geojson"
        assert decided(rows(file)) == DECIDED
        assert rows(file)[3]["coordinates"] == saved[3]["coordinates"]
        changes = {sign.id: sign.change for sign in signs if sign.change != "same"}
        assert changes == {11: "missing"}  # No survey has seen the added sign.
        assert not any(sign.needs_review for sign in signs)


def test_a_decision_ends_when_the_sign_itself_changes(reviewer, out, stvo):
    edit_by_keyboard(reviewer)
    reviewer.save(file := out.parent / "saved.geojson")
    lower = face("height_limit", value=3.5, unit="m")
    now = [found("speed_limit_100", 60), found(lower, 120), found("priority_road", 186)]
    signs = survey([*now, found("stop", 260)], stvo, out.parent / "next", file)
    states = {sign.id: (sign.change, sign.review, sign.needs_review) for sign in signs}
    assert states[1] == ("missing", "confirmed", True)
    assert states[2] == states[4] == ("changed", None, False)
    assert states[6] == ("same", "confirmed", False)  # Though its rejected double was nearer.
    assert states[12] == ("new", None, False)


def test_a_sign_that_is_gone_leaves_the_list_and_its_id_is_not_used_again(open_review, out, stvo):
    survey(STREET[:-1], stvo, out.parent / "next", out)
    reviewer = open_review(out.parent / "next")
    reviewer.page.get_by_label("Show").select_option("Changes only")
    reviewer.lists(10)
    reviewer.click("Gone")
    reviewer.save(file := out.parent / "saved.geojson")
    survey(STREET[:-1], stvo, out.parent / "third", file)
    signs = survey(STREET, stvo, out.parent / "fourth", out.parent / "third")
    assert [(sign.id, sign.change) for sign in signs[9:]] == [(11, "new")]


def test_undo_takes_each_step_back_and_redo_repeats_it(reviewer, out):
    edit_by_keyboard(reviewer)
    for button, expected in (("Undo", decided({})), ("Redo", DECIDED)):
        while reviewer.page.get_by_role("button", name=button).is_enabled():
            reviewer.click(button)
        saved = reviewer.save(out.parent / "saved.geojson")
        assert decided(saved) == expected
        assert expected or saved == rows(out / "signs.geojson")


def test_the_page_writes_what_the_library_would(reviewer, out, stvo):
    edit_by_keyboard(reviewer)
    reviewer.select(8)
    reviewer.enter("Latitude, longitude", "51.052, -3.7")
    reviewer.click("Add plate")
    reviewer.choose("nothing like it")
    reviewer.enter("Words", '=1+1, "<b>')
    reviewer.save(file := out.parent / "saved.geojson")
    for sign in read_previous(file, out, pytest.fail).signs:
        assert showing(sign, sign, sign.plates) == sign
    table = csv_of(read_previous(file, out, pytest.fail).signs)
    (out.parent / "library.csv").write_bytes(table.encode())
    by_page, by_library = (
        list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
        for table in (reviewer.save(out.parent / "saved.csv", "CSV"), out.parent / "library.csv")
    )
    assert list(map(numeric, by_page)) == list(map(numeric, by_library))
    assert (by_page[7]["plates"], by_page[7]["longitude"]) == ("'=1+1, \"<b>", "-3.7")
    assert "Feature Count: 11" in output_of("ogrinfo", "-al", "-so", out.parent / "saved.csv")


def numeric(row):
    """Python writes 3.0 where JavaScript writes 3."""
    return {key: cell.removesuffix(".0") for key, cell in row.items()}


@pytest.mark.parametrize(
    ("number", "label", "typed"),
    [(4, "Figure", "high"), (4, "Latitude, longitude", "95, 10"), (4, "Direction", "400")],
)
def test_a_senseless_entry_is_not_taken(reviewer, number, label, typed):
    reviewer.select(number)
    reviewer.enter(label, typed)
    expect(reviewer.detail.locator("input:invalid")).to_have_value(typed)
    reviewer.sees("0 of 10 reviewed")


def test_signs_on_a_pole_with_roadworks_are_proposed_as_temporary(reviewer):
    reviewer.page.get_by_label("Show").select_option("At roadworks")
    reviewer.lists(8, 9)
    expect(reviewer.detail).to_contain_text("Proposed")


def test_signs_with_no_gps_are_reviewed_without_a_map(open_review, stvo, tmp_path):
    nowhere = dict.fromkeys([*place(0), "direction", "uncertainty_m"])
    signs = [found("stop", 30, **nowhere), found("stop", 60, **nowhere)]
    survey(signs, stvo, tmp_path)
    reviewer = open_review(tmp_path)
    expect(reviewer.page.get_by_role("region", name="Map")).to_be_hidden()
    reviewer.keys("j", "x")
    reviewer.save(tmp_path / "signs-corrected.geojson")
    assert [sign.review for sign in survey(signs, stvo, tmp_path)] == [None, "rejected"]


def test_editing_a_rejected_or_merged_sign_does_not_bring_it_back(reviewer, out):
    reviewer.call("state/actions.js", "({ merge, reject }) => { reject(1); merge(7, 6) }")
    for number in (1, 7):
        reviewer.select(number)
        reviewer.keys("Shift+ArrowLeft", "r", "t")
    saved = decided(reviewer.save(out / "saved.geojson"))
    assert saved[1] == ("rejected", "DE:206", 195, True, None)
    assert saved[7] == ("rejected", "DE:306", 195, True, 6)
    reviewer.click("Right, next")
    assert decided(reviewer.save(out / "saved.geojson"))[7] == (
        "corrected",
        "DE:306",
        195,
        True,
        None,
    )


def test_a_merge_keeps_the_duplicates_plates_and_the_other_signs_doubts(
    open_review, stvo, tmp_path
):
    signs = [
        found("speed_limit_30", 50, doubts=["single view"]),
        found("speed_limit_30", 52, plates=["plate_lorries"]),
        found("height_limit", 200),
        found(face("height_limit", value=3.8, unit="m"), 202),
        found("stop", 400),
        found("stop", 402, plates=[face(None)]),
    ]
    survey(signs, stvo, tmp_path / "out")
    reviewer = open_review(tmp_path / "out")
    for duplicate in (2, 4, 6):
        reviewer.select(duplicate)
        reviewer.keys("g", "Enter")
    saved = reviewer.save(file := tmp_path / "saved.geojson")
    assert [(saved[id_]["traffic_sign"], saved[id_]["reason"]) for id_ in (1, 3, 5)] == [
        ("DE:274-30,1010-51", "single view"),
        ("DE:265[3.8]", None),
        ("DE:206", "plate not read"),
    ]
    kept = survey(signs, stvo, tmp_path / "next", file)[0]
    assert (kept.traffic_sign, kept.needs_review) == ("DE:274-30,1010-51", True)


def test_a_plate_of_no_model_class_and_a_speed_in_mph_are_shown_and_recomputed(
    open_review, stvo, tmp_path
):
    reminder = face_of(None, Reading(text="Rappel", meaning="plate_reminder"), "DE")
    survey(
        [found(face("speed_limit_30", value=30, unit="mph"), 50, plates=[reminder])], stvo, tmp_path
    )
    reviewer = open_review(tmp_path)
    expect(reviewer.detail.get_by_role("heading")).to_have_text("Speed limit (30 mph)")
    expect(reviewer.detail).to_contain_text("At most 30 mph, as a reminder")
    reviewer.keys("c")
    reviewer.choose("Tempo 50")
    expect(reviewer.detail).to_contain_text("maxspeed=50 mph")
    reviewer.enter("Figure", "45 mph")
    saved = reviewer.save(file := tmp_path / "saved.geojson")[1]
    assert saved["osm_tags"] == {"maxspeed": "45 mph"}
    printed = face("speed_limit_50", value=45, unit="mph")
    for name in ("name", "name_de", "code", "stvo_code"):
        assert saved[name] == getattr(printed, name)
    assert saved["plates"] == rows(tmp_path / "signs.geojson")[1]["plates"]
    (sign,) = read_previous(file, tmp_path, pytest.fail).signs
    assert showing(sign, sign, sign.plates) == sign


def test_a_speed_that_is_chosen_in_britain_is_in_mph(open_review, stvo, tmp_path):
    british = face_of(CLASSES["speed_limit_30"], Reading(), "GB")
    survey([showing(replace(found("stop", 50), country="GB"), british, [])], stvo, tmp_path)
    reviewer = open_review(tmp_path)
    reviewer.keys("c")
    reviewer.choose("speed limit 50")
    saved = reviewer.save(tmp_path / "saved.geojson")[1]
    assert (saved["name"], saved["osm_tags"]) == ("Speed limit (50 mph)", {"maxspeed": "50 mph"})
