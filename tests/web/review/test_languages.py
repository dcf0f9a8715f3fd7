"""The page speaks eight languages, and what it saves is the same in all of them."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from signsight.catalogue import class_with
from signsight.catalogue.wording import name_of
from signsight.surveying.output import review
from signsight.translation import LANGUAGES, messages
from tests.support import ROOT
from tests.survey.inventory.street import face, found, survey
from tests.translation.checks import TRANSLATED, faults_in
from tests.web.review.reviewer import DESKTOP, PHONE, STREET, rewrite_page, stretches
from tests.web.review.test_typing import REFUSED, parsed
from tests.web.texts import script_texts, source_texts

SOURCE = Path(review.__file__).parent
DOCS = Path(__file__).parents[3] / "docs"
# The texts of the page's elements, and their titles, labels and placeholders.
ALL_TEXTS = """() => [...document.querySelectorAll("title, body :not(script, #language *)")]
    .flatMap((each) => [
        ...[...each.childNodes].map((child) => child.data),
        ...["title", "aria-label", "placeholder", "alt"].map((name) => each.getAttribute(name)),
    ]).filter(Boolean)"""


def speaking(locale, device=DESKTOP):
    return device | {"locale": locale}


def name(meaning, lang, country="DE"):
    return name_of(class_with(meaning), lang, country)


def test_every_text_is_translated_into_every_language():
    shared = script_texts(ROOT / "app/signsight/web/language/limits.js")
    assert faults_in("review", {*source_texts(SOURCE), *shared}) == []


def test_every_reason_for_review_in_the_manual_is_translated():
    manual = "".join(file.read_text("utf-8") for file in DOCS.rglob("*.md"))
    table = re.search(r"\| `reason` \| Meaning \|\n.*?\n\n", manual, re.DOTALL)[0]
    as_in_manual = (re.sub(r"\{\w+\}", "…", each) for each in messages("de", "review"))
    known = sorted(as_in_manual, key=len, reverse=True)
    rows = table.splitlines()[2:-1]
    assert rows
    for row in rows:
        assert not re.sub("|".join([*map(re.escape, known), ", "]), "", row.split("|")[1].strip())


def test_no_english_is_left_after_a_change_of_language(open_review, stvo, tmp_path):
    hours = face("plate_at_certain_hours", hours="Mo-Fr 07:00-17:00")
    earlier = [found("speed_limit_50", 20), found("no_entry", 300)]
    survey(earlier, stvo, tmp_path / "earlier")
    now = [found("speed_limit_30", 20, plates=[hours, face(None)], doubts=["single view"])]
    signs = survey(now, stvo, out := tmp_path / "out", previous=tmp_path / "earlier")
    rewrite_page(out, signs, stvo, limits=stretches((None, 0), (30, 20, "20 @ wet")))
    reviewer, texts = open_review(out), {}
    for lang in ("en", "pl"):
        reviewer.speak(lang)
        reviewer.page.locator("#add").click()
        reviewer.keys("Escape")
        reviewer.page.locator("#signs").press("v")
        reviewer.keys("Escape")
        reviewer.page.locator("#signs").press("c")
        reviewer.page.locator("#picker-search").fill("274-30")
        texts[lang] = set(reviewer.page.evaluate(ALL_TEXTS))
        reviewer.page.locator("#picker-cancel").click()
    unchanged = {text for text in texts["en"] & texts["pl"] if re.search("[a-z]{3}", text)}
    is_universal = re.compile(r"Ctrl|Shift|Enter|Leaflet|OpenStreetMap$|https:|traffic_sign=")
    german = {name(each, "de") for each in ("speed_limit_30", "plate_at_certain_hours")}
    assert not {
        text
        for text in unchanged
        if not is_universal.match(text) and not any(each in text for each in german)
    }


@pytest.mark.parametrize(
    ("browser_language", "survey_language", "shown"),
    [("pt-BR", None, "pt"), ("ja", None, "en"), ("fr", "nl", "nl"), ("fr", "en", "en")],
)
def test_it_starts_in_the_surveys_language_or_else_the_browsers(
    open_review, stvo, tmp_path, browser_language, survey_language, shown
):
    rewrite_page(tmp_path, survey(STREET[:1], stvo, tmp_path), stvo, lang=survey_language)
    page = open_review(tmp_path, speaking(browser_language)).page
    expect(page.locator("html")).to_have_attribute("lang", shown)
    expect(page.locator("#language")).to_have_value(shown)
    expect(page.locator("#title")).to_have_text(name("stop", shown))


def test_a_change_of_language_loses_nothing_and_is_remembered(reviewer):
    page = reviewer.page
    reviewer.select(1)
    reviewer.click("Right, next")
    reviewer.select(4)
    reviewer.enter("Figure", "3,8 t")
    reviewer.speak("de")
    expect(page.locator("[name=value]")).to_have_value("3,8 t")
    reviewer.sees("steht in m, nicht in „t“", "alert")
    page.locator("[name=value]").fill("3,8")
    reviewer.speak("pl")
    expect(page.locator("#title")).to_have_text(f"{name('height_limit', 'pl')}: 3,8 m")
    reviewer.click("Cofnij")
    reviewer.sees("sprawdzono 1 z 10")
    page.reload()
    reviewer.sees("sprawdzono 1 z 10")


def test_numbers_dates_and_plurals_follow_the_language(open_review, out):
    reviewer = open_review(out, speaking("pl"))
    for words, listed in (("", "10 znaków"), ("306", "2 znaki"), ("206", "1 znak")):
        reviewer.page.locator("#find").fill(words)
        expect(reviewer.page.locator("#listed")).to_have_text(f"{listed} na liście")
    for shown in ("±2,7 m", "14 cze 2026 09:30:02", "Film od 0:02,2", "12 ujęć"):
        expect(reviewer.page.locator("#detail")).to_contain_text(shown)


def test_the_saved_files_are_the_same_in_every_language(open_review, out):
    typed = {"en": ("3.8 m", "Mo-Fr 7-17", "SW"), "fr": ("3,8 m", "lun-ven 7h-17h", "SO")}
    saved = {}
    for lang, (figure, hours, direction) in typed.items():
        page = open_review(out, speaking(lang), afresh=True).page
        page.locator("[name=value]").fill(figure)
        page.locator("#direction").fill(direction)
        page.locator("#next").click()
        for editor, words in ((0, name("speed_limit_70", lang)), (1, "1040")):
            page.locator(".face .option").nth(editor).click()
            page.locator("#picker-search").fill(words)
            page.keyboard.press("Enter")
        page.locator("[name=hours]:visible").fill(hours)
        for button in ("#save", "#save-csv"):
            with page.expect_download() as download:
                page.locator(button).click()
            text = Path(download.value.path()).read_text("utf-8")
            varying = r'\d{4}-[\d-]+T[\d:.]+Z|"[0-9a-f]{24}"|"features_checksum":[^,]+'
            saved.setdefault(lang, []).append(re.sub(varying, "", text))
    assert saved["fr"] == saved["en"]
    for edit in ("Speed limit (70 km/h)", "DE:265[3.8]", "Mo-Fr 07:00-17:00"):
        assert all(edit in text for text in saved["fr"])


def test_a_class_is_found_by_its_name_in_each_language(reviewer):
    page = reviewer.page
    for lang in LANGUAGES:
        reviewer.speak(lang)
        page.locator("#find").fill(name("no_entry", lang))
        expect(page.locator("#rows b")).to_have_text([name("no_entry", lang)])
        page.locator("#signs").press("c")
        page.locator("#picker-search").fill(name("slippery_road", lang))
        expect(page.locator("#picker b").first).to_have_text(name("slippery_road", lang))
        page.locator("#picker-cancel").click()


WEEKDAYS = "Mo-Fr 07:00-17:00"
HOURS = {
    ("nl", "DE"): {"van maandag tot en met vrijdag 7-17 uur": WEEKDAYS, "ma": "Mo"},
    ("fr", "DE"): {"lun-ven 7h-17h": WEEKDAYS, "ma": "Tu", "jours fériés": REFUSED},
    ("fr", "NL"): {"ma": REFUSED, "mardi": "Tu", "maandag": "Mo"},
    ("es", "DE"): {"L-V 7-17": WEEKDAYS, "M 7-17": REFUSED},
    ("pl", "DE"): dict.fromkeys(
        ["pn-pt 7-17", "od poniedziałku do piątku w godz. 7.00-17.00"], WEEKDAYS
    ),
    ("en", "GB"): {"L-V 7-17": REFUSED, "W 7-9": REFUSED},
}


def test_people_can_type_in_their_language(reviewer):
    for (lang, country), expected in HOURS.items():
        reviewer.speak(lang)
        call = f"parsers.parseHours(text, '{country}')"
        assert parsed(reviewer, "hours.js", call, expected) == expected
    for lang, expected, east in (
        ("de", {"SO": 135, "o": 90, "Südwesten": 225, "SW": 225}, 4.5),
        ("fr", {"SO": 225, "nord ouest": 315, "E": 90, "Z": REFUSED}, -4.5),
        ("nl", {"ZW": 225, "NO": 45}, 4.5),
    ):
        reviewer.speak(lang)
        assert parsed(reviewer, "places.js", "parsers.parseDirection(text)", expected) == expected
        places = dict.fromkeys(["45°N 4°30'O", "45n 4,5o", "N 45 O 4,5"], east)
        assert parsed(reviewer, "places.js", "parsers.parsePlace(text).longitude", places) == places


def test_the_hours_on_show_and_in_the_examples_can_be_typed_back(reviewer):
    stored = ["Mo,Tu,We,Th,Fr,Sa,Su", "Mo-Sa 07:00-18:00; PH off"]
    for lang in TRANSLATED:
        reviewer.speak(lang)
        call = "parsers.parseHours(parsers.withLocalDays(text), 'GB')"
        assert list(parsed(reviewer, "hours.js", call, stored).values()) == stored
        hint = reviewer.page.locator("[name=hours]").get_attribute("title")
        example = re.search(r"\w+-\w+ 7.*", hint)[0]
        read = parsed(reviewer, "hours.js", "parsers.parseHours(text, 'DE')", [example])
        assert read == {example: f"{WEEKDAYS}; Sa 08:00-12:00"}


@pytest.mark.parametrize("device", [PHONE, {"viewport": {"width": 1024, "height": 700}}])
def test_no_language_pushes_a_control_out_of_its_panel(open_review, out, device):
    reviewer = open_review(out, device)
    reviewer.select(5)
    boxes = reviewer.page.locator("html, nav, nav button, #about, #verdict, #verdict button")
    overflowing = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id)"
    for lang in LANGUAGES:
        reviewer.speak(lang)
        assert (lang, boxes.evaluate_all(overflowing)) == (lang, [])
