"""Model folders of every released format, and their versions."""

import pickle
import shutil
from pathlib import Path

import pytest

import signsight
from examples.draw import street
from signsight import ModelError
from signsight.model.folder import ModelFolder
from signsight.model.thresholds import Thresholds
from tests.support import SPEED_50, STOP, YIELD, crop, model_copy

FORMAT_1 = Path(__file__).with_name("format-1")  # Release 0.1.0 trained it on drawn signs.
FORMAT_2 = Path(__file__).with_name("format-2")  # Release 0.2.0's gtsrb, with one class picture.


def test_a_folder_of_format_1_still_opens():
    old = signsight.load(FORMAT_1)
    assert (old.manifest.format_version, old.version) == (1, "34d685c01193")
    for kind, name in [("stop", "Stop"), ("yield", "Yield"), ("priority", "Vorfahrtstraße")]:
        explanation = old.explain(crop(kind, 70))
        assert explanation.result.predictions[0].name == name
        assert explanation.feature_maps


def test_a_folder_of_format_2_still_finds_and_names_its_signs():
    old = signsight.load(FORMAT_2)
    assert (old.manifest.format_version, old.version, old.countries) == (2, "09b04a258de2", ["DE"])
    found = old.detect(street((1360, 800), [("yield", 150, 300, 24), ("50", 900, 100, 260)]))
    assert [(each.recognized, each.best) for each in found] == [(True, SPEED_50), (True, YIELD)]
    assert old.class_picture(STOP) == (FORMAT_2 / "pictures" / "14.png").read_bytes()


def test_the_thresholds_of_format_2_keep_their_sense():
    lenient, strict = (
        Thresholds(sure_together=limit, sure_plain=0.8, faint_sighting=0.2, sure_sighting=0.6)
        for limit in (0.25, 0.5)
    )
    assert (strict.min_proposal, strict.min_objectness) == (0.2, 0.6)
    assert strict.gate.bias < lenient.gate.bias


def test_other_thresholds_make_another_version(model, tmp_path):
    thresholds = model.manifest.thresholds.model_dump() | {"min_objectness": 0.99}
    assert signsight.load(model_copy(tmp_path / "same", scores={})).version == model.version
    edited = signsight.load(model_copy(tmp_path / "edited", thresholds=thresholds))
    assert edited.version != model.version


def test_a_folder_from_a_later_release_says_so(tmp_path):
    with pytest.raises(ModelError, match="newer SignSight"):
        signsight.load(model_copy(tmp_path / "model", format_version=4))


def test_a_damaged_network_is_found_at_load(tmp_path):
    folder = model_copy(tmp_path / "model")
    (folder / "explain.onnx").write_bytes(b"cut")
    with pytest.raises(ModelError, match=r"explain\.onnx is damaged"):
        signsight.load(folder)


def test_a_folder_that_is_read_on_demand_is_pickled_whole(tmp_path):
    folder = ModelFolder(model_copy(tmp_path / "model"), on_demand=True)
    expected, pickled = (folder.picture(STOP), folder.read("explain.onnx")), pickle.dumps(folder)
    shutil.rmtree(folder.path)
    copy = pickle.loads(pickled)
    assert (copy.picture(STOP), copy.read("explain.onnx")) == expected
