"""Calibrating the classifier, and fitting the gate within its false-alarm budget."""

import numpy as np
import pytest
from scipy.special import softmax

from signsight.primitives.box import Box
from signsight_train.classifier.calibration import Calibration, calibrate
from signsight_train.datasets.scenes import Scene
from signsight_train.decision.fit import fit_decision
from tests.support import STOP, model_copy, photo, street


def test_calibration_recovers_a_known_temperature_and_shift():
    rng = np.random.default_rng(0)
    honest = rng.normal(0, 2, (20_000, 4))
    labels = rng.multinomial(1, softmax(honest, axis=1)).argmax(axis=1)
    found = calibrate((honest - [0, 0, 0, 1]) * 2, np.eye(4)[labels], shift_none=True)
    assert found == pytest.approx((2, 1), abs=0.1)


def test_the_shift_rises_until_hardly_any_non_sign_is_recognized(capsys):
    logits = np.random.default_rng(0).normal(0, 1, (10_000, 4)) + np.array([0, 0, 0, 4])
    temperature, shift = Calibration(0.8, -1).limit_false_alarms(logits, 0.002)
    first = softmax(logits / temperature + [0, 0, 0, shift], axis=1)[:, :3].max(axis=1)
    assert np.sum(first >= 0.5) == 20
    assert not capsys.readouterr().err


def test_a_shift_that_cannot_reject_enough_non_signs_is_reported(capsys):
    logits = np.array([[0, 0, 9]] * 97 + [[9, 0, 0]] * 3)
    assert Calibration().limit_false_alarms(logits, 0.002).none_shift == 2
    assert "names 3.00% of the held-out non-signs" in capsys.readouterr().err


def said_when_fitting(folder, capsys, negatives):
    """Fit a copy of the shipped model on one scene and these photos, and return its messages."""
    scene = Scene(folder / "scene.jpg", [(Box(480, 110, 200, 200), STOP)])
    photo().save(scene.file)
    photos = [Scene(folder / f"{number}.jpg") for number in range(len(negatives))]
    for image, each in zip(negatives, photos, strict=True):
        image.save(each.file)
    fit_decision(model_copy(folder / "model"), [scene], photos)
    return capsys.readouterr().err


def test_a_missed_false_alarm_budget_is_reported_with_its_count(tmp_path, capsys):
    said = said_when_fitting(tmp_path, capsys, [photo("yield"), street((400, 400), [])])
    assert "1 of 2 photos without signs get a sign's name (50.00%; the budget is 0.1%)" in said
    assert "1 of 2 photos without signs get a box (50.00%; the budget is 0.2%)" in said


def test_a_false_alarm_budget_that_is_met_gets_no_warning(tmp_path, capsys):
    said = said_when_fitting(tmp_path, capsys, [street((400, 400), [])])
    assert "Fitted on" in said
    assert "Warning" not in said


def test_a_fit_with_no_photos_to_count_false_alarms_on_says_so(tmp_path, capsys):
    assert "no held-out photos without signs" in said_when_fitting(tmp_path, capsys, [])
