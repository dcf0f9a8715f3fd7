"""A track that has lost one sign and taken up another is split."""

from types import SimpleNamespace

import pytest

from signsight.primitives.box import Box
from signsight.surveying.scanning.detections import Detection
from signsight.surveying.tracking.observations import Observation
from signsight.surveying.tracking.switches import split_at_switches

DRIVE = SimpleNamespace(width=1920, height=1080, is_panorama=False)


def views(frames, class_id, side=40):
    detection = Detection(Box(900, 500, side, side), {class_id: 0.99}, [], 0)
    return [Observation.of(DRIVE, number, detection) for number in frames]


def test_a_stickers_track_that_takes_up_a_distant_sign_is_split_at_the_gap():
    sticker, sign = views(range(5), 3), views([14, 17], 38, side=12) + views(range(20, 25), 38)
    assert split_at_switches(sticker + sign) == [sticker, sign]


@pytest.mark.parametrize(
    "track",
    [
        views(range(5), 3) + views(range(14, 19), 3),
        views(range(5), 5, side=16) + views(range(14, 19), 3),
        views(range(5), 5) + views(range(5, 10), 3),
    ],
    ids=["hidden for a while", "misread from afar", "never lost"],
)
def test_one_signs_track_stays_whole(track):
    assert split_at_switches(track) == [track]
