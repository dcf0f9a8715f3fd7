import re
import unicodedata

import pytest
from playwright.sync_api import expect

from signsight.translation import LANGUAGES
from tests.web.actions import use_country, use_model

FIRST_FOUND = {
    "stop sign": "Stop",
    "Stoppschild": "Stop",
    "give way": "Yield",
    "roadworks": "Road work",
    "road works": "Road work",
    "Baustelle": "Road work",
    "Ampel": "Traffic signals",
    "Ampeln": "Traffic signals",
    "Tempo 30": "Speed limit (30 km/h)",
    "30km/h": "Speed limit (30 km/h)",
    "Fussgaenger": "Pedestrians",
    "FUSSGANGER": "Pedestrians",
    "Fußgänger": "Pedestrians",
    "Vorfahrtsstrasse": "Priority road",
    "class 30": "Beware of ice or snow",
    "Zeichen 205": "Yield",
    "Überholverbot": "No passing",
    "no overtaking": "No passing",
    "Z 206": "Stop",
    "VZ-Nr. 206": "Stop",
    "DE:206": "Stop",
    "max speed 100": "Speed limit (100 km/h)",
    "maxspeed 100": "Speed limit (100 km/h)",
    "274-50": "Speed limit (50 km/h)",
}
FIRST_FOUND_IN_STVO = {
    "30er Zone": "30 km/h zone",
    "274.1": "30 km/h zone",
    "Parkverbotsschild": "No parking",
    "no parking": "No parking",
    "Anlieger frei": "Except for access",
    "max height": "Height limit",
    "Halteverbot": "No stopping",
    "bus stop": "Bus or tram stop",
}
# The typed texts that do not find the class of the same index.
NOT_FOUND = """async ([classes, typed]) => {
    const find = (await import("./static/search.js")).searchIn(classes);
    return typed.filter((text, index) => !find(text).includes(classes[index]));
}"""


def found(page, text):
    page.get_by_role("searchbox").fill(text)
    return page.locator("#class-list .name").all_inner_texts()


def open_list(page, model):
    use_model(page, model.name)
    page.get_by_text("Known signs").click()
    expect(page.locator("#class-list li")).to_have_count(len(model.classes))


def test_everyday_words_codes_and_speeds_find_their_sign_first_in_gtsrb(home, model):
    open_list(home, model)
    assert {text: found(home, text)[0] for text in FIRST_FOUND} == FIRST_FOUND


def test_everyday_words_codes_and_speeds_find_their_sign_first_in_stvo(home, stvo):
    open_list(home, stvo)
    wanted = FIRST_FOUND | FIRST_FOUND_IN_STVO
    assert {text: found(home, text)[0] for text in wanted} == wanted
    expect(home.locator("#class-list img").first).not_to_have_js_property("naturalWidth", 0)


@pytest.mark.parametrize(
    ("locale", "country", "code", "queries"),
    [
        ("fr", "France", "FR AB3a", ["cédez le passage", "panneau CEDEZ", "ab 3a", "FR:AB3a"]),
        ("pl", "Polska", "PL A-7", ["ustąp pierwszeństwa", "USTAP PIERWSZENSTWA", "A-7", "a7"]),
        ("pl", "Polska", "PL D-1", ["droga z pierwszenstwem", "PL D-1"]),
    ],
)
def test_a_name_in_the_chosen_language_or_a_national_code_finds_its_sign_first(
    visit, locale, country, code, queries
):
    page = visit(locale=locale)
    use_country(page, country)
    page.locator("#classes summary").click()
    for query in queries:
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#class-list .code").first).to_contain_text(f"{code} ·")


def test_every_name_in_every_language_finds_its_sign_when_typed_in_plain_capitals(home, client):
    for lang in LANGUAGES:
        classes = client.get(f"/classes?model=world&lang={lang}").json()["classes"]
        typed = [plain_capitals(each["name"]) for each in classes]
        assert home.evaluate(NOT_FOUND, [classes, typed]) == []


def plain_capitals(text):
    spelled = text.upper().replace("Ł", "L").replace("Œ", "OE")
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", spelled))


def test_a_number_is_a_speed_a_code_or_else_a_class_but_no_substring(home, stvo):
    open_list(home, stvo)
    assert set(found(home, "20")) == {each.name for each in stvo.classes if each.speed_kmh == 20}
    assert set(found(home, "209")) == {"Turn right ahead", "Turn left ahead", "Ahead only"}
    assert found(home, "2") == [stvo.classes[2].name]
    assert found(home, "9999") == []
    expect(home.locator("#class-message")).to_have_text("0 signs found")


def test_the_list_is_grouped_and_fetches_only_the_pictures_in_sight(home, stvo):
    fetched = []
    home.on("request", lambda request: "/picture" in request.url and fetched.append(request.url))
    open_list(home, stvo)
    titles = home.locator("#class-list h3")
    expect(titles).to_have_count(len({each.category for each in stvo.classes}))
    expect(titles.first).to_have_text("Danger")
    last = home.locator("#class-list img").last
    home.locator("#class-list li").last.scroll_into_view_if_needed()
    expect(last).not_to_have_js_property("naturalWidth", 0)
    assert len(fetched) < len(stvo.classes) / 3
