import numpy as np
import pytest

from signsight import Box
from signsight.model.results.query import Query
from signsight.model.search import Depth, Search
from signsight.model.stages.arrange import meant_by
from signsight.model.stages.candidates import Candidates
from signsight.model.stages.select import select
from signsight.picture import Picture
from tests.support import SPEED_50, STOP

DISC, PANEL = Box(120, 110, 60, 60), Box(100, 100, 100, 100)
SEARCH = Search(Picture(np.zeros((400, 400, 3), np.uint8)), (Depth.FINE,))


@pytest.fixture
def listed(model):
    def results(*located, search=SEARCH):
        """Select among boxes, each given with its class, confidence and objectness."""
        _, classes, confidences, objectness = zip((None, STOP, 0, 0), *located, strict=True)
        batch = Candidates([search.picture], [search.frame], [False], [False])
        batch.add_located(0, [box for box, *_ in located], is_truncated=False)
        batch.views, batch.first_views = [np.zeros(1)], [0] * len(classes)
        batch.probabilities = np.eye(43, dtype="f")[list(classes)] * np.array(confidences)[:, None]
        batch.objectness = np.array(objectness)
        batch.sign_found, batch.on_board = batch.objectness > 0, batch.objectness < 0
        select(batch, [search], model.vocabulary(None))
        every = batch.results(Query(model.vocabulary(None)))
        return [every[row] for row in batch.listed.get(0, [0])]

    return results


@pytest.fixture
def selected(listed):
    return lambda *located, **options: [each.box for each in listed(*located, **options)]


def test_an_unnamed_panel_contains_its_sign_but_a_named_sign_has_only_parts(listed):
    (panel,) = listed((PANEL, SPEED_50, 0.01, 0.7), (DISC, SPEED_50, 1, 0.9))
    (sign,) = listed((PANEL, STOP, 1, 0.7), (DISC, SPEED_50, 1, 0.9))
    assert ([each.box for each in panel.contains], sign.contains) == ([DISC], [])


@pytest.mark.parametrize("confidence", [0.4, 1])
def test_a_loose_box_gives_way_to_a_surer_one_round_the_same_sign(selected, confidence):
    assert selected((PANEL, SPEED_50, confidence, 0.7), (DISC, SPEED_50, 1, 0.9)) == [DISC]


@pytest.mark.parametrize(("class_id", "confidence"), [(SPEED_50, 0.01), (STOP, 1)])
def test_a_sign_within_another_one_is_not_reported(selected, class_id, confidence):
    assert selected((PANEL, class_id, confidence, 0.7), (DISC, SPEED_50, 1, 0.9)) == [PANEL]


def test_the_frame_is_the_answer_if_every_sign_lies_outside_a_panoramas_band(selected):
    picture = Picture(np.zeros((400, 800, 3), np.uint8))
    picture.is_panorama = True
    search = Search(picture, (Depth.FINE,))
    assert selected((Box(100, 45, 60, 60), STOP, 1, 0.9), search=search) == [search.frame]


def test_a_loose_box_means_the_sign_that_it_holds_and_not_a_larger_one_that_it_cuts(listed):
    above, held = Box(100, 20, 120, 120), Box(120, 145, 80, 80)
    signs = listed((above, STOP, 1, 0.9), (held, SPEED_50, 1, 0.9))
    assert meant_by(Box(90, 70, 140, 220), signs).box == held
