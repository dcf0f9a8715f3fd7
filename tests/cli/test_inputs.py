"""Everything that is named is read, or reported."""

import os
import subprocess

import pytest
from PIL import Image, ImageChops

from tests.cli.support import assert_stops_with_one_line, lines, predict, rows, write_video
from tests.support import BIN, STOP, YIELD, crop, encoded, environment, photo, top


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(crop()))


def names(outcome):
    return [line["filename"] for line in lines(outcome)]


def test_a_folder_run_reports_a_bad_file_and_goes_on_in_order(tmp_path):
    put(tmp_path, *(f"{number:02}.PNG" for number in range(20)))
    (tmp_path / "05.PNG").write_bytes(b"")
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "download").write_bytes(encoded(crop("yield")))
    outcome = predict(tmp_path, "--format", "jsonl", "--workers", 2)
    answers = ["error" if "error" in line else top(line) for line in lines(outcome)]
    assert answers == [STOP] * 5 + ["error"] + [STOP] * 14 + [YIELD]
    assert (outcome.returncode, outcome.stderr) == (1, "1 of 21 files could not be read.\n")


def test_other_files_and_empty_folders_are_named_but_are_no_failure(tmp_path):
    put(tmp_path, "a/1.png")
    (tmp_path / "b").mkdir()
    for stray in ("readme.txt", "._1.png", "photos.zip", "track.gpx", "x.db"):
        (tmp_path / "a" / stray).write_text("stray")
    outcome = predict("a", "b", cwd=tmp_path)
    assert outcome.returncode == 0
    assert outcome.stderr.splitlines() == [
        "There are no pictures or videos in b.",
        "Skipped as neither picture nor video: a/photos.zip, a/readme.txt, a/track.gpx and 1 more.",
    ]


def test_nothing_to_read_is_an_error(tmp_path):
    assert_stops_with_one_line(predict(tmp_path, "--format", "csv"), "no pictures or videos")


def test_linked_folders_are_read_once_and_loops_end(tmp_path):
    put(tmp_path, "job/z/1.png", "elsewhere/2.png", "not-asked-for.png")
    links = {"job/linked": "../elsewhere", "job/alias": "z", "job/z/up": "..", "job/out": ".."}
    for name, target in (links | {"elsewhere/back": "../job"}).items():
        (tmp_path / name).symlink_to(target)
    outcome = predict("job", "--format", "jsonl", cwd=tmp_path)
    assert (outcome.returncode, names(outcome)) == (0, ["job/z/1.png", "job/linked/2.png"])


def test_pipes_and_links_to_nowhere_get_a_row_and_hold_nothing_up(tmp_path):
    put(tmp_path, "in/good.png")
    for name in ("in/pipe.jpg", "in/pipe.mp4", "named.jpg"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "in/self.jpg").symlink_to("self.jpg")
    (tmp_path / "in/unmounted").symlink_to("gone")
    paths = "in", "named.jpg", "missing.jpg"
    outcome = predict(*paths, "--format", "csv", "--annotate", "out", cwd=tmp_path, workers=1)
    assert {row["filename"]: row["error"] for row in rows(outcome)} == {
        "in/good.png": "",
        "in/pipe.jpg": "This is not a regular file.",
        "in/pipe.mp4": "This is not a regular file.",
        "in/self.jpg": "Too many levels of symbolic links: in/self.jpg",
        "in/unmounted": "No such file or directory: in/unmounted",
        "named.jpg": "This is not a regular file.",
        "missing.jpg": "No such file or directory: missing.jpg",
    }
    assert (outcome.returncode, outcome.stderr) == (1, "6 of 7 files could not be read.\n")


def test_a_picture_can_be_piped_in():
    command = [BIN / "signsight", "predict", "/dev/stdin", "--format", "jsonl"]
    outcome = subprocess.run(command, input=encoded(crop()), capture_output=True, env=environment())
    assert [top(line) for line in lines(outcome)] == [STOP]


def test_a_file_past_the_limit_names_the_setting(tmp_path):
    put(tmp_path, "1.png")
    (row,) = rows(predict(tmp_path, "--format", "csv", max_upload_bytes=100))
    assert "SIGNSIGHT_MAX_UPLOAD_BYTES" in row["error"]


@pytest.mark.parametrize("copies", ["job", "job/photos", "job/photos/more"])
def test_originals_among_the_copies_are_read_and_the_copies_are_not(tmp_path, copies):
    originals = ["job/photos/1.png", "job/photos/more/2.png", "other/3.png"]
    put(tmp_path, *originals)
    for _ in range(2):
        command = "job/photos", "other", "--annotate", copies, "--format", "jsonl"
        outcome = predict(*command, cwd=tmp_path)
        assert (outcome.returncode, names(outcome)) == (0, originals)
    assert ("Skipped as written by --annotate" in outcome.stderr) == (copies != "job")


@pytest.fixture
def video(tmp_path):
    stop, give_way = (photo(kind, (320, 240), (160, 30), 110) for kind in ("stop", "yield"))
    blank = Image.new("RGB", stop.size, "gray")
    return write_video(tmp_path / "b.avi", [stop, stop, blank, blank, give_way, give_way])


@pytest.mark.parametrize("workers", [1, 2])
def test_a_video_in_a_folder_gives_a_row_with_its_time_for_each_frame(video, workers):
    put(video.parent, "a.png", "c.png")
    outcome = predict(".", "--format", "csv", "--workers", workers, cwd=video.parent)
    assert outcome.returncode == 0
    assert [(row["filename"], row["time"], row["name"]) for row in rows(outcome)] == [
        ("a.png", "", "Stop"),
        *[("b.avi", "0.0", "Stop"), ("b.avi", "0.1", "Stop")],
        *[("b.avi", "0.2", ""), ("b.avi", "0.3", "")],
        *[("b.avi", "0.4", "Yield"), ("b.avi", "0.5", "Yield")],
        ("c.png", "", "Stop"),
    ]


def test_fps_thins_out_the_frames_and_those_with_a_sign_are_annotated(video, tmp_path):
    options = "--detect", "--fps", 5, "--annotate", tmp_path / "out", "--format", "jsonl"
    outcome = predict(video, *options, workers=1)
    seen = [(line["time"], [top(sign) for sign in line["signs"]]) for line in lines(outcome)]
    assert seen == [(0, [STOP]), (0.2, []), (0.4, [YIELD])]
    copies = sorted(file.name for file in (tmp_path / "out" / "b.avi-frames").iterdir())
    assert copies == ["00000.000s.jpg", "00000.400s.jpg"]


def test_a_sign_on_the_seam_of_a_360_degree_video_is_found_once(tmp_path):
    scene = photo("stop", (3000, 1500), (1440, 600), 120)
    video = write_video(tmp_path / "sphere.avi", [ImageChops.offset(scene, 1500, 0)])
    (line,) = lines(predict(video, "--detect", "--format", "jsonl", workers=1))
    assert [(top(sign), sign["recognized"]) for sign in line["signs"]] == [(STOP, True)]
    assert line["signs"][0]["box"]["width"] > 100


def test_a_cut_off_video_is_read_as_far_as_it_goes_and_reported(video):
    video.write_bytes(video.read_bytes()[:-6000])
    outcome = predict(video, workers=1)
    assert outcome.stdout.startswith(f"{video} at 0.000 s\n")
    assert "error: The video is cut off" in outcome.stdout.splitlines()[-1]
    assert outcome.returncode == 1
