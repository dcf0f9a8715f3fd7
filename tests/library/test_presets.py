"""Presets: `world` under another name, with its first classes and some countries."""

import pickle

import numpy as np
import pytest

import signsight
from signsight import InputError, ModelError
from signsight.api.served_models import ServedModels
from signsight.catalogue import classes_of
from signsight.model import presets
from signsight.model.folder import open_model
from signsight.settings import Settings
from tests.support import STOP, crop, geotagged

PRESETS = """
[stvo]
model = "world"
classes = 327
countries = ["DE"]

[europe]
model = "world"
classes = 512
countries = ["AT", "BE", "DE", "DK", "FI", "FR", "NL", "PL"]

[few]
model = "world"
classes = 14
countries = ["DE"]

[unfit]
model = "world"
classes = 512
countries = ["DE"]
"""


@pytest.fixture(scope="module", autouse=True)
def own_presets(tmp_path_factory):
    file = tmp_path_factory.mktemp("presets") / "presets.toml"
    file.write_text(PRESETS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(presets, "PRESETS_FILE", file)
        yield


@pytest.fixture(scope="module")
def served(own_presets):
    return {each.name: each for each in ServedModels(Settings(provider="cpu"))}


def test_served_presets_share_the_networks_and_files_of_world(served):
    stvo, europe, world = (served[name] for name in ("stvo", "europe", "world"))
    assert stvo.pipeline is europe.pipeline is world.pipeline
    assert stvo.folder.path == world.folder.path
    assert len({each.version for each in served.values()}) == len(served)


@pytest.mark.parametrize(("name", "count"), [("stvo", 327), ("europe", 512)])
def test_a_preset_has_its_own_name_and_the_classes_of_its_countries(served, name, count):
    preset = served[name]
    result = preset.predict(crop())
    assert (result.model, result.best) == ((name, preset.version), STOP)
    assert len(result.probabilities) == len(preset.classes) == count
    assert preset.manifest.classes == classes_of(*preset.countries)
    assert preset.class_picture(count - 1)
    assert preset.class_picture(count) is None
    assert preset.explain(crop()).explained_class_id == STOP


def test_a_preset_of_one_country_defaults_to_it(served):
    result = served["stvo"].predict(crop())
    assert (result.country, result.traffic_sign) == ("DE", "DE:206")


def test_a_preset_refuses_other_countries_and_ignores_a_photos_gps(served):
    with pytest.raises(InputError, match="europe lacks the country 'NO'"):
        served["europe"].predict(crop(), country="NO")
    assert served["europe"].predict(geotagged(crop(), (59.9, 10.7))).country is None


def test_a_sign_outside_the_preset_is_not_recognized():
    explanation = signsight.load("few").explain(crop(), locate=False)
    assert not explanation.result.recognized
    assert explanation.explained_class_id is None


def test_a_pickled_preset_answers_the_same(served):
    stvo = served["stvo"]
    copy = pickle.loads(pickle.dumps(stvo))
    assert copy.predict(crop()) == stvo.predict(crop())
    assert np.array_equal(copy.predict(crop()).probabilities, stvo.predict(crop()).probabilities)


def test_training_opens_a_preset_by_its_name(served):
    folder = open_model("stvo")
    assert folder.manifest == served["stvo"].manifest
    assert (folder.path.name, folder.output_count) == ("world", len(served["world"].classes))


def test_a_preset_with_classes_that_its_countries_lack_is_refused():
    with pytest.raises(ModelError, match="only 327 of those occur in its countries"):
        open_model("unfit")


def test_the_classes_outside_a_preset_count_as_foreign_ones(served):
    preset, world = served["stvo"].predict(crop("45")), served["world"]
    expected = world.predict(crop("45"), country="DE").probabilities[:327]
    assert preset.probabilities == pytest.approx(expected, rel=1e-3, abs=1e-9)
