"""Which of a frame's low-confidence boxes a survey goes on to track."""

from types import SimpleNamespace

import pytest

from signsight.model.results.result import Signs
from signsight.primitives.box import Box
from signsight.surveying.scanning.search import _with_weak_detections


@pytest.mark.parametrize(("plate_is_recognized", "is_tracked"), [(True, False), (False, True)])
def test_a_faint_sign_is_tracked_unless_its_box_is_a_recognized_plate(
    plate_is_recognized, is_tracked
):
    below = Box(100, 145, 40, 20)
    plate = SimpleNamespace(box=below, recognized=plate_is_recognized)
    sign = SimpleNamespace(box=Box(100, 100, 40, 40), plates=[plate], sign_found=True)
    faint = SimpleNamespace(box=below, plates=[], confidence=0.1)
    assert (faint in _with_weak_detections(Signs([sign], faint=[faint]))) == is_tracked
