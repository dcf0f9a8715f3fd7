"""What a survey writes into its folder, and what it leaves alone."""

import json
import shutil

import pytest

import signsight
from examples.drive import write_photos
from signsight import InputError
from tests.survey.inventory.street import RELEASED


@pytest.fixture(scope="module")
def photos(short, tmp_path_factory):
    return write_photos(short, tmp_path_factory.mktemp("photos"))


@pytest.fixture
def survey(model, photos, tmp_path):
    return lambda **options: signsight.survey(photos, model=model, out=tmp_path, **options)


def crops_of(signs):
    return {view.crop for sign in signs for view in sign.best_views}


@pytest.mark.parametrize("by_the_release", [False, True])
def test_overwrite_replaces_only_what_a_survey_wrote(survey, tmp_path, by_the_release):
    if by_the_release:
        shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
        (tmp_path / "signs-corrected.geojson").unlink()
    else:
        survey()
    own = {"crops/20260614093000.jpg", "crops/0009.jpg", "crops/0001-9.jpg"}
    for name in own:
        (tmp_path / name).write_text("mine")
    signs = survey(overwrite=True)
    left = {f"crops/{file.name}" for file in (tmp_path / "crops").iterdir()}
    assert left == own | crops_of(signs)
    assert {(tmp_path / name).read_text() for name in own} == {"mine"}


def test_a_crop_takes_another_name_where_the_user_has_a_file(survey, tmp_path):
    (tmp_path / "crops").mkdir()
    (tmp_path / "crops/0001.jpg").write_text("mine")
    for _ in range(2):
        (sign,) = survey(overwrite=True)
        assert (tmp_path / "crops/0001.jpg").read_text() == "mine"
        assert (tmp_path / sign.crop).read_bytes() == sign.jpeg


@pytest.mark.parametrize("name", ["signs.csv", "signs.geojson", "review.html"])
def test_a_users_file_with_one_of_our_names_stops_the_survey(survey, tmp_path, name):
    (tmp_path / name).write_text('{"type": "FeatureCollection", "features": []}')
    with pytest.raises(InputError, match=f"No survey wrote .*{name}"):
        survey(overwrite=True)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_no_file_tells_where_the_photos_lie(survey, photos, tmp_path):
    (sign,) = survey()
    assert (photos / sign.source).is_file()
    assert "/" not in sign.source
    for name in ("signs.csv", "signs.geojson", "review.html"):
        assert str(photos) not in (tmp_path / name).read_text("utf-8")


def test_the_file_has_a_version_and_every_released_property(survey, tmp_path):
    survey()
    now, then = (json.loads((at / "signs.geojson").read_bytes()) for at in (tmp_path, RELEASED))
    assert now["format_version"] == 2
    assert now["features"][0]["properties"].keys() > then["features"][0]["properties"].keys()
    now, then = ((at / "signs.csv").read_bytes().splitlines()[0] for at in (tmp_path, RELEASED))
    assert now.startswith(then + b",")


def test_an_untrusted_earlier_inventory_is_refused_before_the_inputs_are_opened(tmp_path):
    (tmp_path / "a.json").write_text('{"elements": [], "remark": "runtime error"}')
    with pytest.raises(InputError, match="runtime error"):
        signsight.survey(
            tmp_path / "absent.mp4", out=tmp_path / "out", previous=tmp_path / "a.json"
        )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", ["previous", "out"])
def test_a_damaged_review_in_a_folder_is_refused_and_not_passed_over(tmp_path, option):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    review = tmp_path / "signs-corrected.geojson"
    review.write_bytes(review.read_bytes()[:900])
    with pytest.raises(InputError, match=r"signs-corrected\.geojson.*move it out of the folder"):
        signsight.survey(tmp_path / "absent.mp4", overwrite=True, **{option: tmp_path})
