"""The page's eight languages."""

import pytest
from playwright.sync_api import expect

from signsight.translation import LANGUAGES, messages
from tests.support import ROOT
from tests.translation.checks import faults_in
from tests.web.actions import CROP, expect_verdict, pick, press, use_country
from tests.web.texts import source_texts

SOURCES = source_texts(ROOT / "app/signsight/web")
# Every text node and text attribute of the document, whether it is in sight or not.
ALL_TEXTS = """() => [...document.body.querySelectorAll("*")].flatMap(node => [
    ...["alt", "aria-label", "placeholder", "title"].map(name => node.getAttribute(name)),
    ...[...node.childNodes].map(child => child.data?.replace(/\\s+/g, " ").trim()),
])"""


def test_every_text_of_the_page_is_translated_into_every_language():
    assert {"Save CSV", "Your photo", "{count} sign", "Looking…"} < SOURCES
    assert faults_in("page", SOURCES) == []


@pytest.mark.parametrize(
    ("locale", "lang", "button"),
    [("pt-BR", "pt", "Escolher fotos"), ("ja-JP", "en", "Choose photos")],
)
def test_the_page_starts_in_the_browsers_language_or_else_in_english(visit, locale, lang, button):
    page = visit(locale=locale)
    expect(page.locator("#drop .primary")).to_have_text(button)
    expect(page.locator("#language")).to_have_value(lang)
    expect(page.locator("html")).to_have_attribute("lang", lang)
    expect(page.locator("#language option")).to_have_count(len(LANGUAGES))


def test_a_change_of_language_keeps_the_results_leaves_no_english_and_is_remembered(home):
    pick(home, {"notes.jpg": b"text"})
    press(home, "three signs")
    press(home, "Yield")
    home.get_by_label("Language").select_option(label="Polski")
    expect(home.locator("#count")).to_have_text("2 zdjęcia · 3 znaki · nieodczytane: 1")
    expect_verdict(home, "Ustąp pierwszeństwa")
    expect(home.locator(".reason")).to_contain_text(",")
    expect(home.locator("#class-list h3").first).to_have_text("Ostrzegawcze")
    press(home, "Wyjaśnij")
    expect(home.locator(".finding")).to_contain_text("„Ustąp pierwszeństwa”")
    english = {text for text, polish in messages("pl", "page").items() if text != polish}
    assert english & set(home.evaluate(ALL_TEXTS)) == set()
    home.reload()
    expect(home.locator("#drop .primary")).to_have_text("Wybierz zdjęcia")


def test_a_language_that_fails_to_load_is_reported_and_the_page_goes_on(page, server):
    page.route("**/translations/de", lambda call: call.fulfill(status=500))
    page.goto(server.url)
    page.get_by_label("Language").select_option("de")
    expect(page.locator("#notices")).to_contain_text("error 500")
    expect(page.locator("#language")).to_have_value("en")


def test_for_france_the_subtitles_codes_drawings_and_search_are_french(home):
    drawings = []
    home.on("request", lambda request: "/picture" in request.url and drawings.append(request.url))
    use_country(home, "France")
    home.get_by_text("Known signs").click()
    home.get_by_role("searchbox").fill("cedez le passage")
    first = home.locator("#class-list li").first
    expect(first.locator(".name")).to_have_text("Yield")
    expect(first.locator(".local-name")).to_contain_text("Cédez le passage")
    expect(first.locator(".local-name")).to_have_attribute("lang", "fr")
    pick(home, {"stop.png": CROP})
    expect(home.locator(".reason")).to_contain_text("FR AB4")
    expect(home.locator(".headline .class-picture")).not_to_have_js_property("naturalWidth", 0)
    expect(home.locator("body")).not_to_contain_text("Vorfahrt")
    assert drawings
    assert all("country=FR" in url for url in drawings)


def test_errors_are_worded_for_a_driver_in_the_pages_language(visit):
    page = visit(locale="de-DE")
    page.set_input_files(
        "#files",
        [
            {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b'{"not": "a picture"}'},
            {"name": "cut.png", "mimeType": "image/png", "buffer": CROP[:60]},
            {"name": "huge.ppm", "mimeType": "", "buffer": b"P6 30000 30000 255 " + bytes(99)},
        ],
    )
    expect(page.locator(".tile .name")).to_contain_text(
        ["ist kein Bild", "leer oder beschädigt", "zu groß"]
    )
