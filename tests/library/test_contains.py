"""The signs that a board shows: they are listed in every output, and set no rule."""

import json
from dataclasses import replace

import pytest

from signsight.api.routes.tensors import InferRequest, write_response
from signsight.cli.annotate.drawing import annotated
from signsight.cli.formats import WRITERS
from signsight.cli.inputs import InputFile
from signsight.cli.predict_worker import Record
from signsight.model.tasks import Detect, Keywords
from signsight.picture import Picture
from signsight.text.results_table import rows_of
from tests.support import LIMITS


@pytest.fixture(scope="module")
def board(stvo):
    """The example's height limit, made to show its speed limit with the plate below that."""
    signs = stvo.detect(LIMITS)
    speed, height = (next(s for s in signs if bool(s.plates) is wanted) for wanted in (True, False))
    assert speed.rule
    return replace(height, contains=[speed])


def printed(output, model, board, capsys):
    task = Detect(model, Keywords(5, 0.5, True, None))
    writer = WRITERS[output](task, [InputFile(str(LIMITS), LIMITS.parent, False)])
    writer.write(Record(str(LIMITS), None, {"signs": [board.to_dict()]}))
    writer.finish()
    return capsys.readouterr().out


def test_a_contained_sign_has_its_class_and_plates_but_no_rule(board):
    (shown,), (body,) = board.contains, board.to_dict()["contains"]
    assert (shown.rule, shown.osm_tags, shown.traffic_sign, shown.complete) == (None,) * 3 + (
        False,
    )
    assert (body["predictions"][0]["speed_kmh"], len(body["plates"])) == (30, 1)
    assert not {"rule", "osm_tags", "traffic_sign"} & body.keys()


def test_a_sign_that_shows_no_other_has_an_empty_list(stvo):
    assert stvo.predict(LIMITS).to_dict()["contains"] == []


def test_a_contained_sign_has_a_csv_row_that_points_to_its_board(board):
    rows = rows_of([board.to_dict()] * 2, truncated=False)
    assert [row.get("contained_in") for row in rows] == [None, 1, None, 3]
    assert (rows[1]["meaning"], rows[1].get("osm_tags")) == ("speed_limit_30", None)


def test_a_contained_sign_and_its_plate_are_coco_annotations(stvo, board, capsys):
    annotations = json.loads(printed("coco", stvo, board, capsys))["annotations"]
    assert [each["attributes"].get("contained_in") for each in annotations] == [None, "1", "1"]


def test_the_table_lists_a_contained_sign_below_its_board(stvo, board, capsys):
    _, shown = printed("table", stvo, board, capsys).split("showing a sign")
    assert "Speed limit (30 km/h)" in shown


def test_the_open_inference_reply_has_the_contained_signs_as_json(board):
    image = {"name": "image", "datatype": "BYTES", "shape": [1]}
    request = InferRequest(inputs=[image], outputs=[{"name": "contains"}])
    (output,) = json.loads(write_response(request, [board.to_dict()])[0])["outputs"]
    assert json.loads(output["data"][0]) == board.to_dict()["contains"]


def test_an_annotated_picture_outlines_a_contained_sign(board):
    picture, box = Picture(LIMITS.read_bytes()), board.contains[0].box.grown(1.2).rounded()
    with_it, without = (annotated(picture, [each]) for each in (board, replace(board, contains=[])))
    left, top, right, bottom = box.corners()
    assert (with_it[top:bottom, left:right] != without[top:bottom, left:right]).any()
