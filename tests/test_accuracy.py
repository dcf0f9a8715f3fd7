"""Regression floors for the shipped model, through HTTP with default settings."""

import csv

from signsight_train.scoring.cases import labelled_cases
from signsight_train.scoring.predictors import ServerPredictor
from signsight_train.scoring.scores import score
from tests.support import top


def figures(server, recognizer, path):
    manifest = recognizer.folder.manifest
    predictor = ServerPredictor(server.url, manifest.version)
    return score("", labelled_cases(path, manifest.classes), predictor, 43).figures()


def test_gtsrb(server, recognizer, test_data):
    scores = figures(server, recognizer, test_data / "gtsrb-test.zip")
    assert scores["pictures"] == 12_630
    assert scores["accuracy"] >= 0.995
    assert scores["recognized"] >= 0.985
    assert scores["calibration_error"] <= 0.01


def test_web_pictures(server, recognizer, test_data):
    scores = figures(server, recognizer, test_data / "web-pictures")
    assert (scores["pictures"], scores["unknown_pictures"]) == (182, 34)
    assert scores["accuracy"] >= 0.97
    assert scores["recognized_and_right"] >= 0.94
    assert scores["unknown_recognized"] <= 0.1


def test_awkward_files(client, test_data):
    folder = test_data / "awkward-files"
    expected = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))

    def outcome(name):
        reply = client.post("/predict", files={"file": (name, (folder / name).read_bytes())})
        class_id = str(top(reply.json())) if reply.is_success else ""
        return {"file": name, "status": str(reply.status_code), "class_id": class_id}

    assert len(expected) == 34
    assert [outcome(row["file"]) for row in expected] == expected
