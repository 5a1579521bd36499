import shutil

import pytest
from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
SCRIPT = "<script>document.title='ran'</script>"


@pytest.mark.skipif(not BROWSER, reason="needs chromium or chrome on PATH")
def test_the_page_on_a_phone(invent, write):
    results = invent(
        title="W" * 80,
        rows={"clean": "none", SCRIPT: "impulse"},
        columns=["A", "B", SCRIPT, "W" * 80],
        classes=[SCRIPT, '"><img src=x>', "W" * 80],
    )
    address = (write(results) / "report.html").as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")

        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert [url for url in requests if not url.startswith("data:")] == [address]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) > 10 and min(widths) > 0
        assert page.locator("script").count() == 0 and page.title() == "W" * 80
        assert page.locator("#grid th").all_inner_texts().count(SCRIPT) == 2

        background = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(background) != light
        browser.close()
