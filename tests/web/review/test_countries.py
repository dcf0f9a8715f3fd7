"""The page works with `world` in any country: with no national codes, and with speeds in mph."""

import json
import re

import pytest
from playwright.sync_api import expect

import signsight
from signsight.catalogue import class_with
from signsight.catalogue.reading import Reading
from signsight.catalogue.wording import name_of
from signsight.surveying.inventory.faces import face_of, new_sign
from tests.survey.inventory.street import place, survey
from tests.web.review.reviewer import DESKTOP, rewrite_page, stretches


@pytest.fixture(scope="module")
def world():
    return signsight.load("world")


def sign_in(country, meaning, north, **reading):
    face = face_of(class_with(meaning), Reading(**reading), country)
    return new_sign(face, plates=[], doubts=[], country=country, views=3, **place(north))


def test_speeds_are_shown_and_saved_in_mph_in_any_language(open_review, world, tmp_path):
    signs = [
        sign_in("US", "speed_limit_30", 30),
        sign_in("US", "speed_limit_40", 90, value=47, unit="mph"),
    ]
    limits = stretches((30, 0), (47, 90), unit="mph")
    rewrite_page(tmp_path, survey(signs, world, tmp_path), world, limits=limits)
    reviewer = open_review(tmp_path, DESKTOP | {"locale": "fr"})
    page, limit = reviewer.page, name_of(class_with("speed_limit_30"), "fr", "US")
    assert "30 mph" in limit
    expect(page.locator("#rows b")).to_have_text([limit, limit.replace("30", "47")])
    expect(page.locator("#legend label")).to_have_text(["30 mph", "47 mph"])
    reviewer.keys("c")
    reviewer.choose(limit.replace("30", "55"))
    reviewer.speak("en")
    saved = reviewer.save(tmp_path / "saved.geojson")[1]
    assert (saved["name"], saved["code"]) == ("Speed limit (55 mph)", None)
    assert saved["osm_tags"] == {"maxspeed": "55 mph"}


def test_each_sign_is_offered_the_classes_of_its_own_country(open_review, world, tmp_path):
    countries = ["FR", "IT", "CH"]
    survey([sign_in(each, "stop", 50 * n) for n, each in enumerate(countries)], world, tmp_path)
    reviewer = open_review(tmp_path)
    page = reviewer.page
    for country, words in zip(countries, ("AB3a", "Yield", "Yield"), strict=True):
        reviewer.keys("c")
        offered = {each.name for each in world.classes_in(country) if each.category != "plate"}
        assert set(page.locator("#picker b").all_text_contents()) == offered
        reviewer.choose(words)
        reviewer.keys("j")
    saved = reviewer.save(tmp_path / "saved.geojson").values()
    assert [(each["name"], each["code"]) for each in saved] == [
        ("Yield", "AB3a"),
        ("Yield", None),
        ("Yield", None),
    ]


def test_a_drawing_that_countries_share_is_embedded_once(world, tmp_path):
    survey([sign_in("IT", "stop", 0), sign_in("CH", "stop", 50)], world, tmp_path)
    page = (tmp_path / "review.html").read_text("utf-8")
    pictures = json.loads(re.search(r'id="survey"[^>]*>(.*?)</script>', page)[1])["pictures"]
    assert len(set(pictures)) == len(pictures) > 100
    assert page.count(pictures[0]) == 1
