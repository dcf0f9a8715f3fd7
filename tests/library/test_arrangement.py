import numpy as np
import pytest

from signsight import Box
from signsight.model.arrangement import arrange
from signsight.model.recognition import Recognition
from tests.support import SPEED_50, STOP

DISC, PANEL = Box(120, 110, 60, 60), Box(100, 100, 100, 100)


def seen(box, class_id, confidence, score):
    return Recognition(box, np.zeros(1), np.eye(43, dtype="f")[class_id] * confidence, score)


@pytest.mark.parametrize("confidence", [0.4, 1])
def test_a_loose_box_gives_way_to_a_surer_one_round_the_same_sign(model, confidence):
    found = [seen(PANEL, SPEED_50, confidence, score=0.7), seen(DISC, SPEED_50, 1, score=0.9)]
    assert [each.box for each in arrange(found, model.classes)] == [DISC]


@pytest.mark.parametrize(("class_id", "confidence"), [(SPEED_50, 0.01), (STOP, 1)])
def test_a_sign_within_another_one_is_not_reported(model, class_id, confidence):
    found = [seen(PANEL, class_id, confidence, score=0.7), seen(DISC, SPEED_50, 1, score=0.9)]
    assert [each.box for each in arrange(found, model.classes)] == [PANEL]
