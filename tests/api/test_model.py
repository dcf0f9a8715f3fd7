import os

import pytest

from signsight.runtime.shipped import SHIPPED, shipped_model
from tests.support import STOP, crop, encoded, model_copy, run, serving, top

CROP = encoded(crop())


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    return [model_copy(root / name, name=name) for name in ("old", "new")]


@pytest.fixture(scope="module")
def both(folders):
    old, new = folders
    for picture in old.glob("pictures/*"):
        picture.unlink()
    (new / "pictures").mkdir(exist_ok=True)
    (new / "pictures" / f"{STOP}.png").write_bytes(CROP)
    with serving("--model-dir", old, "--model-dir", new, "--model", "new") as server:
        yield server.client


def names(client):
    listing = client.get("/models").json()
    return listing["default"], [each["name"] for each in listing["models"]]


def test_classes_are_listed_by_id_in_both_languages(client):
    classes = client.get("/classes").json()["classes"]
    assert [each["class_id"] for each in classes] == list(range(43))
    no_entry = {"name": "No entry", "name_de": "Verbot der Einfahrt", "stvo_code": "267"}
    assert classes[17].items() > no_entry.items()
    assert client.get("/classes/17").json() == classes[17]


def test_the_model_says_what_it_is_and_where_it_runs(client, model):
    facts = client.get("/model").json()
    assert (facts["name"], facts["version"]) == ("gtsrb", model.version)
    assert facts["provider"] in ("cpu", "cuda")
    assert facts["preprocessing"]["size"] == 32
    assert facts["scores"] == model.manifest.scores


def test_the_shipped_models_are_served_and_gtsrb_is_the_default(client):
    assert names(client) == ("gtsrb", list(SHIPPED))


@pytest.mark.parametrize("name", SHIPPED)
def test_every_route_answers_with_the_model_that_is_named(client, name):
    chosen = {"model": name}
    results = [
        client.post("/predict", params=chosen, content=CROP).json(),
        client.post("/predict", data=chosen, files={"file": CROP}).json(),
        client.post("/explain", params=chosen, content=CROP).json(),
        *client.post("/detect", params=chosen, content=CROP).json()["signs"],
        *client.post("/predict/batch", params=chosen, files={"files": CROP}).json()["results"],
    ]
    assert [(each["model"]["name"], top(each)) for each in results] == [(name, STOP)] * 5
    facts = client.get("/model", params=chosen).json()
    assert facts["name"] == client.get(f"/v2/models/{name}").json()["name"] == name
    assert len(client.get("/classes", params=chosen).json()["classes"]) == facts["class_count"]


def test_model_folders_are_served_instead_of_the_shipped_ones(both):
    assert names(both) == ("new", ["old", "new"])
    assert both.post("/predict", content=CROP).json()["model"]["name"] == "new"


@pytest.mark.parametrize("count", [1, 2])
def test_the_variable_names_one_folder_or_several(folders, count):
    with serving(model_dir=os.pathsep.join(map(str, folders[:count]))) as server:
        assert names(server.client) == ("old", ["old", "new"][:count])


@pytest.mark.parametrize(
    ("method", "route"),
    [("POST", "/predict"), ("POST", "/detect"), ("GET", "/classes"), ("GET", "/v2/models/gtsrb")],
)
def test_an_unknown_model_is_404_and_lists_the_served_ones(both, method, route):
    query = {} if "v2" in route else {"model": "gtsrb"}
    reply = both.request(method, route, params=query, content=CROP if method == "POST" else None)
    assert reply.status_code == 404
    assert "old, new" in reply.text


def test_a_class_has_the_picture_in_its_folder_or_none(both):
    picture = both.get(f"/classes/{STOP}/picture")
    assert (picture.headers["content-type"], picture.content) == ("image/png", CROP)
    assert both.get(f"/classes/{STOP}/picture?model=old").status_code == 404
    assert [each["pictures"] for each in both.get("/models").json()["models"]] == [False, True]


@pytest.mark.parametrize(("class_id", "status"), [(43, 404), (-1, 404), ("stop", 422)])
def test_an_unknown_class_is_a_problem(client, class_id, status):
    for route in (f"/classes/{class_id}", f"/classes/{class_id}/picture"):
        assert client.get(route).json()["status"] == status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "other"], "Choose from gtsrb"),
        (["--model-dir", shipped_model()] * 2, 'another "name"'),
    ],
)
def test_an_unclear_choice_of_models_stops_the_start_with_one_line(arguments, cause):
    outcome = run("signsight", "serve", "--port", 0, *arguments)
    (line,) = outcome.stderr.splitlines()
    assert outcome.returncode == 1
    assert cause in line


def test_a_loaded_model_outlives_its_folder(tmp_path):
    folder = model_copy(tmp_path / "model")
    with serving("--model-dir", folder) as server:
        folder.rename(tmp_path / "replaced")
        assert server.client.post("/explain", content=CROP).json()["feature_maps"]
        assert server.client.get("/openapi.json").status_code == 200
