from playwright.sync_api import expect

from tests.support import encoded, photo, serving
from tests.web.actions import pick


def test_the_docs_work_offline_and_send_the_key(page):
    with serving(api_key="sesame") as server:
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill("sesame")
        page.locator(".auth-btn-wrapper .authorize").click()
        page.locator(".auth-btn-wrapper .btn-done").click()
        page.locator("#operations-pictures-predict .opblock-summary-control").click()
        page.get_by_role("button", name="Try it out").click()
        pick(page, {"stop.png": encoded(photo())}, "input[type=file]")
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"name": "Stop"')
