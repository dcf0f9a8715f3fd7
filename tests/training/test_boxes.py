"""Tests of `fit` on photos with bounding boxes, and of `fit --from`."""

import json
import random
import shutil

import numpy as np
import pytest
from PIL import ImageDraw

import signsight
from examples.draw import street
from signsight import Box
from signsight.model.folder import MANIFEST
from signsight.runtime.session import Session
from signsight_train.commands.fit import fit
from signsight_train.commands.run import Run, load_recipe_and_parent
from signsight_train.commands.workspace import Workspace, scene_fingerprints
from signsight_train.datasets.boxes import split_scenes, validation_crops
from signsight_train.datasets.layouts import read_datasets
from signsight_train.datasets.scenes import Scene
from signsight_train.datasets.sources import Sources
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.recipes.recipe import load_recipe
from tests.support import STOP, crop, encoded, model_copy, serving
from tests.training.support import train

SIZE = 320, 240
NAMES = ["止まれ", "star"]


def star(picture, x, y, side):
    """Draw a magenta star. It resembles no sign, so the locator finds it only after fine-tuning."""
    turns = np.arange(10) * np.pi / 5
    points = np.array([np.sin(turns), -np.cos(turns)]) * np.tile([0.5, 0.22], 5) * side
    points = points.T + np.array([x, y]) + side / 2
    ImageDraw.Draw(picture).polygon(points.ravel().tolist(), "magenta")
    return picture


def scene(seed):
    """Draw a street with a stop sign, a star and a yield sign, and return it with their boxes."""
    rng = random.Random(seed)
    stop, other, starred = (
        (x + rng.randint(0, 30), rng.randint(10, 160), rng.randint(40, 64))
        for x in rng.sample((5, 110, 215), 3)
    )
    picture = star(street(SIZE, [("stop", *stop), ("yield", *other)]), *starred)
    return picture, [Box(x, y, side, side) for x, y, side in (stop, starred, other)]


def write_export(root, count):
    root.mkdir(exist_ok=True)
    (root / "data.yaml").write_text(json.dumps({"names": NAMES}))
    for seed in range(count):
        picture, boxes = scene(seed)
        picture.save(root / f"{seed}.jpg")
        shares = [box.scaled(1 / SIZE[0], 1 / SIZE[1]) for box in boxes[:2]]
        rows = [" ".join(map(str, (n, *b.centre, b.width, b.height))) for n, b in enumerate(shares)]
        # The yield sign is never annotated, and every fourth photo lacks the stop sign's box too.
        (root / f"{seed}.txt").write_text("\n".join(rows[seed % 4 == 0 :]))
    return root


def named_at(results, box):
    found = [each for each in results if each.box.iou(box) >= 0.5]
    return [each.predictions[0].name if each.recognized else None for each in found]


def test_an_export_gives_a_model_that_finds_its_signs_and_still_sees_others(tmp_path, stvo):
    export = shutil.make_archive(tmp_path / "export", "zip", write_export(tmp_path / "photos", 40))
    briefly = ["--set", "training.epochs=3", "--set", "data.repeats=8"]
    train("fit", "--data", export, "--out", tmp_path / "model", *briefly)
    model = signsight.load(tmp_path / "model")
    picture, boxes = scene("unseen")
    assert [each.name for each in model.classes] == NAMES
    assert [named_at(model.detect(picture), box) for box in boxes] == [["止まれ"], ["star"], [None]]
    assert model.folder.read("locator.onnx") != stvo.folder.read("locator.onnx")
    assert model.manifest.scores["validation_scenes_recall"] >= 0.8
    assert "MODEL_CARD.world.md" in (tmp_path / "model/MODEL_CARD.md").read_text()
    assert (tmp_path / "model/MODEL_CARD.world.md").is_file()


def test_a_parents_classes_that_the_export_never_boxes_give_no_false_boxes(tmp_path):
    export, out = write_export(tmp_path / "photos", 12), tmp_path / "model"
    settings = ["training.epochs=1", "training.locator_steps=0", "data.repeats=2"]
    options = [f"--set={each}" for each in (*settings, "export.int8=false")]
    train("fit", "--from", "gtsrb", "--data", export, "--out", out, *options)
    picture, (*_, unannotated) = scene(0)
    assert named_at(signsight.load(out).detect(picture), unannotated) == ["Yield"]
    scenes = json.loads((out / "metrics.json").read_bytes())["sets"]["validation_scenes"]
    assert {each["name"] for each in scenes["classes"]} == set(NAMES)


def test_copies_of_a_photo_are_not_validated_on_and_damaged_ones_are_left_out(tmp_path):
    export = write_export(tmp_path, 4)
    (export / "valid").mkdir()
    for name in ("0.jpg", "0.txt"):
        shutil.copy(export / name, export / "valid")
    for name in ("1.jpg", "1.txt"):
        shutil.move(export / name, export / "valid")
    (export / "2.jpg").write_bytes((export / "2.jpg").read_bytes()[:800])
    parts = split_scenes(read_datasets([export]).scenes, load_recipe("transfer"))
    assert [[str(each.file.relative_to(export)) for each in part] for part in parts] == [
        ["0.jpg", "3.jpg", "valid/0.jpg"],
        ["valid/1.jpg"],
    ]


def test_crops_have_a_cap_that_spares_rare_classes(tmp_path, write, monkeypatch):
    monkeypatch.setattr("signsight_train.datasets.boxes._MAX_VALIDATION_CROPS", 5)
    signs = [(Box(x, 0, 9, 9), int(x == 0)) for x in range(8)]
    scenes = [Scene(write(tmp_path / f"{name}.png"), signs) for name in "ab"]
    crops = validation_crops(scenes, load_recipe("transfer"))
    assert sorted(each.label for each in crops) == [0, 0, 0, 1, 1]


def test_a_corrected_box_makes_another_run(tmp_path, write):
    file = write(tmp_path / "a.png")
    stamps = [scene_fingerprints([Scene(file, [(Box(x, 0, 9, 9), 0)])]) for x in (0, 0, 1)]
    assert stamps[0] == stamps[1] != stamps[2]


def starred_crop(side):
    return star(street((side, side), []), side // 12, side // 12, side * 5 // 6)


def test_added_signs_leave_the_old_classes_as_they_were(tmp_path, model):
    for name, draw in (("star", starred_crop), ("206", lambda side: crop("stop", side))):
        (tmp_path / "more" / name).mkdir(parents=True)
        for side in range(40, 100, 6):
            (tmp_path / "more" / name / f"{side}.png").write_bytes(encoded(draw(side)))
    options = ["--set", "training.epochs=4", "--set", "export.int8=false"]
    said = train(
        "fit", "--from", "gtsrb", "--data", tmp_path / "more", "--out", tmp_path / "model", *options
    )
    extended = signsight.load(tmp_path / "model")
    assert [(each.class_id, each.name) for each in extended.classes[43:]] == [(43, "star")]
    assert extended.classes[:43] == model.classes
    pictures = [starred_crop(77), crop("stop", 77), crop("50", 77), crop("yield", 77)]
    results = extended.predict_many(pictures)
    assert [each.predictions[0].class_id for each in results] == [43, STOP, 2, 13]

    def odds_among_untouched(each):
        odds = np.log(np.delete(each.predict(pictures[2], locate=False).probabilities[:43], STOP))
        return odds - odds.mean()

    assert odds_among_untouched(extended) == pytest.approx(odds_among_untouched(model), abs=0.5)
    sets = json.loads((tmp_path / "model/metrics.json").read_bytes())["sets"]
    assert {"old_classes", "new_classes"} <= sets["validation"].keys()
    assert sets["old_classes_made_up"]["accuracy"] > 0.9
    compared = json.loads((tmp_path / "model/metrics.json").read_bytes())["comparison"]["sets"]
    assert list(compared) == ["validation", "old_classes_made_up"]
    assert "star" in [each["name"] for each in compared["validation"]["classes"] if each["fixed"]]
    assert "Compared with gtsrb" in said
    assert "Compared with gtsrb" in (tmp_path / "model/report.html").read_text()


def test_feedback_teaches_an_old_class_another_design_and_never_lowers_its_score(tmp_path, model):
    with serving(capture_dir=tmp_path / "capture") as server:
        for side in range(40, 100, 6):
            for picture, class_id in ((starred_crop(side), STOP), (crop("40", side), "none")):
                options = {"class_id": class_id, "box": f"0,0,{side},{side}"}
                server.client.post("/feedback", params=options, content=encoded(picture))
    options = [
        "--set",
        "training.epochs=4",
        "--set",
        "export.int8=false",
        "--out",
        tmp_path / "new",
    ]
    train("fit", "--from", "gtsrb", "--data", tmp_path / "capture", *options)
    new = signsight.load(tmp_path / "new")
    assert new.predict(starred_crop(77)).sign_class == model.classes[STOP]
    inputs = np.random.default_rng(0).uniform(-1, 1, (50, 32, 32, 1)).astype(np.float32)
    before, after = (Session(ParentModel(m, True).classifier)(inputs) for m in (model, new))
    assert (after - before).min() > -0.05


def test_a_run_that_would_forget_old_classes_is_refused(tmp_path, own_signs):
    def extend(folder, recipe):
        plan, parent = load_recipe_and_parent(
            recipe, {}, ParentModel.named(str(folder), keeps_classes=True)
        )
        dataset = read_datasets([own_signs], known=parent.folder.manifest.classes)
        workspace = Workspace(tmp_path / "out", False, MANIFEST)
        fit(Run(plan, Sources([own_signs]), "", "", parent), dataset, workspace)

    folder = model_copy(tmp_path / "old")
    with pytest.raises(TrainingError, match="would forget"):
        extend(folder, "gtsrb")
    shutil.rmtree(folder / "pictures")
    with pytest.raises(TrainingError, match="has no pictures/"):
        extend(folder, "extend")
