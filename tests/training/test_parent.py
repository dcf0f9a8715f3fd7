import numpy as np
import pytest

import signsight
from signsight.model.presets import Preset
from signsight.runtime.session import Session
from signsight_train.networks.parent import ParentModel


def test_a_preset_passes_on_only_its_own_outputs_and_none_of_these():
    world = signsight.load("world")
    preset = world.with_preset(Preset("few", "world", 14, ["DE"]))
    inputs = np.random.default_rng(0).normal(size=(2, 48, 48, 3)).astype(np.float32)
    every, few = (Session(ParentModel(each, True).classifier)(inputs) for each in (world, preset))
    assert few == pytest.approx(every[:, [*range(14), -1]], abs=1e-4)
