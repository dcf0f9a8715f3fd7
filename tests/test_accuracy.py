"""Regression floors for the shipped models, through HTTP with default settings."""

import csv
import json
from functools import cache

import numpy as np
import pytest
from PIL import Image

import signsight
from signsight.runtime.shipped import shipped_model
from signsight_train.datasets.files import unpacked
from signsight_train.scoring.cases import labelled_cases
from signsight_train.scoring.crops import ScoredCrops, score
from signsight_train.scoring.predictors import ServerPredictor
from tests.support import known_fault

# A little beyond the model cards' figures, since processors round 8-bit sums differently.
LEAST = {
    ("gtsrb", "gtsrb-test.zip"): {"pictures": 12_630, "accuracy": 0.996, "recognized": 0.985},
    ("stvo", "gtsrb-test.zip"): {"pictures": 12_630, "accuracy": 0.99, "recognized": 0.99},
    ("gtsrb", "web-pictures"): {"pictures": 182, "recognized_and_right": 0.945},
    ("stvo", "web-pictures"): {"pictures": 182, "recognized_and_right": 0.965},
    ("gtsrb", "gtsign-test-sample.zip"): {"recognized_and_right": 0.96},
    ("stvo", "gtsign-test-sample.zip"): {"accuracy": 0.965},
}
MOST = {
    ("gtsrb", "gtsrb-test.zip"): {"calibration_error": 0.015},
    ("gtsrb", "web-pictures"): {"unknown_recognized": 0.1},
    ("gtsrb", "gtsign-test-sample.zip"): {"unknown_recognized": 0.035},
    ("stvo", "gtsign-test-sample.zip"): {"calibration_error": 0.025},
}
# The README's headline figures. Most of their pictures cannot come with the tests, so these
# floors hold the scores that `make models` records beside the weights.
HEADLINES = [
    ("gtsrb", "DE: gtsrb", "accuracy", 0.997),
    ("gtsrb", "DE: gtsdb", "recall", 0.965),
    ("gtsrb", "DE: gtsdb", "precision", 0.985),
    ("world", "DE: gtsign", "accuracy", 0.97),
    ("world", "DE: gtsdb", "recall", 0.97),
    ("world", "DE: gtsdb", "precision", 0.975),
    ("world", "FR: france", "recall", 0.89),
    ("world", "CN: china", "recognized_and_right", 0.865),
]


def expected_rows(folder):
    return list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))


def outcome(client, file, model):
    """The status, and the class as expected.csv writes it."""
    reply = client.post("/predict", params={"model": model}, files={"file": file.read_bytes()})
    if not reply.is_success:
        return str(reply.status_code), ""
    result = reply.json()
    return "200", str(result["predictions"][0]["class_id"] if result["recognized"] else -1)


@pytest.fixture(scope="module")
def figures_of(server, test_data):
    """A function that scores a model on a set of pictures, and remembers the figures."""

    @cache
    def figures(name, pictures):
        model = signsight.load(name)
        with unpacked(test_data / pictures) as folder:
            cases, about = labelled_cases(folder, model.classes)
            outcomes = score(cases, ServerPredictor(server.url, model), pictures)
        return ScoredCrops(pictures, about, outcomes).figures()

    return figures


@pytest.mark.parametrize(("name", "pictures"), LEAST)
def test_a_shipped_model_keeps_its_scores(figures_of, name, pictures):
    figures = figures_of(name, pictures)
    for figure, least in LEAST[name, pictures].items():
        assert figures[figure] >= least, figure
    for figure, most in MOST.get((name, pictures), {}).items():
        assert figures[figure] <= most, figure


@pytest.mark.parametrize(("name", "pictures", "figure", "least"), HEADLINES)
def test_the_shipped_weights_were_scored_above_the_headline_floors(name, pictures, figure, least):
    metrics = json.loads((shipped_model(name) / "metrics.json").read_bytes())
    assert metrics["model"]["version"] == signsight.load(name).version
    assert metrics["sets"][pictures][figure] >= least


@pytest.mark.parametrize(
    ("model", "files", "count"),
    [("gtsrb", "awkward-files", 34), ("stvo", "awkward-files", 34), ("gtsrb", "failing-files", 14)],
)
def test_difficult_files_give_the_expected_answers(client, test_data, model, files, count):
    rows = expected_rows(test_data / files)
    assert len(rows) == count
    got = {row["file"]: outcome(client, test_data / files / row["file"], model) for row in rows}
    assert got == {row["file"]: (row["status"], row["class_id"]) for row in rows}


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("led-60.jpg", "274-60"),
        ("led-100.jpg", "274-100"),
        ("zone-30.jpg", "274.1"),
        ("zone-30-end.jpg", "274.2"),
        ("speed-25.jpg", None),
        ("crossed-out-red.jpg", None),
    ],
)
def test_stvo_gives_an_unusual_sign_no_wrong_meaning(stvo, test_data, file, code):
    result = stvo.predict(test_data / "failing-files" / file)
    assert (result.predictions[0].stvo_code if result.recognized else None) == code


@known_fault("It recognizes 3% of them.")
def test_gtsrb_seldom_recognizes_a_sign_that_it_lacks(figures_of):
    assert figures_of("gtsrb", "gtsign-test-sample.zip")["unknown_recognized"] <= 0.015


@pytest.mark.parametrize(
    "name", ["stvo", pytest.param("gtsrb", marks=known_fault("It reads 3 of the 30 as an 80."))]
)
def test_an_led_sign_is_seldom_misread_at_any_size(test_data, name):
    model, photo = signsight.load(name), Image.open(test_data / "failing-files" / "led-60.jpg")
    sizes = (np.array(photo.size) * scale for scale in np.linspace(0.35, 1.3, 30))
    results = [model.predict(photo.resize(size.astype(int).tolist())) for size in sizes]
    speeds = [each.predictions[0].speed_kmh for each in results if each.recognized]
    assert speeds.count(60) >= 20
    assert len(speeds) - speeds.count(60) <= 2
