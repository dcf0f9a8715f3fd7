"""A listed sign's box repeats its answer."""

import pytest

from tests.support import ROOT, known_fault

SCENES = [ROOT / "examples" / name for name in ("town.jpg", "street.jpg", "limits.jpg")]
FAINT_PLATE = "0019.jpg"  # The web picture whose plate is found only below its sign.


def real_pictures(test_data):
    return sorted((test_data / "web-pictures").glob("0[0-2]*"))


def verdict(result):
    """A plate that is asked for by its own box is no longer part of a rule."""
    return result.predictions, result.recognized, result.sign_found, result.box, result.reading


def assert_plates_repeat(model, file):
    for sign in model.detect(file):
        for plate in sign.plates:
            assert verdict(model.predict(file, box=plate.box)) == verdict(plate), file.name


@pytest.mark.parametrize("name", ["model", "stvo"])
def test_the_box_of_each_sign_repeats_its_answer(request, test_data, name):
    model, count = request.getfixturevalue(name), 0
    for file in SCENES + real_pictures(test_data):
        for sign in model.detect(file):
            count += 1
            assert model.predict(file, box=sign.box) == sign, file.name
    assert count > 100


def test_the_box_of_each_plate_repeats_its_answer(stvo, test_data):
    for file in SCENES + real_pictures(test_data):
        if file.name != FAINT_PLATE:
            assert_plates_repeat(stvo, file)


@known_fault("Without its sign the plate is classified as a crop, with the same class.")
def test_the_box_of_a_faint_plate_repeats_its_answer(stvo, test_data):
    assert_plates_repeat(stvo, test_data / "web-pictures" / FAINT_PLATE)


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_every_route_repeats_it(client, route):
    data = SCENES[0].read_bytes()
    options = {"model": "stvo", "preview": route == "/explain"}
    for sign in client.post("/detect", params=options, content=data).json()["signs"]:
        box = ",".join(str(side) for side in sign["box"].values())
        again = client.post(route, params={"model": "stvo", "box": box}, content=data).json()
        assert again.items() >= sign.items()
