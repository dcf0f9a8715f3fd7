import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import signsight
from examples.draw import sign
from signsight_train.errors import TrainingError
from signsight_train.locator.fit import _initial_network
from signsight_train.locator.network import Widths
from signsight_train.locator.saved import SavedLocator
from signsight_train.networks.weights import read_layers
from tests.support import BIN, crop, encoded, model_copy, overlap, photo, run, serving
from tests.training.support import train

BRIEFLY = ["--set", "training.batch_size=16", "--set", "training.refit_epochs=1"]
SMALL = ["--recipe", "lenet-classic", "--set", "training.batch_size=8"]


def metrics(folder):
    return json.loads((folder / "metrics.json").read_bytes())


@pytest.fixture(scope="module")
def own_model(own_signs, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "my model"
    extras = ["--locator", "gtsrb", "--tensorboard", out.with_name("logs")]
    options = ["--data", own_signs, "--out", out, "--set", "training.epochs=8", *BRIEFLY, *extras]
    outcome = run("signsight-train", "fit", *options)
    assert outcome.returncode == 0, outcome.stderr
    return out


def test_an_own_model_is_served_with_its_classes_the_locator_and_none_of_these(own_model):
    with serving("--model-dir", own_model) as server:
        classes = server.client.get("/classes").json()["classes"]
        found = server.client.post("/explain", content=encoded(photo("priority"))).json()
        blank = server.client.post("/predict", content=b"P5 8 8 255 " + bytes(64)).json()
        protocol = server.client.get("/v2/models/my-model").json()
    assert classes[1] == {"class_id": 1, "name": "Vorfahrtstraße"}
    assert (found["predictions"][0]["name"], found["recognized"]) == ("Vorfahrtstraße", True)
    assert overlap(found, 480, 110, 200) > 0.8
    assert blank["recognized"] is False
    assert protocol["outputs"][0]["shape"] == [-1, 3]


def test_fit_leaves_a_report_a_card_and_logs(own_model):
    report = (own_model / "report.html").read_text()
    assert "Halt &lt;b&gt;!" in report
    assert "Halt <b>" not in report
    assert "://" not in report
    assert metrics(own_model)["sets"]["test"]["accuracy"] == 1
    assert str(own_model.parent) not in (own_model / "MODEL_CARD.md").read_text()
    assert list(own_model.with_name("logs").rglob("events.out.*"))


def test_figures_from_before_a_refit_are_named_so(own_model):
    scores = signsight.load(own_model).manifest.scores
    assert list(scores) == ["validation_before_refit_accuracy", "test_accuracy"]
    assert "Not the saved network" in (own_model / "report.html").read_text()
    assert "Not the saved network" in (own_model / "MODEL_CARD.md").read_text()


def test_a_model_of_ones_own_takes_further_signs_too(own_model, tmp_path):
    for side in range(40, 100, 6):
        (tmp_path / "more/50").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"more/50/{side}.png").write_bytes(encoded(crop("50", side)))
    train("fit", "--from", own_model, "--data", tmp_path / "more", "--out", tmp_path / "model")
    model = signsight.load(tmp_path / "model")
    results = model.predict_many([crop(kind, 77) for kind in ("stop", "priority", "yield", "50")])
    assert [each.predictions[0].class_id for each in results] == [0, 1, 2, 3]
    assert model.has_locator


def test_evaluate_matches_classes_by_name(own_model, own_signs, tmp_path):
    for name in ("yield", "Vorfahrtstraße"):
        shutil.copytree(own_signs / "test" / name, tmp_path / "some" / name)
    (tmp_path / "some/yield/mislabelled.png").write_bytes(encoded(crop("stop")))
    train(
        "evaluate", "--model-dir", own_model, "--data", tmp_path / "some", "--out", tmp_path / "e"
    )
    scores = metrics(tmp_path / "e")["sets"]["some"]
    assert (scores["pictures"], scores["accuracy"]) == (5, 0.8)
    assert [each["recall"] for each in scores["classes"]] == [None, 1, 0.6667]


def test_a_killed_run_resumes_to_the_same_weights_and_spares_the_old_model(own_signs, tmp_path):
    old = model_copy(tmp_path / "model")
    before = (old / "model.json").read_bytes()
    command = ["fit", "--data", own_signs, *SMALL, "--set", "network.dropout=0.2"]
    command += ["--set", "training.epochs=60", "--set", "data.augment=true"]
    assert "--replace" in run("signsight-train", *command, "--out", old).stderr
    replacing = [*command, "--out", old, "--replace"]
    with subprocess.Popen([BIN / "signsight-train", *replacing], stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if line.startswith(b"Epoch 2/"))
        process.kill()
    assert (old / "model.json").read_bytes() == before

    checkpoint = tmp_path / "model.partial/epoch.npz"
    saved = checkpoint.read_bytes()
    checkpoint.write_bytes(b"")
    with pytest.raises(TrainingError, match=r"epoch\.npz is damaged"):
        train(*replacing)
    checkpoint.write_bytes(saved)
    assert "Resuming" in train(*replacing)
    train(*command, "--out", tmp_path / "unbroken")
    resumed, unbroken = (metrics(tmp_path / name)["training"] for name in ("model", "unbroken"))
    assert resumed["history"][-1]["loss"] == pytest.approx(
        unbroken["history"][-1]["loss"], abs=1e-4
    )
    assert (tmp_path / "model.old1" / "model.json").read_bytes() == before


def test_a_report_without_a_refit_is_true_and_a_useless_model_gets_a_warning(tmp_path, write):
    for number in range(30):
        write(tmp_path / f"noise/{'abcde'[number % 5]}/{number}.png", (206, 206))
    barely = ["--set", "training.epochs=1", "--set", "training.learning_rate=1e-9"]
    said = train("fit", "--data", tmp_path / "noise", *SMALL, *barely, "--out", tmp_path / "model")
    assert "Warning: This model recognizes only 0%" in said
    assert "Serve the model" not in said
    assert "recognizes only 0%" in (tmp_path / "model/MODEL_CARD.md").read_text()
    assert metrics(tmp_path / "model")["training"]["pictures_per_class"] == [5] * 5
    with (tmp_path / "model/mistakes.csv").open(encoding="utf-8-sig") as file:
        assert [row["width"] for row in csv.DictReader(file)] == ["206"] * 5


def test_fit_leaves_a_folder_of_other_files_alone(own_signs):
    outcome = run("signsight-train", "fit", "--data", own_signs, "--out", own_signs, "--replace")
    assert (outcome.returncode, "holds no model" in outcome.stderr) == (1, True)


def test_compare_runs_a_grid_with_repeats_and_resumes(own_signs, tmp_path):
    command = ["compare", "--data", own_signs, "--out", tmp_path, *SMALL, "--repeats", 2]
    command += ["--set", "training.epochs=1", "--grid", "network.dense=[[], [8]]"]
    assert train(*command).count("Epoch 1/1") == 4
    shutil.rmtree(next((tmp_path / "runs").iterdir()))
    assert train(*command).count("Epoch 1/1") == 1
    rows = list(csv.DictReader((tmp_path / "comparison.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["settings"], row["runs"], row["parameters"]) for row in rows] == [
        ("network.dense=[]", "2", "3775"),
        ("network.dense=[8]", "2", "5807"),
    ]
    assert "<div>network.dense=[8]</div>" in (tmp_path / "comparison.html").read_text()
    assert all(row["latency_ms"] and not row["latency_int8_ms"] for row in rows)
    assert {row["verdict"] for row in rows} == {"cannot be told apart"}


@pytest.fixture
def sources(tmp_path, write):
    """Write a miniature of the shipped models' training data, and return the options for it."""
    for label in range(43):
        for track in range(2):
            write(tmp_path / f"gtsrb/{label}/{track:05}_00000.png")
    for folder in ("scenes", "drawings"):
        (tmp_path / folder).mkdir()
    for number in (0, 1, 2, 600):
        photo().save(tmp_path / f"scenes/{number:05}.jpg")
    boxes = (f"{number:05}.ppm;480;110;679;309;14" for number in (0, 1, 2, 600))
    (tmp_path / "scenes/gt.txt").write_text("\n".join(boxes))
    for code, kind in (("206", "stop"), ("274-50", "50"), ("274-40", "40")):
        sign(kind).save(tmp_path / f"drawings/{code}.png")
    labels = "file,class_id\n206.png,14\n274-50.png,2\n274-40.png,-1"
    (tmp_path / "drawings/labels.csv").write_text(labels)
    data = ["--data", tmp_path / "gtsrb", "--scenes", tmp_path / "scenes"]
    return [*data, "--drawings", tmp_path / "drawings"]


def test_a_locator_of_the_released_design_can_be_kept_as_the_refiner(tmp_path, sources):
    released = Path(__file__).parents[1] / "library" / "format-2"
    command = ["fit-locator", *sources, "--epochs", 1, "--refiner-epochs", 0, "--steps", 2]
    with pytest.raises(TrainingError, match="needs --from"):
        train(*command, "--out", tmp_path / "locator")
    said = train(*command, "--from", released, "--light", "--out", tmp_path / "locator")
    assert "starts from nothing" in " ".join(said.split())
    for kind in ("onnx", "fp32.onnx"):
        kept = (tmp_path / f"locator/refiner.{kind}").read_bytes()
        assert kept == (released / f"locator.{kind}").read_bytes()


@pytest.mark.parametrize("name", ["gtsrb", "stvo"])
def test_a_first_network_goes_on_in_its_own_design(tmp_path, sources, name):
    briefly = ["--epochs", 1, "--refiner-epochs", 0, "--steps", 2]
    said = train("fit-locator", *sources, *briefly, "--from", name, "--out", tmp_path / "locator")
    assert "starts from nothing" not in " ".join(said.split())
    before, after = (
        Widths.of(read_layers((folder / "locator.fp32.onnx").read_bytes()))
        for folder in (signsight.load(name).folder.path, tmp_path / "locator")
    )
    assert after == before


@pytest.mark.parametrize(("name", "light"), [("gtsrb", True), ("world", False)])
def test_a_new_locator_is_as_wide_and_so_as_fast_as_the_shipped_one(name, light):
    shipped = SavedLocator.named(name)
    for stage in shipped.stages:
        widths, _ = _initial_network(None, stage, light)
        # The shipped refiner of gtsrb lacks the output for "printed on a board", and no more.
        built = Widths.of(read_layers(shipped.weights(stage)))
        assert widths == built._replace(outputs=widths.outputs)


def test_the_shipped_models_commands_run_on_a_miniature_of_its_data(tmp_path, sources):
    locator = tmp_path / "locator"
    train("fit-locator", *sources, "--from", "gtsrb", "--out", locator, "--epochs", 2, "--steps", 4)
    recipe = ["--recipe", "gtsrb", "--set", "training.epochs=1", *BRIEFLY]
    train("fit", *sources, *recipe, "--locator", locator, "--out", tmp_path / "model")
    trained = signsight.load(tmp_path / "model")
    assert trained.classes[14].stvo_code == "206"
    networks = [each.folder.read("locator.onnx") for each in (trained, signsight.load())]
    assert networks[0] == (locator / "locator.onnx").read_bytes() != networks[1]
    assert trained.folder.read("refiner.onnx") == (locator / "refiner.onnx").read_bytes()
    assert overlap(trained.detect(photo())[0].to_dict(), 480, 110, 200) > 0.7


def test_data_that_is_all_test_part_is_refused_for_that_reason(tmp_path, write):
    write(tmp_path / "export/test/a.png")
    (tmp_path / "export/test/a.txt").write_text("0 0.3 0.3 0.2 0.2\n1 0.7 0.7 0.2 0.2")
    (tmp_path / "export/classes.txt").write_text("a\nb")
    with pytest.raises(TrainingError, match="only a test part"):
        train("fit", "--data", tmp_path / "export", "--out", tmp_path / "model")
