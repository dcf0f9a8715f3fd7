"""A survey compared with an earlier one."""

import json
import shutil
from dataclasses import replace

import pytest

from signsight import InputError
from signsight.surveying.comparison.previous import read_previous
from signsight.surveying.inventory.summary import summary
from tests.programs import output_of
from tests.survey.inventory.street import RELEASED, face, found, survey

HEIGHT = face("height_limit", value=3.8, unit="m")
DAYTIME = face("plate_at_certain_hours", hours="07:00-17:00")


@pytest.fixture
def surveys(stvo, tmp_path):
    """The last of several surveys, each compared with the one before."""

    def run(*years):
        previous = None
        for year, signs in enumerate(years):
            listed = survey(signs, stvo, tmp_path / str(year), previous)
            previous = tmp_path / str(year) / "signs.geojson"
        return listed

    return run


def changes(signs):
    return {sign.id: sign.change for sign in signs}


def test_each_kind_of_change_is_found_and_ids_are_kept(surveys, tmp_path):
    before = [found("stop", 50), found("yield", 100), found(HEIGHT, 150), found("stop", 600)]
    signs = surveys(before, [found("no_entry", 20), found("stop", 52), found("priority_road", 99)])
    assert changes(signs) == {5: "new", 1: "same", 2: "changed", 3: "missing", 4: "not_passed"}
    assert signs[2].was == "Yield, DE:205"
    assert summary(signs) == (
        "5 signs, 1 marked for review. Changes: 1 new, 1 changed, 1 missing, 1 same, 1 not passed."
    )
    assert "Feature Count: 5" in output_of("ogrinfo", "-al", "-so", tmp_path / "1/signs.geojson")
    assert "Feature Count: 5" in output_of("ogrinfo", "-al", "-so", tmp_path / "1/signs.csv")


def test_a_missing_sign_has_the_moment_to_look_at_and_its_earlier_picture(surveys, tmp_path):
    before = found("stop", 150, file="2025.mp4")
    (sign,) = surveys([before], [])
    assert (sign.reason, sign.source, sign.video_seconds) == ("not seen this time", "drive.mp4", 14)
    assert (tmp_path / "1" / sign.crop).read_bytes() == before.jpeg


@pytest.mark.parametrize(
    ("before", "now", "change", "value"),
    [
        ([HEIGHT], ["height_limit"], "same", "DE:265[3.8]"),
        (["height_limit"], [HEIGHT], "same", "DE:265[3.8]"),
        ([HEIGHT], [replace(HEIGHT, value=3.5)], "changed", "DE:265[3.5]"),
        (["stop", DAYTIME], ["stop", face(None)], "same", "DE:206,1040-30[07:00-17:00]"),
        (["stop", face(None)], ["stop", DAYTIME], "same", "DE:206,1040-30[07:00-17:00]"),
        (["stop", DAYTIME], ["stop"], "same", "DE:206,1040-30[07:00-17:00]"),
        (["stop"], ["stop", "plate_lorries"], "changed", "DE:206,1010-51"),
        (["stop", DAYTIME], ["stop", "plate_lorries"], "changed", "DE:206,1010-51"),
    ],
)
def test_what_was_not_read_is_no_change_but_another_reading_is(surveys, before, now, change, value):
    (sign,) = surveys(*([found(shown, 50, plates=plates)] for shown, *plates in (before, now)))
    assert (sign.id, sign.change, sign.traffic_sign, sign.complete) == (1, change, value, True)


def test_a_plate_that_was_not_seen_again_asks_for_review(surveys):
    (sign,) = surveys([found("stop", 50, plates=[DAYTIME])], [found("stop", 50)])
    assert sign.reason == "a plate was not seen this time"


def test_a_direction_that_was_not_measured_again_is_kept(surveys):
    (sign,) = surveys([found("stop", 50, direction=170)], [found("stop", 50, direction=None)])
    assert sign.direction == 170


def test_a_sign_that_the_drive_could_not_see_is_not_replaced_by_its_neighbour(surveys):
    assert changes(surveys([found("stop", 600)], [found("yield", 600)])) == {
        2: "new",
        1: "not_passed",
    }


def test_like_signs_in_a_row_keep_their_ids_though_the_gps_has_drifted(surveys):
    posts = [(north, east) for north in (50, 59, 68) for east in (3.5, -4)]
    before = [found("no_stopping", north, east) for north, east in posts]
    signs = surveys(before, [found("no_stopping", north + 5, east - 4) for north, east in posts])
    assert changes(signs) == dict.fromkeys(range(1, 7), "same")
    assert [sign.id for sign in signs] == [1, 2, 3, 4, 5, 6]


def test_a_sign_for_the_other_direction_is_neither_the_same_nor_missing(surveys):
    signs = surveys([found("stop", 50, direction=0)], [found("stop", 50)])
    assert changes(signs) == {2: "new", 1: "not_passed"}
    assert signs[0].place != signs[1].place  # JOSM would join them.


def test_a_sign_that_the_model_cannot_name_is_not_missing(stvo, model, tmp_path):
    survey([found(HEIGHT, 50)], stvo, tmp_path / "a")
    (sign,) = survey([], model, tmp_path / "b", tmp_path / "a")
    assert (sign.change, sign.class_id, sign.traffic_sign) == ("not_passed", None, "DE:265[3.8]")


def test_an_id_outlasts_a_survey_that_missed_its_sign(surveys):
    signs = surveys([found("stop", 50)], [], [found("yield", 20), found("stop", 50)])
    assert changes(signs) == {2: "new", 1: "same"}
    assert not signs[1].needs_review


@pytest.mark.parametrize(
    ("decided", "is_asked_again"),
    [
        ("2026-07-01T12:00:00.000Z", False),
        ("2025-07-01T12:00:00.000Z", True),
        ("2026-06-14T11:00:00+02:00", True),  # Half an hour before the drive.
    ],
)
@pytest.mark.parametrize(
    "answer",
    [{"review": "confirmed"}, {"review": "corrected", "views": 0, "change": None}],
    ids=["still there", "added by hand"],
)
def test_a_sign_that_only_a_reviewer_saw_is_missing_and_asked_about_after_a_newer_drive(
    surveys, stvo, tmp_path, answer, decided, is_asked_again
):
    surveys([found("stop", 50)], [])
    file = tmp_path / "1/signs.geojson"
    content = json.loads(file.read_bytes())
    content["features"][0]["properties"] |= answer | {"reviewed_at": decided, "reason": None}
    file.write_text(json.dumps(content))
    for folder in (tmp_path / "next", tmp_path / "after next"):
        (sign,) = survey([], stvo, folder, file)
        assert (sign.change, sign.review) == ("missing", answer["review"])
        assert sign.needs_review == is_asked_again
        file = folder
    (sign,) = survey([found("stop", 50)], stvo, tmp_path / "seen", file)
    assert (sign.id, sign.change, sign.needs_review) == (1, "same", False)


@pytest.mark.parametrize("last_id", [2, 2**53])
def test_a_large_id_of_an_added_sign_is_kept_and_numbering_goes_on_below_it(
    surveys, stvo, tmp_path, last_id
):
    surveys([found("stop", 50), found("no_entry", 80), found("yield", 120)])
    file = tmp_path / "0/signs.geojson"
    content = json.loads(file.read_bytes()) | {"last_id": last_id, "edits": [{"id": "a"}]}
    added = {"id": 2**53, "review": "corrected", "views": 0, "best_views": [], "crop": None}
    content["features"][2]["properties"] |= added
    file.write_text(json.dumps(content))
    signs = survey([found("yield", 120), found("stop", 300)], stvo, tmp_path / "next", file)
    assert changes(signs) == {2**53: "same", 3: "new", 1: "missing", 2: "missing"}
    assert (tmp_path / f"next/crops/{2**53}.jpg").read_bytes() == signs[0].jpeg
    assert read_previous(tmp_path / "next", None, pytest.fail).last_id == 3


def with_first_sign_confirmed(folder):
    """As the page saves it."""
    content = json.loads((folder / "signs.geojson").read_bytes())
    content["features"][0]["properties"] |= {
        "review": "confirmed",
        "reviewed_at": "2026-07-01T12:00:00.000Z",
    }
    return json.dumps(content)


@pytest.mark.parametrize("is_saved_late", [False, True])
def test_an_old_corrected_file_does_not_hide_its_folders_later_survey(
    stvo, tmp_path, is_saved_late
):
    folder, signs = tmp_path / "inventory", [found("stop", 50), found("yield", 100)]
    survey(signs[:1], stvo, folder)
    corrected = with_first_sign_confirmed(folder)
    if not is_saved_late:
        (folder / "signs-corrected.geojson").write_text(corrected)
    survey(signs, stvo, folder, previous=folder)
    (folder / "signs-corrected.geojson").write_text(corrected)
    third = survey([found("no_entry", 20), *signs], stvo, tmp_path / "next", previous=folder)
    assert changes(third) == {3: "new", 1: "same", 2: "same"}
    assert [sign.review for sign in third] == [None, "confirmed", None]


def released_signs():
    """The signs of the released survey, as today's would find them again."""
    return [
        found(sign.meaning, 0, latitude=sign.latitude, longitude=sign.longitude, direction=220)
        for sign in read_previous(RELEASED / "signs.geojson", None, pytest.fail).signs
    ]


def test_a_survey_of_the_release_is_compared(stvo, tmp_path):
    signs = survey(released_signs()[::-1], stvo, tmp_path, RELEASED / "signs.geojson", pytest.fail)
    assert [sign.id for sign in signs] == [4, 3, 2, 1]
    assert {(sign.change, sign.review) for sign in signs} == {("same", None)}


@pytest.mark.parametrize("way", ["previous", "same folder"])
def test_what_was_corrected_and_rejected_in_the_release_lasts(stvo, tmp_path, way):
    if way == "previous":
        signs = survey(released_signs(), stvo, tmp_path, RELEASED / "signs-corrected.geojson")
    else:
        signs = survey(released_signs(), stvo, shutil.copytree(RELEASED, tmp_path / "out"))
    assert [(sign.id, sign.code, sign.review, sign.needs_review) for sign in signs] == [
        (1, "274-60", "corrected", False),
        (2, "206", None, False),
        (3, "205", "rejected", False),
        (4, "274-30", None, False),
    ]


def test_a_released_correction_without_its_folder_lasts_and_is_questioned(stvo, tmp_path):
    alone = shutil.copy(RELEASED / "signs-corrected.geojson", tmp_path / "alone.geojson")
    sign = survey(released_signs(), stvo, tmp_path / "out", alone)[0]
    assert (sign.id, sign.code, sign.change) == (1, "274-60", "same")
    assert sign.reason == "now seen as Speed limit (50 km/h), DE:274-50"


def test_a_file_that_gdal_has_saved_again_gives_the_same(stvo, tmp_path):
    signs = [found("speed_limit_30", 50, plates=[DAYTIME]), found(HEIGHT, 90), found("stop", 600)]
    survey(signs, stvo, tmp_path / "a")
    output_of("ogr2ogr", tmp_path / "a/again.geojson", tmp_path / "a/signs.geojson")
    written, again = (
        survey(signs[:1], stvo, tmp_path / name, tmp_path / "a" / name, pytest.fail)
        for name in ("signs.geojson", "again.geojson")
    )
    assert again == written


def collection(*properties, coordinates=(10, 51), **members):
    point = {"type": "Point", "coordinates": coordinates}
    features = [{"type": "Feature", "geometry": point, "properties": each} for each in properties]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.geojson", None, "No such file"),
        ("a.csv", "id,latitude\n1,51", "Give a survey's signs.geojson"),
        ("a.osm", "", "It is empty"),
        ("a.geojson", "[1]", "no list of signs"),
        ("a.geojson", collection(format_version=3), "format 3.*Upgrade"),
        ("a.geojson", collection({"direction": "up"}, format_version=2), "1 has a wrong `direc"),
        ("a.geojson", collection({"id": 1}, {"id": 1}, format_version=2), "have the id 1"),
        ("a.geojson", collection({}, coordinates=(587000, 5656000)), "WGS 84"),
        ("a.geojson", collection({"amenity": "bench"}), "Nothing in it has the tag"),
        ("a.osm", "<osm><node", "line 1"),
        ("a.osm", "<osm><node id='1' lat='nan' lon='9'/></osm>", "not in degrees"),
        ("a.osm", "<gpx/>", "holds <gpx>"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause) as refusal:
        read_previous(tmp_path / name, None, print)
    assert name in str(refusal.value)


def test_a_previous_file_makes_us_copy_nothing_but_crops(stvo, tmp_path):
    survey([found("stop", 50)], stvo, tmp_path / "a")
    (tmp_path / "diary.txt").write_text("Dear diary")
    file = tmp_path / "a/signs.geojson"
    file.write_text(file.read_text("utf-8").replace("crops/0001.jpg", "../diary.txt"), "utf-8")
    (sign,) = survey([], stvo, tmp_path / "b", file)
    assert b"Dear diary" not in [view.jpeg for view in sign.best_views]
