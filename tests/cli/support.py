"""Run `signsight predict`, and read what it prints."""

import csv
import json

import cv2
import numpy as np

from examples.draw import street
from signsight.runtime.shipped import shipped_model
from tests.support import ROOT, model_copy, run

STREET = ROOT / "examples" / "street.jpg"


def predict(*arguments, **options):
    return run("signsight", "predict", *arguments, **options)


def lines(outcome):
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def rows(outcome):
    return list(csv.DictReader(outcome.stdout.splitlines()))


def assert_stops_with_one_line(outcome, cause):
    assert outcome.returncode == 1
    (line,) = (outcome.stdout + outcome.stderr).splitlines()
    assert cause in line


def pole():
    kinds = "yield", "stop", "turn-right"
    return street((800, 600), [(kind, 400, 100 + 84 * row, 80) for row, kind in enumerate(kinds)])


def model_with(folder, changes):
    """The default model, with some facts of the classes changed."""
    classes = json.loads((shipped_model() / "model.json").read_bytes())["classes"]
    return model_copy(
        folder, classes=[each | changes.get(each["class_id"], {}) for each in classes]
    )


def write_video(path, images, fps=10):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, images[0].size)
    for image in images:
        writer.write(cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR))
    writer.release()
    return path
