"""A listed sign's box repeats its answer."""

import pytest

from signsight.picture import Picture
from tests.support import ROOT, known_fault

SCENES = [ROOT / "examples" / name for name in ("town.jpg", "street.jpg", "limits.jpg")]
# The web pictures in which `stvo` gives a returned box another answer. That box is a faint
# plate's, or in the last case the whole picture, whose probability changes in the fifth decimal.
KNOWN_FAULTS = ["0019.jpg", "0128.jpg", "0212.jpg", "0243.jpg", "0280.jpg", "0287.jpg"]


def real_pictures(test_data):
    return sorted((test_data / "web-pictures").glob("0[0-2]*"))


def verdict(result):
    """A plate that is asked for by its own box is no longer part of a rule."""
    return result.predictions, result.recognized, result.sign_found, result.box, result.reading


def repeated_signs(model, file):
    """Check that each sign and plate repeats its answer, and return the number of signs."""
    signs = model.detect(file)
    for sign in signs:
        assert model.predict(file, box=sign.box) == sign, file.name
        for plate in sign.plates:
            assert verdict(model.predict(file, box=plate.box)) == verdict(plate), file.name
    return len(signs)


@pytest.mark.parametrize(("name", "faulty"), [("model", []), ("stvo", KNOWN_FAULTS)])
def test_the_box_of_each_sign_and_plate_repeats_its_answer(request, test_data, name, faulty):
    model = request.getfixturevalue(name)
    files = [file for file in SCENES + real_pictures(test_data) if file.name not in faulty]
    assert sum(repeated_signs(model, file) for file in files) > 100


@known_fault("The locator does not list this box. Sent back, it is classified as a crop.")
@pytest.mark.parametrize("file", KNOWN_FAULTS)
def test_the_boxes_of_a_difficult_picture_repeat_their_answers(stvo, test_data, file):
    assert repeated_signs(stvo, test_data / "web-pictures" / file)


@pytest.mark.parametrize(("file", "code"), [("0230.jpg", "206"), ("0287.jpg", "101")])
def test_a_box_round_a_whole_close_up_names_its_sign(stvo, test_data, file, code):
    (sign,) = stvo.detect(file := test_data / "web-pictures" / file)
    whole = Picture(file.read_bytes()).bounds
    assert sign.sign_class.code == stvo.predict(file, box=whole).sign_class.code == code


@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_every_route_repeats_it(client, route):
    data = SCENES[0].read_bytes()
    options = {"model": "stvo", "preview": route == "/explain"}
    for sign in client.post("/detect", params=options, content=data).json()["signs"]:
        box = ",".join(str(side) for side in sign["box"].values())
        again = client.post(route, params={"model": "stvo", "box": box}, content=data).json()
        assert again.items() >= sign.items()
