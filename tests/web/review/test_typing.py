"""Typed text is taken as people type it, or the page stays on the sign and says why."""

import pytest
from opening_hours import validate
from playwright.sync_api import expect

from tests.survey.inventory.street import face, found, survey
from tests.web.review.reviewer import DESKTOP, PHONE

REFUSED = "refused"
HOURS = {
    "7:00-17:00": "07:00-17:00",
    "Mo-Fr 7-17h": "Mo-Fr 07:00-17:00",
    "mo.\N{EN DASH}fr. 7.30 \N{EN DASH} 16 Uhr": "Mo-Fr 07:30-16:00",
    "Montag bis Freitag von 7 bis 17 Uhr": "Mo-Fr 07:00-17:00",
    "Di, Do 8-12 und 14-18 h": "Tu,Th 08:00-12:00,14:00-18:00",
    "Do 7-9": "Th 07:00-09:00",
    "Mo-Fr: 7-17, Sa 8-12": "Mo-Fr 07:00-17:00; Sa 08:00-12:00",
    "Mo-Fr 7-9, Fr 14-16": "Mo-Fr 07:00-09:00, Fr 14:00-16:00",
    "Mo-Sa 07:00-18:00; PH off": "Mo-Sa 07:00-18:00; PH off",
    "Sa,Su,PH": "Sa,Su,PH",
    "samstags": "Sa",
    "7-17 Mo-Fr": "Mo-Fr 07:00-17:00",
    "22-6h": "22:00-06:00",
    "18-0": "18:00-24:00",
    "0700-1730": "07:00-17:30",
    "du lundi au vendredi de 8h à 18h30": "Mo-Fr 08:00-18:30",
    "ma t/m vr 7.00-19.00 uur": "Mo-Fr 07:00-19:00",
    "lun-ven dalle 8 alle 20": "Mo-Fr 08:00-20:00",
    "de lunes a viernes de 9 a 14": "Mo-Fr 09:00-14:00",
    "segunda-feira a sexta-feira das 8h às 20h": "Mo-Fr 08:00-20:00",
    "pon.-pt. od 8 do 16": "Mo-Fr 08:00-16:00",
    "ma-pe klo 8-17": "Mo-Fr 08:00-17:00",
    "Mon - Sat 8.30 am - 6.30 pm": "Mo-Sa 08:30-18:30",
    "Mon to Fri 2-6pm": "Mo-Fr 14:00-18:00",
    "8-6pm": "08:00-18:00",
    "12am-12pm": "00:00-12:00",
    "": None,
    **dict.fromkeys(["9-5", "7", "7-", "25-26", "7:60-9", "7-7", "Mo-", "Mo-PH", "off"], REFUSED),
    **dict.fromkeys(["ma 7-9", "Mo-Fr außer Mi", "an Schultagen", "1.4.-31.10.", ";"], REFUSED),
}
FIGURES = {
    **{
        typed: [3.8, "m"] for typed in ("3.8", "3,8 m", "3,80m", " 3.8 Meter", "3m80", "3,8 mètres")
    },
    "1 200 m": [1200, "m"],
    "1,5 KM": [1.5, "km"],
    "": [None, None],
    **dict.fromkeys(["high", "3,8 t", "1.200 m", "0", "-3", "3.8.1", "3-4", "1e3"], REFUSED),
}
PLACES = {
    **dict.fromkeys(["51.05, -10.25", "51,05 -10,25", "51,05; -10,25"], (51.05, -10.25)),
    **dict.fromkeys(["51°03'00\"N 10°15'W", "N 51.05 W 10.25", "10.25w 51.05n"], (51.05, -10.25)),
    **dict.fromkeys(["51,05", "95, 10", "51N 10S", "51°61'N 10E", "here", ""], REFUSED),
}


def parsed(reviewer, module, call, texts):
    script = f"""async (parsers, texts) => {{
        const {{ TypingError }} = await import("parsing/typed.js");
        return texts.map((text) => {{
            try {{ return {call} }}
            catch (error) {{ return error instanceof TypingError ? "{REFUSED}" : error.stack }}
        }});
    }}"""
    return dict(zip(texts, reviewer.call(f"parsing/{module}", script, list(texts)), strict=True))


def test_hours_figures_and_places_are_read_as_people_type_them(reviewer):
    assert parsed(reviewer, "hours.js", "parsers.parseHours(text, 'DE')", HOURS) == HOURS
    assert all(validate(hours) for hours in HOURS.values() if hours not in (None, REFUSED))
    figure = "Object.values(parsers.parseFigure(text, ['m', 'km'], 'm'))"
    assert parsed(reviewer, "figures.js", figure, FIGURES) == FIGURES
    places = parsed(reviewer, "places.js", "Object.values(parsers.parsePlace(text))", PLACES)
    assert {key: each if each == REFUSED else tuple(each) for key, each in places.items()} == PLACES


def test_an_abbreviated_day_is_read_in_the_language_of_the_signs_country(reviewer):
    days = parsed(reviewer, "hours.js", "parsers.parseHours('ma', text)", ["NL", "FR", "ES"])
    assert days == {"NL": "Mo", "FR": "Tu", "ES": "Tu"}


@pytest.fixture
def street(stvo, tmp_path):
    hours = face("plate_at_certain_hours", hours="06:00-22:00")
    signs = [found("height_limit", 30), found("speed_limit_30", 60, plates=[hours])]
    survey([*signs, found("stop", 90), found("yield", 120)], stvo, tmp_path)
    return tmp_path


def type_into(reviewer, label, text):
    field = reviewer.detail.get_by_label(label).filter(visible=True)
    field.fill(text)
    return field


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_typed_text_is_taken_by_right_next(open_review, street, device):
    reviewer = open_review(street, device)
    reviewer.select(1)
    button = reviewer.page.get_by_role("button", name="Right, next")
    for label, text in (("Figure", "3,8 m"), ("Days and hours", "Mo-Fr 7-17h")):
        type_into(reviewer, label, text)
        button.tap() if device is PHONE else button.click()
    saved = reviewer.save(street / "saved.geojson")
    assert saved[1]["value"] == 3.8
    assert saved[2]["plates"][0]["hours"] == "Mo-Fr 07:00-17:00"


def test_text_that_is_not_understood_stops_every_way_on_until_it_is_discarded(open_review, street):
    reviewer = open_review(street)
    field = type_into(reviewer, "Figure", "3,8 t")
    for go_on in (
        lambda: reviewer.click("Right, next"),
        lambda: reviewer.page.get_by_role("option", name="No. 3").click(),
        lambda: reviewer.page.get_by_label("Find a sign").fill("3"),
        lambda: reviewer.keys("Enter"),
        lambda: (reviewer.page.get_by_role("listbox").focus(), reviewer.keys("y")),
        lambda: reviewer.click("Save GeoJSON"),
    ):
        go_on()
        reviewer.sees("is in m, not in “t”", "alert")
        expect(field).to_have_value("3,8 t")
    reviewer.sees("0 of 4 reviewed")
    reviewer.keys("Escape")
    expect(field).to_have_value("")
    reviewer.enter("Figure", "high")
    reviewer.click("Discard")
    reviewer.keys("y")
    assert "value" not in reviewer.save(street / "saved.geojson")[1]
    reviewer.sees("1 of 4 reviewed")


def test_a_click_after_typing_acts_where_it_was_aimed(open_review, street):
    reviewer = open_review(street)
    type_into(reviewer, "Figure", "3.8")
    reviewer.page.get_by_role("button", name="Add plate").click(delay=50)
    reviewer.click("Cancel")
    type_into(reviewer, "Figure", "3.9")
    reviewer.page.get_by_title("No. 3: Stop").click(delay=50)
    expect(reviewer.detail).to_contain_text("No. 3")
    type_into(reviewer, "Direction", "SW")
    reviewer.page.get_by_role("option", name="No. 4").click(delay=50)
    reviewer.keys("x")
    saved = reviewer.save(street / "saved.geojson")
    assert (saved[1]["value"], saved[3]["direction"], saved[4]["review"]) == (3.9, 225, "rejected")


def test_a_double_click_or_a_held_key_decides_on_one_sign(reviewer):
    reviewer.page.get_by_role("button", name="Right, next").dblclick()
    reviewer.sees("1 of 10 reviewed")
    for key, reviewed in (("Enter", 2), ("x", 3)):
        for _ in range(3):
            reviewer.page.keyboard.down(key)
        reviewer.page.keyboard.up(key)
        reviewer.sees(f"{reviewed} of 10 reviewed")


def test_swapped_coordinates_are_refused_and_distant_ones_are_pointed_out(reviewer):
    reviewer.enter("Latitude, longitude", "10.25, 51.051")
    reviewer.sees("seem to be swapped: 51.051, 10.25", "alert")
    reviewer.sees("0 of 10 reviewed")
    reviewer.enter("Latitude, longitude", "52.051, 10.25")
    reviewer.sees("111 km from the drive", "alert")
