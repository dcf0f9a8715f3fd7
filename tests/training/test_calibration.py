import numpy as np
import pytest
from scipy.special import softmax

from signsight_train.classifier.calibration import Calibration, calibrate


def test_calibration_recovers_a_known_temperature_and_shift():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, (20_000, 4))
    labels = rng.multinomial(1, softmax(honest, axis=1)).argmax(axis=1)
    found = calibrate((honest - [0, 0, 0, 1]) * 2, np.eye(4)[labels], shift_none=True)
    assert found == pytest.approx((2, 1), abs=0.1)


def test_the_shift_rises_until_hardly_any_non_sign_is_recognized():
    logits = np.random.default_rng(0).normal(0, 1, (10_000, 4)) + np.array([0, 0, 0, 4])
    temperature, shift = Calibration(0.8, -1).limit_false_alarms(logits, 0.002)
    first = softmax(logits / temperature + [0, 0, 0, shift], axis=1)[:, :3].max(axis=1)
    assert np.sum(first >= 0.5) == 20
