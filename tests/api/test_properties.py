import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import crop, encoded, run

KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "PPM"]
FILES = {kind: encoded(crop(side=48), kind, orientation=6) for kind in KINDS}
ROUTES = ["/predict", "/detect", "/explain"]


@pytest.fixture(scope="module")
def schema(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


@st.composite
def mutated(draw):
    data = bytearray(FILES[draw(st.sampled_from(KINDS))])
    anywhere = st.integers(0, 200) | st.integers(0, len(data) - 1)  # Headers deserve more.
    for place, patch in draw(st.lists(st.tuples(anywhere, st.binary(max_size=4)), max_size=5)):
        data[place : place + len(patch)] = patch
    return bytes(data[: draw(st.none() | anywhere)])


@settings(max_examples=500)
@given(data=mutated(), route=st.sampled_from(ROUTES))
def test_a_mutated_picture_gets_a_documented_reply(client, schema, data, route):
    reply = client.post(route, content=data)
    assert reply.status_code in (200, 413, 415, 422)
    schema[route]["POST"].validate_response(reply)


@settings(max_examples=60)
@given(
    files=st.lists(st.tuples(st.text(min_size=1), mutated()), min_size=1, max_size=4),
    detect=st.booleans(),
)
def test_a_batch_of_them_gets_one_documented_entry_each(client, schema, files, detect):
    reply = client.post(
        "/predict/batch", params={"detect": detect}, files=[("files", f) for f in files]
    )
    assert len(reply.json()["results"]) == len(files)
    reply.request.read()  # schemathesis wants to see what was sent.
    schema["/predict/batch"]["POST"].validate_response(reply)


@settings(max_examples=100)
@given(box=st.lists(st.integers(-99, 10**6) | st.floats(-1, 50), min_size=4, max_size=4))
def test_any_box_is_answered_or_refused(client, box):
    reply = client.post("/predict", params={"box": ",".join(map(str, box))}, content=FILES["PNG"])
    assert reply.status_code in (200, 422)


def test_schemathesis_finds_no_reply_outside_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    outcome = run(
        *("schemathesis", "run", f"{server.url}/openapi.json", "--seed", 1, "--max-examples", 30),
        *("--checks", f"{checks},response_schema_conformance"),
        cwd=tmp_path,
    )
    assert outcome.returncode == 0, outcome.stdout
