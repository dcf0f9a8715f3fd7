"""Which frames a survey searches in full, and which of their boxes it goes on to track."""

from types import SimpleNamespace

import numpy as np
import pytest

from examples.camera import Camera
from examples.drive import Drive, Leg, write_video
from signsight.model.results.result import Signs
from signsight.picture import Picture
from signsight.picture.video import Video
from signsight.primitives.box import Box
from signsight.surveying.scanning.files import _sampled_frames
from signsight.surveying.scanning.search import _with_weak_detections, find_in_frame
from tests.support import STOP, photo


@pytest.mark.parametrize(("plate_is_recognized", "is_tracked"), [(True, False), (False, True)])
def test_a_faint_sign_is_tracked_unless_its_box_is_a_recognized_plate(
    plate_is_recognized, is_tracked
):
    below = Box(100, 145, 40, 20)
    plate = SimpleNamespace(box=below, recognized=plate_is_recognized)
    sign = SimpleNamespace(box=Box(100, 100, 40, 40), plates=[plate], sign_found=True)
    faint = SimpleNamespace(box=below, plates=[], confidence=0.1)
    signs = Signs([sign])
    signs.faint = [faint]
    assert (faint in _with_weak_detections(signs)) == is_tracked


@pytest.mark.parametrize(("speed", "full_searches"), [(8, 4), (35, 12)])
def test_two_frames_a_second_are_searched_in_full_in_town_and_all_at_speed(
    tmp_path, speed, full_searches
):
    drive = Drive([Leg(2, speed)], [], Camera(640, 360))
    frames = list(_sampled_frames(Video(write_video(drive, tmp_path / "clip.mp4")), decoders=1))
    assert (len(frames), sum(not frame.near_only for frame in frames)) == (12, full_searches)


@pytest.mark.parametrize(
    ("size", "side", "near_only"),
    [((1920, 1080), 48, True), ((1920, 1080), 24, False), ((960, 540), 24, True)],
)
def test_only_a_large_frames_search_for_near_signs_may_miss_a_small_one(
    stvo, size, side, near_only
):
    frame = Picture(np.asarray(photo("stop", size, side=side)))
    (sign,) = (each for each, _ in find_in_frame(stvo, frame, near_only).signs if each.sign_found)
    assert max(sign.classes, key=sign.classes.get) == STOP
