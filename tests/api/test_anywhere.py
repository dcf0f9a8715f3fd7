"""The options `country`, `location` and `lang`, and the model that they select."""

import base64
import io

import pytest
from PIL import Image

from signsight.api.served_models import ServedModels
from signsight.settings import Settings
from signsight.translation import LANGUAGES, messages
from tests.support import (
    LYON,
    STOP,
    border_model,
    crop,
    encoded,
    eventually,
    geotagged,
    model_copy,
    serving,
    unknown_to_gtsrb,
)

CROP = encoded(crop("no-entry"))
IN_LYON = {"location": "45.7612,4.8345", "lang": "fr"}


def infer(client, model, **parameters):
    image = {"name": "image", "datatype": "BYTES", "shape": [1]}
    inputs = [image | {"data": [base64.b64encode(CROP).decode()]}]
    return client.post(
        f"/v2/models/{model}/infer", json={"inputs": inputs, "parameters": parameters}
    )


def test_a_location_and_a_language_are_all_that_a_call_needs(client, world):
    reply = client.post("/predict", params=IN_LYON, files={"file": CROP})
    result, best = reply.json(), reply.json()["predictions"][0]
    assert (result["model"]["name"], result["country"]) == ("world", "FR")
    assert (best["meaning"], best["code"], best["name"]) == ("no_entry", "B1", "Sens interdit")
    assert result == world.predict(CROP, **IN_LYON).to_dict()
    assert reply.headers["content-language"] == "fr"
    drawing = client.get(best["picture_url"]).content
    assert drawing == world.class_picture(best["class_id"], "FR")
    assert Image.open(io.BytesIO(drawing)).format == "PNG"


def test_every_picture_route_takes_a_location_and_a_language(client):
    results = [
        client.post("/predict", data=IN_LYON, files={"file": CROP}).json(),
        client.post("/explain", params=IN_LYON, content=CROP).json(),
        *client.post("/detect", params=IN_LYON, content=CROP).json()["signs"],
        *client.post("/predict/batch", params=IN_LYON, files={"files": CROP}).json()["results"],
    ]
    answers = [(each["country"], each["predictions"][0]["name"]) for each in results]
    assert answers == [("FR", "Sens interdit")] * 4


def test_the_open_inference_route_takes_a_location_and_a_language(client):
    reply = infer(client, "world", **IN_LYON)
    first = {each["name"]: each["data"][0] for each in reply.json()["outputs"]}
    assert (first["country"], first["meaning"], first["name"]) == (
        "FR",
        "no_entry",
        "Sens interdit",
    )
    assert first["description"]
    assert client.get(first["picture_url"]).status_code == 200
    assert reply.headers["content-language"] == "fr"
    assert "choose the model" in infer(client, "gtsrb", **IN_LYON).json()["error"]


def test_a_plain_request_gets_gtsrb_and_only_meaning_as_a_new_field(client):
    reply = client.post("/predict", content=geotagged(crop(), LYON))
    result = reply.json()
    assert (result["model"]["name"], "content-language" in reply.headers) == ("gtsrb", False)
    assert result.keys() == {"predictions", "recognized", "sign_found", "box", "model"}
    released = {"class_id", "name", "probability", "stvo_code", "name_de", "code"}
    assert result["predictions"][0].keys() == released | {"meaning"}


def test_the_call_that_gtsrbs_hint_advises_names_the_sign(client):
    picture = unknown_to_gtsrb()
    hint = client.post("/predict", content=picture).json()["hint"]
    assert "model=world" in hint
    assert client.post("/detect", content=picture).json()["hint"] == hint
    advised = client.post("/predict?model=world", content=picture).json()
    assert advised["recognized"]
    assert "hint" not in advised


def test_there_is_no_hint_without_a_sign_or_where_world_is_not_served(client):
    assert "hint" not in client.post("/predict", content=encoded(Image.new("RGB", (99, 99)))).json()
    alone = ServedModels(Settings(model_dir=["gtsrb"])).default.predict(unknown_to_gtsrb())
    assert (alone.sign_found, alone.recognized, alone.hint) == (True, False, None)


@pytest.mark.parametrize("route", ["/predict", "/classes", "/countries"])
def test_auto_follows_accept_language_and_says_so_to_caches(client, route):
    def ask(lang, accepted):
        method, content = ("POST", CROP) if route == "/predict" else ("GET", None)
        options = {"params": {"lang": lang}, "headers": {"Accept-Language": accepted}}
        return client.request(method, route, content=content, **options)

    for accepted, lang in (("sv, de-CH;q=0.8, en;q=0.5", "de"), ("sv", "en")):
        negotiated, named = ask("auto", accepted), ask(lang, "pl")
        assert negotiated.json() == named.json()
        assert negotiated.headers["content-language"] == lang
        assert (negotiated.headers["vary"], named.headers.get("vary")) == ("Accept-Language", None)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("location=40,-30", ("at sea", "country")),
        ("location=4.83,245.76", ("out of range", "-180 to 180")),
        ("lang=sv", ("'sv'", *LANGUAGES)),
        ("country=UK", ("'UK'", "ISO 3166")),
        ("country=IT&model=stvo", ("lacks the country", "choose the model world")),
    ],
)
def test_a_bad_place_or_language_is_422_with_the_cause_and_the_choices(client, query, words):
    for reply in (client.post(f"/predict?{query}", content=CROP), client.get(f"/classes?{query}")):
        assert reply.status_code == 422
        assert [word for word in words if word not in reply.json()["detail"]] == []


def test_no_position_reaches_the_log_or_the_metrics(server, client):
    for path in ("/predict?location=45.7612,4.8345", "/predict?location=45.7612,-34.8345"):
        client.post(path, content=CROP)
    client.post("/predict?model=world", content=geotagged(crop(), (45.7612, 4.8345)))
    mistyped = client.post("/predict&location=45.7612,4.8345", content=CROP)
    eventually(lambda: mistyped.headers["x-request-id"] in server.log_file.read_text())
    labels = [line.rpartition(" ")[0] for line in client.get("/metrics").text.splitlines()]
    assert "45.7612" not in server.log_file.read_text() + "".join(labels)


def test_classes_come_in_the_language_with_mapillarys_labels(client):
    classes = client.get("/classes?location=41.9,12.5&lang=de").json()["classes"]
    (stop,) = (each for each in classes if each["class_id"] == STOP)
    assert (stop["name"], stop["mapillary"]) == (stop["name_de"], "regulatory--stop")
    assert all(each["description"] and "code" not in each for each in classes)
    assert client.get(f"/classes/{STOP}?country=IT&lang=de").json() == stop


def test_the_countries_are_listed_with_their_names_in_the_language(client):
    listed = {
        each["country"]: each for each in client.get("/countries?lang=fr").json()["countries"]
    }
    facts = {"model": "world", "has_codes": False, "speed_unit": "mph"}
    assert listed["GB"] == {"country": "GB", "name": "Royaume-Uni", **facts}
    assert listed["DE"]["has_codes"]
    assert [each["name"] for each in client.get("/countries?model=stvo").json()["countries"]] == [
        "Germany"
    ]


@pytest.fixture(scope="module")
def beside_world(tmp_path_factory):
    own = border_model(tmp_path_factory.mktemp("beside") / "border")
    with serving("--model-dir", own, "--model-dir", "world", api_key="secret") as server:
        server.client.headers["X-API-Key"] = "secret"
        yield server.client


@pytest.mark.parametrize(
    ("query", "name"),
    [("", "border"), ("country=FR", "border"), ("country=IT", "world"), ("model=world", "world")],
)
def test_ones_own_default_keeps_its_countries_and_world_gets_the_others(beside_world, query, name):
    assert beside_world.post(f"/predict?{query}", content=CROP).json()["model"]["name"] == name
    counters = beside_world.get("/metrics").text.splitlines()
    (seconds,) = (line for line in counters if f'model_seconds_total{{model="{name}"' in line)
    assert float(seconds.split()[-1]) > 0


def test_a_folder_of_a_shipped_models_name_is_still_that_folder(tmp_path, monkeypatch):
    model_copy(tmp_path / "world", name="mine")
    monkeypatch.chdir(tmp_path)
    assert ServedModels(Settings(model_dir=["world"])).default.name == "mine"


def test_the_pages_texts_need_no_key(beside_world):
    def get(path):
        return beside_world.get(path, headers={"X-API-Key": "", "Accept-Language": "pl"})

    assert get("/translations/fr").json() == messages("fr", "page") != {}
    assert get("/translations/auto").headers["content-language"] == "pl"
    assert {"lang": "pl", "name": "Polski"} in get("/translations").json()["languages"]
    assert (get("/translations/sv").status_code, get("/countries").status_code) == (422, 401)
