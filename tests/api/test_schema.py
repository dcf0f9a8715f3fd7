import base64
import json
import re
from urllib.parse import urljoin

import pytest

from signsight.runtime.shipped import shipped_model
from tests.support import ROOT, model_copy, serving

INFER = "/v2/models/{name}/infer"
PHOTO = (ROOT / "examples/stop.jpg").read_bytes()


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """Other ids and names than the shipped models', no pictures of its classes, and no locator."""
    count = len(json.loads((shipped_model() / "model.json").read_bytes())["classes"])
    classes = [{"class_id": 100 + number, "name": f"Panneau {number}"} for number in range(count)]
    folder = model_copy(tmp_path_factory.mktemp("own") / "model", name="mine", classes=classes)
    manifest = json.loads((folder / "model.json").read_bytes())
    del manifest["checksums"]["locator.onnx"]
    (folder / "model.json").write_text(json.dumps(manifest))
    for picture in folder.glob("pictures/*"):
        picture.unlink()
    with serving("--model-dir", folder) as server:
        yield server.client


def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(path, *each) for path, methods in paths.items() for each in methods.items()]


def try_it_out(client, path, method, operation, picture=PHOTO, name=None, params=None, **more):
    """Send what /docs fills in by itself, and a picture where it asks for a file."""
    given = {"path": {}, "query": dict(params or {})}
    for parameter in operation.get("parameters", []):
        value = parameter.get("example", parameter["schema"].get("default"))
        if name and parameter["name"] in ("model", "name"):
            value = name
        if value is not None:
            given[parameter["in"]][parameter["name"]] = value
    bodies, body = operation.get("requestBody", {}).get("content", {}), {}
    if form := bodies.get("multipart/form-data"):
        body = {"files": dict.fromkeys(form["schema"]["required"], ("stop.png", picture))}
    elif bodies:
        body = {"json": bodies["application/json"]["example"]}
    route = path.format(**given["path"])
    return client.request(method, route, params=given["query"], **body, **more)


@pytest.mark.parametrize("served", ["client", "own_model"])
def test_every_example_runs_as_given_and_shows_the_fields_of_the_real_answer(request, served):
    client = request.getfixturevalue(served)
    paths = client.get("/openapi.json").json()["paths"]
    assert "/v2/models/{name}/infer" in paths
    for path, methods in paths.items():
        for method, operation in methods.items():
            reply = try_it_out(client, path, method, operation)
            assert reply.status_code == 200, (path, reply.text)
            if shown := operation["responses"]["200"]["content"].get("application/json"):
                real = {name for name, value in reply.json().items() if value is not None}
                assert shown["example"].keys() >= real, path


@pytest.mark.parametrize("served", ["client", "own_model"])
def test_each_example_of_an_answer_is_the_answer_to_the_example_picture(request, served):
    client = request.getfixturevalue(served)
    paths = client.get("/openapi.json").json()["paths"]
    infer = paths[INFER]["post"]["requestBody"]["content"]["application/json"]["example"]
    picture = base64.b64decode(infer["inputs"][0]["data"][0])
    for path, method, operation in operations(client):
        shown = operation["responses"]["200"]["content"].get("application/json")
        is_cut_short = path in ("/classes", "/countries", "/explain")
        if shown and not is_cut_short and path != "/survey":  # A survey's example shows a drive.
            assert try_it_out(client, path, method, operation, picture).json() == shown["example"]


def test_each_example_of_a_refusal_is_what_that_route_says(client):
    provocations = {
        "404": {"name": "other"},
        "415": {"headers": {"Content-Encoding": "gzip"}},
        "422": {"params": {"size": 1}},
    }
    for path, method, operation in operations(client):
        for status in provocations.keys() & operation["responses"].keys():
            (shown,) = operation["responses"][status]["content"].values()
            reply = try_it_out(client, path, method, operation, **provocations[status])
            assert (reply.status_code, reply.json()) == (int(status), shown["example"]), path


def test_the_examples_are_those_of_the_served_model(own_model):
    schema = own_model.get("/openapi.json").text
    assert "Panneau" in schema
    assert "gtsrb" not in schema


def test_calls_from_docs_keep_a_proxys_prefix(client):
    (server,) = client.get("/openapi.json").json()["servers"]
    assert urljoin("https://host/signs/openapi.json", server["url"]) == "https://host/signs/"
    assert "url: 'openapi.json'" in client.get("/docs").text


def test_no_reply_is_a_union_that_a_generated_client_would_merge(client):
    unions = []

    def note_union(node):
        unions.extend(node[word] for word in ("anyOf", "oneOf") if word in node)
        return node

    client.get("/openapi.json").json(object_hook=note_union)
    assert unions
    assert all(members[1:] == [{"type": "null"}] for members in unions)


def test_generated_clients_get_plain_names_for_their_methods(client):
    paths = client.get("/openapi.json").json()["paths"].values()
    names = {operation["operationId"] for methods in paths for operation in methods.values()}
    assert names > {"predict", "predict_batch", "detect", "explain", "classes", "model", "infer"}


def test_the_schema_documents_every_error_with_an_example(client):
    responses = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["responses"]
    assert responses.keys() == {"200", "401", "404", "408", "413", "415", "422", "503"}
    assert responses["413"]["content"]["application/problem+json"]["example"]["status"] == 413


def test_the_pages_name_no_other_host(client):
    for page in ("/", "/docs"):
        assert not re.search(r"https?://", client.get(page).text)


def test_an_unknown_route_is_a_problem_too(client):
    assert "/docs" in client.get("/nothing").json()["detail"]
    assert client.get("/predict").json()["status"] == 405
