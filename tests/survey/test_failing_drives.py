"""Drives as cameras and receivers spoil them, from the files to the signs."""

import csv
import math
import re
import shutil
from datetime import timedelta

import pytest
from PIL import Image

import signsight
from examples.drive import START, THROUGH_TOWN, Drive, Leg, set_start, write_video
from signsight import InputError
from signsight.picture.video import Video
from signsight.surveying.geometry.earth import Plane
from signsight.surveying.gps.files import read_tracks
from signsight.surveying.ingest.clips import read_clips
from signsight.surveying.ingest.inputs import SurveyFiles
from signsight.surveying.ingest.mounting import turn_upright
from signsight.surveying.job import Reporter, SurveyOptions
from tests.programs import output_of

AHEAD = ["206", "274-30", "274-50", "306"]


@pytest.fixture
def drives(test_data):
    return test_data / "failing-drives"


@pytest.fixture
def notes():
    return []


@pytest.fixture
def survey(drives, model, notes):
    return lambda name, *gps, **options: signsight.survey(
        drives / name, [drives / each for each in gps], model=model, report=notes.append, **options
    )


@pytest.fixture
def right(drives):
    """The codes of the signs that lie where they should."""
    with (drives / "truth.csv").open() as table:
        truth = {
            row["stvo_code"]: Plane(float(row["latitude"]), float(row["longitude"]))
            for row in csv.DictReader(table)
        }

    def is_right(sign):
        plane, place = truth.get(sign.stvo_code), (sign.latitude, sign.longitude)
        return plane and sign.latitude and math.hypot(*plane.points(place)) < 8

    return lambda signs: sorted(sign.stvo_code for sign in signs if is_right(sign))


def unmarked(signs):
    return [sign for sign in signs if not sign.needs_review]


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        (["good"], None),
        (["gps-jump"], None),
        (["chapters", "chapters/track.gpx"], None),
        (["timelapse"], "timelapse, 5 times as fast"),
        (["photos-local-time", "good/clip.gpx"], "local time in Europe/Berlin"),
    ],
)
def test_what_can_be_repaired_is_right_and_unmarked(survey, right, notes, arguments, note):
    signs = survey(*arguments)
    assert (
        len(right(unmarked(signs)))
        == len(unmarked(signs))
        >= (2 if "photos" in arguments[0] else 4)
    )
    assert note in notes[0] if note else not notes


@pytest.mark.parametrize("name", ["gopro-subsec", "frozen-fix", "stale-photos"])
def test_no_sign_is_misplaced_by_odd_times_or_a_frozen_fix(survey, right, name):
    placed = [sign for sign in survey(name) if sign.reason != "no GPS at that time"]
    assert len(right(placed)) == len(placed) >= 2


@pytest.mark.parametrize(
    "arguments", [["local-time"], ["header-is-end"], ["photos-local-time", "local-time/clip.gpx"]]
)
def test_a_clock_that_nothing_confirms_marks_the_signs(survey, arguments):
    signs = survey(*arguments)
    assert signs
    assert all("nothing confirms the camera's clock" in sign.reason for sign in signs)


def test_the_users_offset_confirms_a_clock(survey, right):
    assert right(unmarked(survey("header-is-end", time_offset=-12))) == AHEAD


def test_a_front_and_a_rear_camera_each_give_their_signs(survey, right, notes):
    signs = survey("front-rear", "front-rear/track.gpx")
    assert right(signs) == sorted([*AHEAD, "205", "267", "274-70"])
    assert len(signs) == 7
    assert "_NR.mp4 looks back" in notes[0]


def test_two_tracks_that_fit_alike_are_refused(survey):
    with pytest.raises(InputError, match=r"fits two tracks.*car1\.gpx and .*car2\.gpx"):
        survey("two-tracks/clip.mp4", "two-tracks/car1.gpx", "two-tracks/car2.gpx")


def test_one_bad_clock_is_named_and_the_rest_is_surveyed(survey, right, notes):
    assert right(unmarked(survey("one-bad-clock"))) == AHEAD
    assert "b.mp4 and the GPS track do not overlap" in notes[0]


def test_a_video_that_is_upside_down_is_turned(survey, notes):
    assert [sign.stvo_code for sign in survey("upside-down")] == ["209"]
    assert "upside down" in notes[0]


def test_photos_that_are_upside_down_are_turned(survey, right, drives, tmp_path):
    for file in (drives / "gopro-subsec").iterdir():
        with Image.open(file) as photo:
            photo.rotate(180).save(tmp_path / file.name, exif=photo.getexif(), quality=92)
    assert right(survey(tmp_path)) == right(survey("gopro-subsec"))


def test_the_sky_alone_shows_that_a_video_with_no_sign_is_upside_down(short, model, tmp_path):
    upright = write_video(Drive([Leg(4, 8)], [], short.camera), tmp_path / "upright.mp4", rate=2)
    output_of("ffmpeg", "-v", "error", "-i", upright, "-vf", "hflip,vflip", tmp_path / "hung.mp4")
    videos = [Video(upright), Video(tmp_path / "hung.mp4")]
    for video in videos:
        turn_upright([video], model, Reporter(print))
    assert [video.is_upside_down for video in videos] == [False, True]


def test_a_fast_timelapse_of_part_of_a_track_is_found(town, model, notes, tmp_path):
    """Its scanned frames are too far apart for optical flow, so every frame has to be used."""
    part, lapse = tmp_path / "part.mp4", tmp_path / "lapse.mp4"
    cut = f"trim=3:{THROUGH_TOWN.seconds - 3},setpts=PTS-STARTPTS"
    output_of("ffmpeg", "-v", "error", "-i", town, "-vf", cut, part)
    output_of("ffmpeg", "-v", "error", "-itsscale", 1 / 15, "-i", part, "-c", "copy", lapse)
    set_start(lapse, START + timedelta(seconds=3))
    signsight.survey(lapse, town.with_suffix(".gpx"), model=model, report=notes.append)
    (note,) = notes
    assert float(re.search(r"timelapse, (\S+) times", note)[1]) == pytest.approx(15, rel=0.01)


def test_every_odd_track_is_read(drives):
    files = (drives / "tracks-refused").iterdir()
    starts = [read_tracks(file, print)[0].start for file in files]
    assert starts == [START.timestamp()] * 6


@pytest.mark.parametrize(
    "name",
    ["exported-iphone.mov", "gps-in-stream.ts", "no-fix-for-8-seconds.mp4", "renamed-android.mp4"],
)
def test_a_videos_true_start_is_found_in_the_file(drives, name):
    output_of("exiftool", "-ver")
    files = SurveyFiles([drives / "embedded" / name], [], {})
    (clip,) = read_clips(files, [], SurveyOptions([]), Reporter(print))
    assert clip.start == START.timestamp()
    assert bool(clip.tracks) == ("gps" in name or "fix" in name)


def test_a_rear_camera_takes_the_gps_of_the_front_one(drives, tmp_path):
    videos = [shutil.copy(file, tmp_path) for file in drives.glob("front-rear/*093000*")]
    videos = sorted(tmp_path / each for each in videos)
    files = SurveyFiles(videos, [], {videos[0]: drives / "front-rear/track.gpx"})
    front, rear = read_clips(files, [], SurveyOptions([]), Reporter(print))
    assert rear.tracks == front.tracks != []
