"""One broad walk through the review page in Firefox."""

import json

from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

from signsight.catalogue import class_with
from signsight.catalogue.wording import name_of
from tests.support import eventually
from tests.survey.inventory.street import rows, survey
from tests.web import test_firefox
from tests.web.review.reviewer import STREET, rewrite_page, stretches
from tests.web.review.test_limits import PIXELS_LIKE
from tests.web.test_firefox import WATCH_FOR_ERRORS, expect_text, find

downloads, firefox = test_firefox.downloads, test_firefox.firefox


def test_a_survey_is_corrected_in_french_kept_over_a_reload_and_saved(
    firefox, downloads, stvo, tmp_path
):
    limits = stretches((None, 0), (50, 60), (30, 150))
    rewrite_page(tmp_path, survey(STREET, stvo, tmp_path), stvo, limits=limits)
    firefox.get((tmp_path / "review.html").as_uri())
    firefox.execute_script(WATCH_FOR_ERRORS)

    def press(*keys):
        webdriver.ActionChains(firefox).send_keys(*keys).perform()

    expect_text(firefox, "#summary", "10 panneaux · 3 à vérifier")
    expect_text(firefox, "#legend", "Inconnue")
    assert firefox.execute_script(f"return ({PIXELS_LIKE})(arguments[0])", find(firefox, ".swatch"))
    find(firefox, "[name=value]").send_keys("3,8 t", Keys.ENTER)
    expect_text(firefox, "#problem", "est en m")
    find(firefox, "[name=value]").send_keys(Keys.BACKSPACE, "m", Keys.ENTER)
    press("j", "c", name_of(class_with("speed_limit_70"), "fr", "DE"), Keys.ENTER)
    expect_text(firefox, "#title", "70")
    find(firefox, ".face + .face .option").click()
    press("1040", Keys.ENTER)
    find(firefox, ".face + .face [name=hours]").send_keys("lun-ven 7h-17h", Keys.ENTER)
    expect_text(firefox, "#rule", "lundi")
    press("j", "x")
    Select(find(firefox, "#language")).select_by_visible_text("Deutsch")
    expect_text(firefox, "#summary", "3 von 10 geprüft")
    find(firefox, "#save").click()
    file = downloads / "signs-corrected.geojson"
    eventually(lambda: file.exists() and file.stat().st_size and json.loads(file.read_bytes()))
    assert firefox.execute_script("return faults") == []
    firefox.refresh()
    expect_text(firefox, "#summary", "3 von 10 geprüft")
    saved = rows(file)
    assert (saved[4]["value"], saved[10]["review"]) == (3.8, "rejected")
    assert saved[5]["osm_tags"] == {"maxspeed:conditional": "70 @ (Mo-Fr 07:00-17:00)"}
