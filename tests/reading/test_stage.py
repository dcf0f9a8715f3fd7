"""Reading as a part of the model."""

import csv
import importlib.util
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from signsight.catalogue import meaning_of
from signsight.catalogue.reading import letters
from signsight.model.stages.read import MAX_READINGS, ReadingResources, read
from signsight.picture.picture import Picture
from signsight.primitives.arrays import resize
from signsight.primitives.box import Box
from signsight.reading.ocr.engine import Ocr
from signsight.reading.variants import VariantReader
from tests.reading.drawn import panel, ring, seen
from tests.support import LIMITS, crop, known_fault, python

NETWORKS = ["models/PP-OCRv6_det_small.onnx", "models/PP-OCRv6_rec_small.onnx"]
# Any use of a socket ends the process, whoever would catch an exception.
OFFLINE = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
import signsight
stvo = signsight.load("stvo")
"""


def resources(stvo, ocr=None):
    return ReadingResources(ocr or Ocr(), stvo.pipeline._classifier, VariantReader("cpu", 1))


def taken_for(stvo, pixels, key, probability=0.95):
    """A result as `decide` would give it if the classifier took the crop for that meaning."""
    result = stvo.predict(pixels, locate=False, read=False)
    chosen = [meaning_of(each).key == key for each in stvo.classes]
    return replace(
        result, probabilities=probability * np.array(chosen, np.float32), sign_found=True
    )


def after_reading(stvo, pixels, key, probability=0.95):
    result = taken_for(stvo, pixels, key, probability)
    return read(Picture(pixels), [result], resources(stvo), replace(result.query, read=True))[0]


def test_a_scene_gives_its_rules(stvo):
    assert {sign.traffic_sign: sign.osm_tags for sign in stvo.detect(LIMITS)} == {
        "DE:265[3.8]": {"maxheight": "3.8"},
        "DE:274-30,1042-33[Mo-Fr 07:00-17:00]": {
            "maxspeed:conditional": "30 @ (Mo-Fr 07:00-17:00)"
        },
    }


def test_without_reading_they_are_incomplete(stvo):
    signs = stvo.detect(LIMITS, read=False)
    assert [(sign.complete, sign.osm_tags, sign.value) for sign in signs] == [
        (False, None, None)
    ] * 2


def test_a_weight_that_was_taken_for_a_speed_is_corrected(stvo):
    result = after_reading(stvo, seen(ring("12t")), "speed_limit_120")
    assert (result.traffic_sign, result.osm_tags) == ("DE:262[12]", {"maxweight": "12"})


def test_a_size_is_not_named_if_the_classifier_cannot_tell_height_from_width(stvo):
    result = after_reading(stvo, seen(ring("2,5m")), "speed_limit_20")
    assert (result.recognized, result.value) == (False, 2.5)


def test_a_speed_that_the_model_lacks_withdraws_the_name(stvo):
    result = after_reading(stvo, seen(ring("25")), "speed_limit_20")
    assert (result.recognized, result.sign_found, result.osm_tags) == (False, True, None)


def test_a_plate_that_the_classifier_is_unsure_of_is_named_by_its_words(stvo):
    result = after_reading(stvo, seen(panel("Anlieger", "frei")), "plate_school", 0.2)
    assert (result.recognized, result.predictions[0].stvo_code) == (True, "1020-30")


@pytest.mark.parametrize(("width", "is_read"), [(18, False), (60, True)])
def test_a_plate_too_small_to_be_legible_costs_no_reading(stvo, width, is_read):
    pixels = resize(seen(panel("7-18 h")), width, width)
    plate, strips = taken_for(stvo, pixels, "plate_at_certain_hours"), []

    class Counting(Ocr):
        def detect(self, gray):
            strips.append(gray)
            return super().detect(gray)

    read(Picture(pixels), [plate], resources(stvo, Counting()), replace(plate.query, read=True))
    assert bool(strips) == is_read


def test_the_work_for_a_picture_is_bounded(stvo):
    pixels = seen(ring("12t"))
    one = taken_for(stvo, pixels, "weight_limit")
    signs = [replace(one, box=Box(0, 0, 160, 160)) for _ in range(MAX_READINGS + 3)]
    values = [
        each.value
        for each in read(Picture(pixels), signs, resources(stvo), replace(one.query, read=True))
    ]
    assert values == [12] * MAX_READINGS + [None] * 3


TWO_PLATES = "177/277013307503355_1_O_95.jpg"  # It shows "1 km", below a part of another plate.


@known_fault("The upper plate is taken for the subject.")
def test_a_crop_is_of_the_plate_that_it_shows_whole(stvo, test_data):
    with zipfile.ZipFile(test_data / "gtsign-test-sample.zip") as sample:
        result = stvo.predict(sample.read(TWO_PLATES))
    assert (result.value, result.unit) == (1, "km")


def test_real_crops_are_read_rightly_or_not_at_all(stvo, test_data):
    sample = zipfile.ZipFile(test_data / "gtsign-test-sample.zip")
    with sample, (test_data / "readings.csv").open(encoding="utf-8") as table:
        files = set(sample.namelist()) - {TWO_PLATES}
        rows = [row for row in csv.DictReader(table) if row["file"] in files]
        results = [stvo.predict(sample.read(row["file"])) for row in rows]
    answered = [(row, each) for row, each in zip(rows, results, strict=True) if each.reading]
    assert len(answered) >= 8
    for row, result in answered:
        if row["value"]:
            assert (result.value, result.unit) == (float(row["value"]), row["unit"])
        elif row["opening_hours"]:
            assert result.hours == row["opening_hours"]
        else:
            assert letters(result.text) == letters(row["text"])


def test_reading_uses_no_socket_and_none_of_the_packages_code():
    values = f"sorted(sign.value or 0 for sign in stvo.detect({str(LIMITS)!r}))"
    code = f"print({values}, 'rapidocr' in sys.modules)"
    assert python(OFFLINE + code).strip() == "[0, 3.8] False"


@pytest.mark.parametrize(("size", "cause"), [(None, "cannot be opened"), (5000, "is damaged")])
def test_a_bad_network_is_named_when_first_needed_and_not_downloaded(tmp_path, size, cause):
    package = tmp_path / "rapidocr"
    (package / "models").mkdir(parents=True)
    (package / "__init__.py").touch()
    for network in NETWORKS if size else []:
        real = Path(importlib.util.find_spec("rapidocr").origin).parent / network
        (package / network).write_bytes(real.read_bytes()[:size])
    crop("stop").save(tmp_path / "stop.png")
    code = f"""
sys.path.insert(0, {str(tmp_path)!r})
print(stvo.predict("stop.png").complete, len(stvo.detect({str(LIMITS)!r}, read=False)))
try:
    stvo.detect({str(LIMITS)!r})
except signsight.ModelError as error:
    print(error)
"""
    works, message = python(OFFLINE + code, cwd=tmp_path).splitlines()
    assert works == "True 2"
    assert cause in message
    assert "pip install" in message
