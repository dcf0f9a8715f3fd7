"""What a sign says, and the country that it stands in, through each route."""

import json

import numpy as np
import pytest
import tritonclient.http as triton

from signsight.runtime.shipped import shipped_model
from tests.support import (
    LIMITS,
    STOP,
    YIELD,
    border_model,
    crop,
    crowded_sheet,
    encoded,
    serving,
    top,
)

CROP = encoded(crop())
HOURS = "Mo-Fr 07:00-17:00"
RULE = {"maxspeed:conditional": f"30 @ ({HOURS})"}
READ = {"text", "value", "unit", "hours", "osm_tags"}


@pytest.fixture(scope="module")
def border(tmp_path_factory):
    folder = border_model(tmp_path_factory.mktemp("models") / "border")
    with serving("--model-dir", folder, "--model-dir", shipped_model()) as server:
        yield server


def by_every_route(client, picture, **query):
    """The most prominent sign, from each picture route."""
    sent = {"params": query, "content": picture}
    batch = client.post("/predict/batch", params=query, files={"files": picture})
    return [
        client.post("/predict", **sent).json(),
        client.post("/explain", **sent).json(),
        client.post("/detect", **sent).json()["signs"][0],
        batch.json()["results"][0],
    ]


def infer(server, model, picture, **parameters):
    image = triton.InferInput("image", [1], "BYTES")
    image.set_data_from_numpy(np.array([picture], dtype=object))
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        return client.infer(model, [image], parameters=parameters)


def test_every_route_reads_a_sign_and_its_plate(client):
    _, height = client.post("/detect?model=stvo", content=LIMITS.read_bytes()).json()["signs"]
    assert (height["value"], height["unit"], height["traffic_sign"]) == (3.8, "m", "DE:265[3.8]")
    for sign in by_every_route(client, LIMITS.read_bytes(), model="stvo"):
        assert (sign["complete"], sign["osm_tags"]) == (True, RULE)
        assert sign["plates"][0]["hours"] == HOURS


def test_read_false_leaves_the_sign_incomplete(client):
    for sign in by_every_route(client, LIMITS.read_bytes(), model="stvo", read=False):
        assert sign["complete"] is False
        assert not READ & {*sign, *sign["plates"][0]}


def test_the_tensors_hold_what_was_read_and_are_empty_for_the_rest(server):
    reply = infer(server, "stvo", LIMITS.read_bytes())
    assert json.loads(reply.as_numpy("osm_tags")[0]) == RULE
    assert json.loads(reply.as_numpy("plates")[0])[0]["hours"] == HOURS
    assert (reply.as_numpy("complete")[0], reply.as_numpy("value")[0]) == (True, b"")
    unread = infer(server, "stvo", LIMITS.read_bytes(), read=False)
    assert (unread.as_numpy("complete")[0], unread.as_numpy("osm_tags")[0]) == (False, b"")


@pytest.mark.parametrize(("country", "code"), [("fr", "AB4"), ("DE", "206"), (None, None)])
def test_the_country_chooses_the_code(border, country, code):
    query = {"country": country} if country else {}
    for sign in by_every_route(border.client, CROP, **query):
        assert (top(sign), sign["predictions"][0].get("code")) == (STOP, code)
    assert border.client.get(f"/classes/{STOP}", params=query).json().get("code") == code
    assert infer(border, "border", CROP, **query).as_numpy("code")[0, 0].decode() == (code or "")


def test_a_country_has_its_own_classes_and_pictures(border):
    get = border.client.get
    assert get("/model").json()["countries"] == ["DE", "FR"]
    classes = get("/classes?country=FR").json()["classes"]
    assert {each["class_id"]: each["code"] for each in classes} == {YIELD: "AB3a", STOP: "AB4"}
    assert get("/classes/0?country=FR").status_code == 404
    assert get(f"/classes/{STOP}/picture?country=FR").content == encoded(crop(side=50))
    assert get(f"/classes/{STOP}/picture?country=DE").content != encoded(crop(side=50))


def test_a_country_that_the_model_lacks_is_refused_with_those_that_it_has(border):
    for reply in (
        border.client.post("/predict?country=IT", content=CROP),
        border.client.post("/predict/batch?country=IT", files={"files": CROP}),
        border.client.get("/classes?country=IT"),
    ):
        assert (reply.status_code, "DE, FR" in reply.text) == (422, True)
    with pytest.raises(triton.InferenceServerException, match=r"422.*DE, FR"):
        infer(border, "border", CROP, country="IT")
    elsewhere = border.client.post("/predict?model=gtsrb&country=FR", content=CROP)
    assert "choose the model border" in elsewhere.json()["detail"]


def test_only_a_crowded_picture_is_reported_as_truncated(client):
    files = [("files", crowded_sheet()), ("files", CROP)]
    crowded, plain = client.post("/predict/batch?detect=true", files=files).json()["results"]
    assert (crowded["truncated"], "truncated" in plain) == (True, False)
    assert client.post("/detect", content=crowded_sheet()).json()["truncated"] is True
