"""The options `country`, `location` and `lang` of the library, with the model `world`."""

import io
import json
import math
import shutil

import pytest
from PIL import Image

import signsight
from signsight import InputError
from signsight.catalogue import country_at, meanings_in
from signsight.catalogue.territories import all_countries
from signsight.runtime.shipped import shipped_model
from signsight.translation import LANGUAGES
from tests.support import LONDON, LYON, SPEED_50, STOP, crop, encoded, geotagged


def meanings_of(classes):
    return {each.meaning for each in classes}


@pytest.fixture(scope="module")
def derived(tmp_path_factory):
    """`world` under another name, with its last class as a user's own, and marked pictures."""
    folder = tmp_path_factory.mktemp("derived") / "mine"
    skipped = shutil.ignore_patterns("pictures", "*.keras")
    shutil.copytree(shipped_model("world"), folder, ignore=skipped)
    manifest = json.loads((folder / "model.json").read_bytes())
    manifest["classes"][-1] = {"class_id": len(manifest["classes"]) - 1, "name": "Our gate"}
    (folder / "model.json").write_text(json.dumps(manifest | {"name": "my model"}))
    for design in ("", "FR", "vienna", "mutcd"):
        (folder / "pictures" / design).mkdir()
        (folder / "pictures" / design / f"{STOP}.png").write_text(design or "plain")
    return signsight.load(folder)


def test_world_takes_every_iso_country(world):
    assert len(all_countries()) >= 249
    assert all(world.vocabulary(country).has(STOP) for country in all_countries())


@pytest.mark.parametrize("country", ["FR", "IT", "US", "BR", "JP"])
def test_the_candidates_are_the_meanings_of_the_country(world, country):
    assert meanings_of(world.classes_in(country)) == meanings_in(country) & meanings_of(
        world.classes
    )


def test_only_a_country_with_a_table_has_codes(world):
    french, italian = (world.predict(crop(), country=each) for each in ("fr", "IT"))
    assert (french.country, french.predictions[0].code) == ("FR", "AB4")
    assert (italian.country, italian.predictions[0].meaning) == ("IT", "stop")
    assert not any(each.code for each in world.classes_in("IT"))


def test_a_model_derived_from_world_takes_every_country_and_keeps_its_own_class(derived):
    assert derived.any_country
    for country in ("DE", "IT", "US"):
        assert derived.classes_in(country)[-1].name == "Our gate"


def test_other_models_refuse_a_country_that_they_lack(model, stvo):
    for other in (model, stvo):
        with pytest.raises(InputError, match="lacks the country 'FR'"):
            other.predict(crop(), location=LYON)


@pytest.mark.parametrize("country", ["UK", "France", ""])
def test_a_code_that_iso_3166_lacks_is_refused(world, country):
    with pytest.raises(InputError, match="ISO 3166"):
        world.predict(crop(), country=country)


@pytest.mark.parametrize("location", [LYON, "45.76,4.83", " 45.76, 4.83 ", (-21.1, 55.5)])
def test_a_location_answers_as_its_country_does(world, location):
    assert world.predict(crop(), location=location) == world.predict(crop(), country="FR")


@pytest.mark.parametrize(
    ("place", "country"),
    [((21.03, 105.85), "VN"), ((17.47, 106.6), "VN"), ((17.4, 104.7), "TH"), ((19.9, 99.8), "TH")],
)
def test_a_time_zone_that_two_countries_share_is_split(place, country):
    assert country_at(*place) == country


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ((40.123, -30.456), "at sea"),
        ((0, 0), "at sea"),
        ((95.123, 4.456), "out of range"),
        ((45.123, 184.456), "out of range"),
        ((math.nan, 4.456), "out of range"),
        ("45,123,4,456", "not two numbers"),
        ("Lyon", "not two numbers"),
        ("", "not two numbers"),
        (45.123, "not two numbers"),
    ],
)
def test_a_bad_location_is_refused_by_its_cause_and_not_quoted(world, location, cause):
    with pytest.raises(InputError, match=f"{cause}.*latitude,longitude.*country") as refusal:
        world.predict(crop(), location=location)
    assert "123" not in str(refusal.value)


def test_a_location_must_lie_in_the_country_that_is_given_too(world):
    assert world.predict(crop(), country="fr", location=LYON).country == "FR"
    with pytest.raises(InputError, match="in FR, but the country is 'DE'"):
        world.predict(crop(), country="DE", location=LYON)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_world_goes_by_the_photos_own_gps(world, kind):
    assert world.predict(geotagged(crop(), LYON, kind)).country == "FR"


def test_a_pil_image_keeps_its_gps(world):
    image = Image.open(io.BytesIO(geotagged(crop(), LYON)))
    assert [sign.country for sign in world.detect(image)] == ["FR"]


def test_each_photo_of_a_batch_gets_its_own_country_or_none(world):
    places = [LYON, (40.0, -30.0), LONDON, (0, 0), LYON]
    photos = [*(geotagged(crop(), place) for place in places), encoded(crop())]
    results = world.predict_many(photos)
    assert [each.country for each in results] == ["FR", None, "GB", None, "FR", None]
    assert all(each.recognized for each in results)


def test_an_option_overrules_the_photos_gps_and_other_models_ignore_it(world, stvo):
    photo = geotagged(crop(), LYON)
    assert world.predict(photo, location=LONDON).country == "GB"
    assert stvo.predict(photo).country == "DE"


def test_a_speed_in_a_country_of_mph_says_mph_and_is_converted(world):
    result = world.predict(crop("50"), location=LONDON)
    best = result.predictions[0]
    assert (best.name, best.speed_kmh, best.stvo_code) == ("Speed limit (50 mph)", 80, None)
    assert (result.value, result.unit, result.osm_tags) == (50, "mph", {"maxspeed": "50 mph"})
    assert "50 mph" in result.to_dict()["rule"]
    (listed,) = (each for each in world.classes_in("US", "fr") if each.class_id == SPEED_50)
    assert ("50 mph" in listed.name, listed.speed_kmh) == (True, 80)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_language_adds_a_description_and_a_picture_and_changes_no_answer(world, lang):
    plain, worded = (world.predict(crop(), country="FR", lang=each) for each in (None, lang))
    assert not any(each.description or each.picture_url for each in plain.predictions)
    assert all(each.description and each.picture_url for each in worded.predictions)
    assert (worded.probabilities == plain.probabilities).all()


def test_an_unknown_language_is_refused_with_the_choices(world):
    with pytest.raises(InputError, match="en, de, fr"):
        world.predict(crop(), lang="sv")


@pytest.mark.parametrize(
    ("country", "design"),
    [("FR", "FR"), ("IT", "vienna"), ("US", "mutcd"), ("DE", "plain"), ("AR", "plain")],
)
def test_a_picture_is_the_countrys_or_its_sign_systems_or_the_plain_one(derived, country, design):
    assert derived.class_picture(STOP, country) == design.encode()


def test_only_a_class_with_a_picture_has_an_address_for_it(derived):
    addresses = [each.picture_url for each in derived.classes_in("IT", "en") if each.picture_url]
    assert addresses == [f"classes/{STOP}/picture?model=my+model&country=IT"]


def test_gtsrb_gives_meanings_and_mapillarys_labels(model):
    assert model.predict(crop()).predictions[0].meaning == "stop"
    assert (model.classes[STOP].meaning, model.classes[STOP].mapillary) == (
        "stop",
        "regulatory--stop",
    )
