"""The library's result and the command's limits.geojson, through the real model."""

import json
import pickle

import pytest

import signsight
from examples.camera import Camera
from examples.drive import Drive, Leg, Post, write_gpx, write_videos
from tests.support import run

# The 70 is passed at 2 seconds, and the 30 for heavy vehicles at 4.5, just after the cut.
DRIVE = Drive(
    [Leg(6, 10)], [Post("70", 20, 3), Post("30", 45, 3, plates=("7,5 t",))], Camera(960, 540)
)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    spans = {folder / "a.mp4": range(4), folder / "b.mp4": range(4, 6)}
    write_videos(DRIVE, spans, rate=6)
    for path, span in spans.items():
        write_gpx(DRIVE, path.with_suffix(".gpx"), span)
    return list(spans)


@pytest.fixture(scope="module")
def first(clips, stvo):
    return signsight.survey(clips[0], model=stvo, lang="fr", report=print)


def test_the_state_carries_the_limit_and_the_ids_to_the_next_clip(clips, first, stvo):
    second = signsight.survey(clips[1], model=stvo, state=first.state, vehicle="hgv", weight_t=12)
    assert [sign.id for sign in first] == [1, 2]
    assert [(sign.id, sign.plates[0].value) for sign in second] == [(2, 7.5)]
    assert [(each.maxspeed, each.sign_id) for each in second.limits] == [(70, 1), (30, 2)]


def test_the_geojson_has_the_limits_the_state_the_notes_and_translated_names(first):
    reply = json.loads(json.dumps(first.to_geojson(), allow_nan=False))
    assert (reply["type"], reply["state"]) == ("FeatureCollection", first.state)
    assert reply["notes"] == first.notes
    assert "vitesse" in reply["features"][0]["properties"]["name"].lower()
    assert [each["maxspeed"] for each in reply["limits"]] == [None, 70]
    assert reply["limits"][-1]["end"] == "2026-06-14T11:30:04.000+02:00"


def test_the_files_in_memory_are_english_and_name_no_folder(clips, first):
    files = first.files()
    assert {"signs.geojson", "limits.geojson", "signs.csv", "review.html", first[0].crop} <= {
        *files
    }
    assert b"Speed limit (70 km/h)" in files["signs.geojson"]
    assert not any(clips[0].parent.name.encode() in content for content in files.values())


def test_a_survey_can_be_pickled(first):
    copy = pickle.loads(pickle.dumps(first))
    assert copy.to_geojson() == first.to_geojson()


def test_the_command_writes_the_limits_for_its_vehicle(clips, tmp_path):
    options = "--model", "stvo", "--vehicle", "hgv", "--weight-t", "12", "--lang", "de"
    assert run("signsight", "survey", *clips, "--out", tmp_path, *options).returncode == 0
    features = json.loads((tmp_path / "limits.geojson").read_text())["features"]
    assert [each["properties"]["maxspeed"] for each in features] == [None, 70, 30]
    assert {each["geometry"]["type"] for each in features} == {"LineString"}
    assert features[1]["geometry"]["coordinates"][0] == pytest.approx([10.25, 51.05], abs=0.001)


def test_a_limits_file_of_the_users_own_is_not_replaced(clips, tmp_path):
    (tmp_path / "limits.geojson").write_text("{}")
    with pytest.raises(signsight.InputError, match="No survey wrote"):
        signsight.survey(clips, out=tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vehicle": "tank"}, "one of car, hgv, bus, motorcycle"),
        ({"weight_t": 7500}, "in tonnes"),
        ({"weight_t": float("nan")}, "in tonnes"),
        ({"lang": "xx"}, "not available"),
        ({"state": "nonsense"}, "The state is damaged"),
        ({"state": "nonsense", "previous": "."}, "both give the ids"),
    ],
)
def test_a_bad_option_is_refused_before_any_file_is_read(options, cause):
    with pytest.raises(signsight.InputError, match=cause):
        signsight.survey("absent.mp4", **options)
