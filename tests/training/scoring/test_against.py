"""`evaluate --against`, and the comparison that ends `fit --from`, with real models."""

import csv
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import signsight
from signsight import Box
from signsight.model.presets import Preset
from signsight_train.commands.evaluate import Evaluation, evaluate
from signsight_train.commands.fit_scores import score_trained
from signsight_train.commands.run import Run, load_recipe_and_parent
from signsight_train.datasets.dataset import Case, Dataset, Sample
from signsight_train.datasets.scenes import Scene, Scenes
from signsight_train.datasets.sources import Sources
from signsight_train.errors import TrainingError
from signsight_train.networks.parent import ParentModel
from signsight_train.scoring.paired.baseline import Baseline
from signsight_train.scoring.selection import Selection
from tests.support import LIMITS, NO_ENTRY, SPEED_50, STOP, YIELD, crop, model_copy, photo, run

SIDES = range(60, 100, 5)


@pytest.fixture(autouse=True)
def few_generated_pictures(monkeypatch):
    monkeypatch.setattr("signsight_train.scoring.cases._SYNTHETIC_NEGATIVE_COUNT", 6)


def changed_model(model, folder, changes):
    """Copy gtsrb, and give some of its outputs other classes."""
    classes = [each.model_dump() for each in model.manifest.classes]
    classes = [changes.get(n, each) | {"class_id": n} for n, each in enumerate(classes)]
    return signsight.load(model_copy(folder, name="changed", classes=classes))


@pytest.fixture(scope="module")
def damaged(model, tmp_path_factory):
    """A model that takes a stop sign for no entry, and the reverse."""
    stop, no_entry = (model.manifest.classes[n].model_dump() for n in (STOP, NO_ENTRY))
    folder = tmp_path_factory.mktemp("damaged") / "model"
    return changed_model(model, folder, {STOP: no_entry, NO_ENTRY: stop})


def class_folders(root, kinds):
    for name, kind in kinds.items():
        (root / name).mkdir(parents=True)
        for side in SIDES:
            crop(kind, side).save(root / name / f"{side}.png")
    return root


@pytest.fixture
def compared(tmp_path):
    """Return a function that compares two models, and gives that part of metrics.json."""

    def compared(new, old, *data, **options):
        evaluate(new, Evaluation(list(data), against=old, **options), tmp_path / "out")
        return json.loads((tmp_path / "out/metrics.json").read_bytes())["comparison"]

    return compared


def changes(tmp_path):
    rows = csv.DictReader((tmp_path / "out/changes.csv").read_text("utf-8-sig").splitlines())
    return [(row["change"], row["old_answer"], row["new_answer"]) for row in rows]


def test_the_exit_status_tells_a_pass_from_a_regression_and_from_an_error(tmp_path, damaged):
    data = class_folders(tmp_path / "set", {"Stop": "stop", "Yield": "yield"})

    def outcome(new, old):
        options = "--model", new, "--against", old, "--data", data, "--sample", 16
        done = run("signsight-train", "evaluate", *options, "--out", tmp_path / "out")
        return done.returncode, done.stderr

    status, said = outcome("gtsrb", "gtsrb")
    assert (status, "set: 0 fixed, 0 broke" in said) == (0, True)
    status, said = outcome(damaged.folder.path, "gtsrb")
    assert (status, 'Regression: In set, "Stop" lost 8 of 8 signs' in said) == (1, True)
    status, said = outcome("gtsrb", tmp_path / "missing")
    assert (status, said.count("\n"), said[:6]) == (2, 1, "Error:")


def test_the_report_pictures_what_broke_beside_what_was_fixed(tmp_path, compared, model, damaged):
    # The signs in the second folder are mislabelled as the damaged model names them.
    data = class_folders(tmp_path / "set", {"Stop": "stop", "No entry": "stop"})
    (data / "Stop/60.png").rename(data / "Stop/0<b>.png")
    (data / "Stop/unreadable.png").write_text("damaged")
    figures = compared(damaged, model, data)["sets"]["set"]
    assert (figures["fixed"], figures["broke"], figures["right"]["change"]) == (8, 8, 0)
    page = (tmp_path / "out/report.html").read_text()
    comparison = page[page.index("Compared with gtsrb") : page.index("Scores of changed")]
    assert comparison.index("Broke: 8") < comparison.index("Fixed: 8")
    assert (comparison.count("<img"), "set/Stop/0&lt;b&gt;.png" in comparison) == (8, True)
    assert ("Skipped: 1<" in page, str(tmp_path) in page) == (True, False)
    evaluate(model, Evaluation([data]), tmp_path / "out")
    assert not (tmp_path / "out/changes.csv").exists()


def test_classes_are_matched_by_meaning_and_a_dropped_one_fails(tmp_path, compared, model, stvo):
    data = class_folders(tmp_path / "set", {"Stop": "stop"})
    (data / "274-40").mkdir()
    crop("40").save(data / "274-40/a.png")
    figures = compared(stvo, model, data)["sets"]["set"]
    assert (figures["fixed"], figures["broke"]) == (1, 0)
    back = compared(model, stvo, data)
    assert back["regressed"]
    assert '"Speed limit (40 km/h)" lost 1 of 1' in back["regressions"][0]


def test_a_users_own_class_matches_by_name_and_a_preset_its_model(tmp_path, model, stvo):
    own = changed_model(model, tmp_path / "own", {STOP: {"name": "stop"}})
    assert not Baseline(own, model).dropped
    assert not Baseline(model, own).dropped
    preset = stvo.with_preset(Preset("first", "stvo", 43, ["DE"]))
    assert Baseline(preset, stvo).classes == stvo.classes
    assert Baseline(stvo, preset).dropped == range(43, len(stvo.classes))


def test_a_label_table_holds_the_new_models_ids(tmp_path, compared, model):
    new = changed_model(model, tmp_path / "new", {STOP: {"name": "octagon"}})
    data = class_folders(tmp_path / "set", {"a": "stop"})
    (data / "labels.csv").write_text("file,class_id\na/60.png,43")
    with pytest.raises(TrainingError, match="has the class 43, which the model does not"):
        compared(new, model, data)


def test_a_sign_that_neither_model_has_can_get_an_opposite_meaning(tmp_path, compared, model):
    # The folder says that these signs are minimum speeds, which the old model gives another name.
    old = changed_model(model, tmp_path / "old", {SPEED_50: {"name": "round sign"}})
    data = class_folders(tmp_path / "set", {"Stop": "stop", "minimum_speed_50": "50"})
    (reason,) = compared(model, old, data)["regressions"]
    assert 'newly got the opposite meaning "Speed limit (50 km/h)"' in reason


def test_scenes_negatives_and_readings_are_compared_too(tmp_path, compared, model, damaged):
    for folder in ("set", "empty"):
        (tmp_path / folder).mkdir()
        photo().save(tmp_path / folder / "a.jpg")
    (tmp_path / "set/classes.txt").write_text("Stop")
    (tmp_path / "set/a.txt").write_text("0 0.725 0.35 0.25 0.3333")
    (tmp_path / "readings.csv").write_text("file,text\nempty/a.jpg,STOP")
    options = {"negatives": [tmp_path / "empty"], "readings": tmp_path / "readings.csv"}
    sets = compared(damaged, model, tmp_path / "set", **options)["sets"]
    assert list(sets) == ["set", "negatives", "negatives_detect", "readings", "generated"]
    assert changes(tmp_path) == [("broke", "Stop", "No entry")] + 2 * [
        ("changed", "Stop", "No entry")
    ]


def test_unlabelled_pictures_list_the_changed_answers(tmp_path, compared, model, damaged):
    (data := tmp_path / "new").mkdir()
    for name, picture in {"a": crop(), "b": crop("yield"), "c": photo("no-entry")}.items():
        picture.save(data / f"{name}.png")
    archive = Path(shutil.make_archive(data, "zip", tmp_path, "new"))
    for paths, options in (([data], {}), ([archive], {}), ([], {"pictures": data})):
        result = compared(damaged, model, *paths, **options)
        assert result["unlabelled"] == {"new": {"pictures": 3, "changed": 2}}
        assert (result["regressed"], result["conclusion"][:10]) == (False, "Not judged")
        assert changes(tmp_path) == [
            ("changed", "Stop", "No entry"),
            ("changed", "No entry", "Stop"),
        ]
    assert (tmp_path / "out/report.html").read_text().count('<img class="picture"') == 2
    with pytest.raises(TrainingError, match="need labels"):
        compared(damaged, model, data, selection=Selection(only=["Stop"]))


def test_a_model_agrees_with_itself_on_signs_with_plates(tmp_path, compared, stvo):
    shutil.copy(LIMITS, tmp_path / "a.jpg")
    assert compared(stvo, stvo, pictures=tmp_path)["unlabelled"][tmp_path.name]["changed"] == 0


def test_world_is_scored_in_a_country_that_has_no_table(tmp_path, compared, world, model):
    data = class_folders(tmp_path / "set", {"stop": "stop"})
    result = compared(world, model, data, country="ID")
    assert result["sets"]["set"]["right"]["new"] == len(SIDES)
    assert result["notes"] == ["The old model lacks the country ID, and was asked for none."]
    with pytest.raises(TrainingError, match="no codes for ID"):
        compared(world, model, data, country="ID", codes=tmp_path / "codes.csv")
    with pytest.raises(signsight.InputError, match="no country 'XX'"):
        compared(world, model, data, country="XX")


@pytest.mark.parametrize("refit_epochs", [0, 1])
def test_a_fine_tune_is_compared_only_on_pictures_it_did_not_train_on(
    damaged, write, tmp_path, refit_epochs
):
    def sample(kind, label, side=80):
        return Sample(np.asarray(crop(kind, side)), label, "", name=f"{kind} {side}")

    seen, parent = sample("yield", YIELD), ParentModel.named("gtsrb", keeps_classes=True)
    recipe, _ = load_recipe_and_parent("extend", {"training.refit_epochs": refit_epochs}, parent)
    # The labels are the damaged model's, in which a stop sign has the id of no entry.
    trained = SimpleNamespace(
        validation=[seen],
        validation_logits=np.zeros((1, 44), np.float32),
        replayed=[sample("stop", NO_ENTRY, side) for side in SIDES],
    )
    test = [Case(seen.pixels, YIELD, name="copy"), Case(write(tmp_path / "other.png"), YIELD)]
    # The first two photos are Roboflow's copies of one.
    files = (write(tmp_path / f"{name}.png") for name in ("a.rf.1", "a.rf.2", "b", "c"))
    original, copy, other, held_out = (Scene(file, [(Box(4, 4, 40, 40), YIELD)]) for file in files)
    scenes = Scenes(damaged.classes, [original, held_out], test=[copy, other])
    dataset = Dataset(damaged.classes, [seen], test=test, scenes=scenes)
    settings = Run(recipe, Sources([]), "changed", "", parent)
    _, comparison = score_trained(damaged, settings, trained, dataset, [held_out])
    sets = {each.name: each for each in comparison.sets}
    validation = {} if refit_epochs else {"validation": 1, "validation_scenes": 1}
    expected = validation | {"test": 1, "test_scenes": 1, "old_classes_made_up": len(SIDES)}
    assert {name: len(each.signs.pairs) for name, each in sets.items()} == expected
    assert "synthetic" in sets["old_classes_made_up"].about
    assert comparison.has_regressed
