import pytest

import signsight
from signsight_train.commands.calibrate import calibrate
from signsight_train.errors import TrainingError
from signsight_train.locator.saved import SavedLocator
from tests.support import model_copy, photo


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_run_that_fails_leaves_the_model_as_it_was(tmp_path):
    before = files_of(folder := model_copy(tmp_path / "model"))
    with pytest.raises(TrainingError):
        calibrate(folder, tmp_path / "no scenes", [], SavedLocator.named("stvo"))
    assert files_of(folder) == before


def test_a_new_locator_brings_its_card_and_leaves_nothing_of_the_old_one(tmp_path, stvo):
    folder, scenes, other = model_copy(tmp_path / "model"), tmp_path / "scenes", tmp_path / "other"
    scenes.mkdir()
    photo().save(scenes / "a.jpg")
    (scenes / "gt.txt").write_text("a.jpg;480;110;679;309;14")
    other.mkdir()
    (other / "locator.onnx").write_bytes(network := stvo.folder.read("locator.onnx"))
    (other / "MODEL_CARD.md").write_text("Share alike.")
    calibrate(folder, scenes, [], SavedLocator.named(str(other)))
    assert signsight.load(folder).folder.read("locator.onnx") == network
    assert SavedLocator.named(str(folder)).networks == {"locator.onnx": network}
    assert (folder / "MODEL_CARD.other.md").read_text() == "Share alike."


def test_further_photos_need_a_validation_part(tmp_path):
    folder, scenes = model_copy(tmp_path / "model"), tmp_path / "scenes"
    scenes.mkdir()
    photo().save(scenes / "a.jpg")
    (scenes / "gt.txt").write_text("a.jpg;480;110;679;309;14")
    with pytest.raises(TrainingError, match="no validation part"):
        calibrate(folder, scenes, [], None, [tmp_path / "model/pictures"])
