import re


def test_classes_are_listed_by_id_in_both_languages(client):
    classes = client.get("/classes").json()["classes"]
    assert [each["class_id"] for each in classes] == list(range(43))
    assert classes[17] == {
        "class_id": 17,
        "name": "No entry",
        "name_de": "Verbot der Einfahrt",
        "stvo_code": "267",
        "category": "prohibitory",
    }


def test_the_model_says_what_it_is_and_where_it_runs(client, recognizer):
    model = client.get("/model").json()
    assert (model["name"], model["version"]) == ("gtsrb", recognizer.folder.manifest.version)
    assert model["provider"] in ("cpu", "cuda")
    assert model["preprocessing"]["size"] == 32
    assert model["scores"]["test_accuracy"] > 0.99


def test_the_schema_documents_every_error_with_an_example(client):
    responses = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["responses"]
    assert responses.keys() == {"200", "401", "408", "413", "415", "422", "503"}
    assert responses["413"]["content"]["application/problem+json"]["example"]["status"] == 413


def test_the_pages_name_no_other_host(client):
    for page in ("/", "/docs"):
        assert not re.search(r"https?://", client.get(page).text)


def test_an_unknown_route_is_a_problem_too(client):
    assert "/docs" in client.get("/nothing").json()["detail"]
    assert client.get("/predict").json()["status"] == 405
