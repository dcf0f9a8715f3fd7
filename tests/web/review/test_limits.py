"""The map colours the route by the speed limit in force."""

from typing import get_args

import pytest
from playwright.sync_api import expect

from signsight.surveying.inventory.stretch import Basis
from tests.survey.inventory.street import survey
from tests.web.review.reviewer import STREET, rewrite_page, stretches

# Counts the pixels of the map's canvas that have the colour of one of the legend's swatches.
PIXELS_LIKE = """(swatch) => {
    const probe = document.createElement("canvas").getContext("2d");
    probe.fillStyle = getComputedStyle(swatch).borderTopColor;
    probe.fillRect(0, 0, 1, 1);
    const pixels = (context, width, height) =>
        new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
    const [[wanted], map] = [pixels(probe, 1, 1), document.querySelector("#map canvas")];
    const drawn = pixels(map.getContext("2d"), map.width, map.height);
    return drawn.filter((each) => each === wanted).length;
}"""
MARKUP = "<img src=x>"


@pytest.fixture
def page(open_review, stvo, tmp_path):
    conditional = (30, 150, "20 @ (wet AND maxweightrating>7.5)", f'10 @ "{MARKUP}"')
    limits = stretches((None, 0), (100, 60), conditional, (None, 300), (100, 400))
    limits.append(limits[0] | {"geometry": None})
    rewrite_page(tmp_path, survey(STREET, stvo, tmp_path), stvo, limits=limits)
    return open_review(tmp_path).page


def test_each_stretch_has_its_legends_colour_and_a_label(page):
    expect(page.locator("#legend label")).to_have_text(["30 km/h", "100 km/h", "Not known (?)"])
    expect(page.locator("#legend")).to_contain_text("For a lorry (7.5 t)")
    expect(page.locator("#legend")).to_contain_text("Your edits do not change these colours")
    assert sorted(page.locator(".limit").all_inner_texts()) == ["100", "100", "30*", "?", "?"]
    slow, fast, unknown = (each.evaluate(PIXELS_LIKE) for each in page.locator(".swatch").all())
    assert fast / slow == pytest.approx(190 / 150, rel=0.2)
    assert 0.1 < unknown / slow < 0.6  # Its 160 metres are dashed.


def test_a_limit_can_be_hidden(page):
    page.get_by_label("100 km/h").uncheck()
    assert sorted(page.locator(".limit").all_inner_texts()) == ["30*", "?", "?"]
    page.locator("#language").select_option("de")
    expect(page.get_by_label("100 km/h")).not_to_be_checked()


def test_a_stretch_tells_its_source_and_its_conditions_as_text(page):
    page.locator(".limit", has_text="30*").hover()
    for words in ("Set by a sign · No. 2", "20, on a wet road, over 7.5 t", MARKUP):
        expect(page.get_by_role("tooltip")).to_contain_text(words)


def test_a_sign_can_be_placed_on_a_coloured_stretch(page):
    box = page.locator(".limit", has_text="30*").bounding_box()
    page.locator("#add").click()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.get_by_role("dialog")).to_contain_text("Which sign is it?")


def test_every_basis_of_a_limit_has_words(reviewer):
    unworded = "({ basisOf }, all) => all.filter((basis) => !basisOf({ basis }))"
    assert reviewer.call("language/limits.js", unworded, list(get_args(Basis))) == []


def test_a_survey_without_limits_has_no_legend(reviewer):
    expect(reviewer.page.locator("#legend")).to_be_hidden()
