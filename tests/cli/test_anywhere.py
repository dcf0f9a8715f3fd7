"""The options --country, --location and --lang of `signsight predict`."""

import json

import pytest

from tests.support import LYON, crop, encoded, geotagged, run, unknown_to_gtsrb


def predict(folder, picture, *arguments):
    (folder / "sign.jpg").write_bytes(picture)
    return run("signsight", "predict", folder, *arguments)


def test_a_location_selects_world_and_a_language_translates(tmp_path, world):
    picture, options = encoded(crop()), ("--location", "-33.9,151.2", "--lang", "de")
    line = json.loads(predict(tmp_path, picture, *options, "--format", "jsonl").stdout)
    del line["filename"]
    assert line == world.predict(picture, country="AU", lang="de").to_dict()


def test_the_table_gives_the_photos_country_and_what_to_do(tmp_path, world):
    photo = geotagged(crop(), LYON)
    table = predict(tmp_path, photo, "--model-dir", "world", "--lang", "en").stdout
    assert "sign.jpg, taken in FR" in table
    assert world.predict(photo, lang="en").predictions[0].description in table


def test_a_sign_that_gtsrb_lacks_brings_a_note_on_which_model_to_try(tmp_path):
    assert "--model world" in predict(tmp_path, unknown_to_gtsrb()).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--location", "40,-30"], "at sea"),
        (["--lang", "sv"], "Choose one of en, de"),
        (["--lang", "fr", "--format", "coco"], "Leave out --lang"),
    ],
)
def test_a_bad_option_stops_the_command_with_one_line(tmp_path, arguments, cause):
    outcome = predict(tmp_path, encoded(crop()), *arguments)
    (line,) = outcome.stderr.splitlines()
    assert (outcome.returncode, cause in line) == (1, True)
