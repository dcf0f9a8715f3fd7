"""The shipped model of several countries."""

import io

import pytest
from PIL import Image

import signsight
from signsight.catalogue import classes_of, world_classes
from signsight.catalogue.reading import Reading
from signsight.runtime.shipped import shipped_examples, shipped_model
from signsight.surveying.inventory.faces import face_of, new_sign
from signsight_train.datasets.files import unpacked
from signsight_train.scoring.cases import labelled_cases
from signsight_train.scoring.crops import ScoredCrops, score
from signsight_train.scoring.predictors import LocalPredictor


@pytest.fixture(scope="module")
def europe():
    return signsight.load("europe")


def drawn(model, meaning, country):
    (class_id,) = (each.class_id for each in model.classes if each.meaning == meaning)
    sign = Image.open(io.BytesIO(model.class_picture(class_id, country))).convert("RGBA")
    photo = Image.new("RGB", (sign.width + 14, sign.height + 14), (130, 145, 135))
    photo.paste(sign, (7, 7), sign)
    return photo


def test_its_classes_are_the_catalogues(europe):
    assert europe.countries == ["AT", "BE", "DE", "DK", "FI", "FR", "NL", "PL"]
    assert europe.manifest.classes == classes_of(*europe.countries)


def test_its_class_ids_mean_the_same_among_the_worlds_classes(europe):
    first = world_classes()[: len(europe.classes)]
    assert [each.meaning for each in first] == [each.meaning for each in europe.classes]


@pytest.mark.parametrize("country", ["NO", "BR", "AU", "CA"])
def test_a_country_that_it_lacks_gets_the_rule_but_no_code(europe, country):
    (limit,) = (each for each in europe.classes if each.meaning == "speed_limit_50")
    sign = new_sign(face_of(limit, Reading(), country), plates=[], doubts=[], country=country)
    assert (sign.code, sign.osm_tags) == (None, {"maxspeed": "50"})


def test_the_shipped_models_stay_under_45_megabytes():
    files = [file for file in shipped_model().parent.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 45e6


@pytest.mark.parametrize(
    ("country", "code"), [("FR", "AB4"), ("be", "B5"), ("PL", "B-20"), ("DE", "206"), (None, None)]
)
def test_the_country_chooses_the_code(europe, country, code):
    result = europe.predict(shipped_examples() / "stop.jpg", country=country)
    best = result.predictions[0]
    assert (result.recognized, best.name, best.code) == (True, "Stop", code)


@pytest.mark.parametrize(
    ("meaning", "country", "code"),
    [
        ("no_left_turn", "FR", "B2a"),
        ("emergency_telephone", "FR", "CE2a"),
        ("one_way_ahead", "BE", "F19"),
        ("hump", "NL", "J38"),
        ("yield", "PL", "A-7"),
        ("speed_limit_80", "FI", "C32"),
        ("no_lorries", "DK", "C23.1"),
        ("no_right_turn", "AT", "52.3b"),
    ],
)
def test_a_countrys_own_design_is_named(europe, meaning, country, code):
    result = europe.predict(drawn(europe, meaning, country), country=country)
    assert (result.recognized, result.predictions[0].code) == (True, code)


@pytest.mark.parametrize("meaning", ["no_left_turn", "hump", "roundabout_ahead"])
def test_a_sign_that_the_country_lacks_is_not_named(europe, meaning):
    assert not europe.predict(drawn(europe, meaning, "PL"), country="DE").recognized


def test_every_class_has_a_picture_and_a_country_its_own(europe):
    assert [each.name for each in europe.classes if not europe.class_picture(each.class_id)] == []
    assert len({europe.class_picture(13, country) for country in ("DE", "FI", "PL")}) == 3


def test_it_keeps_its_score_in_germany(europe, test_data):
    with unpacked(test_data / "gtsign-test-sample.zip") as folder:
        cases, about = labelled_cases(folder, europe.classes)
        outcomes = score(cases, LocalPredictor(europe, "DE"), "gtsign")
    assert ScoredCrops("gtsign", about, outcomes).figures()["accuracy"] >= 0.96
