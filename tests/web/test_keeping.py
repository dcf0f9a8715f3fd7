"""Results are not lost in silence."""

from playwright.sync_api import expect

from tests.web.actions import (
    CROP,
    expect_verdict,
    hold,
    open_street,
    pick,
    press,
    saved_rows,
    until,
    use_country,
)


def test_results_stay_and_are_saved_while_they_are_read_again_and_if_that_fails(home):
    pick(home, {"a.png": CROP, "b.png": CROP})
    expect(home.locator("#count")).to_have_text("2 photos · 2 signs")
    before = saved_rows(home)
    held = hold(home, "detect")
    use_country(home, "France")
    expect(home.locator("#filename")).to_have_text("a.png · Germany · Reading it again…")
    expect_verdict(home, "Stop")
    assert saved_rows(home) == before
    until(home, lambda: held).pop().fulfill(status=500)
    expect(home.locator("#view .error")).to_contain_text("error 500")
    expect_verdict(home, "Stop")
    failed, _ = saved_rows(home)
    assert (failed["name"], failed["country"]) == ("Stop", "DE")
    assert "error 500" in failed["error"]


def test_leaving_asks_first_until_the_results_are_saved(home):
    open_street(home)
    with home.expect_event("dialog") as asked:
        home.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    expect_verdict(home, "Speed limit (50 km/h)")
    saved_rows(home)
    home.on("dialog", lambda dialog: dialog.dismiss())
    home.reload()
    expect(home.locator("#results")).to_be_hidden()


def test_the_api_docs_open_beside_the_results(home):
    press(home, "stop sign")
    with home.expect_popup() as docs:
        home.get_by_role("link", name="API docs").click()
    expect(docs.value).to_have_title("SignSight API")
    expect_verdict(home, "Stop")
