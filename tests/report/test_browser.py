"""The page, in a real browser."""

import re
import shutil
import subprocess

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
SCRIPT = "</script><script>document.title='ran'</script>"
COLUMNS = ["GMM", "SVM", "PCA-SVM", "KPCA-SVM", "VB", "Robust"]
OPEN_ALL = "document.querySelectorAll('details').forEach(d => d.open = true)"
# Whatever lies beyond the window, or holds more than it shows.
CLIPPED = """[...document.querySelectorAll('body *:not(svg *, option, select)')].filter(e => {
    const box = e.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth
        || e.clientWidth && e.scrollWidth > e.clientWidth + 1);
}).map(e => e.outerHTML.slice(0, 120))"""

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium or chrome on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Open a report's page. It must raise no error and ask for nothing."""
    contexts, faults = [], []

    def visit(folder, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page, address = contexts[-1].new_page(), (folder / "report.html").as_uri()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def test_nothing_is_clipped_on_a_phone_and_text_stays_text(invent, write, visit):
    results = invent(
        title="W" * 80,
        rows={"clean": "none", SCRIPT: {"kind": "impulse", "family": "W" * 80}},
        columns=[*COLUMNS, SCRIPT, "W" * 80],
        restoring=["GMM"],
        classes=[SCRIPT, '"><img src=x>', "W" * 80, *"abcdefghijk"],
        published={"accuracy": {"clean": {"VB": 99}}},
    )
    page = visit(write(results), width=390)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(CLIPPED) == []
    assert page.title() == "W" * 80 and page.locator("script").count() == 2
    assert page.locator("#grid th").all_text_contents().count(SCRIPT) == 2
    labels = "cells => cells.map(c => getComputedStyle(c, '::before').content)"
    assert page.eval_on_selector_all("#row-0 td", labels)[:6] == [f'"{c}"' for c in COLUMNS]
    page.select_option("#this", index=6)
    assert page.inner_text("#pair-sentence").startswith(SCRIPT)

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
@pytest.mark.parametrize(("count", "scripts"), [(10, True), (24, False)])
def test_the_paper_has_every_column_and_section(invent, write, visit, tmp_path, count, scripts):
    columns = {f"Method{i:02}": 100 - 2 * i for i in range(count)}
    rows = {f"row{i}": "impulse" for i in range(10)}
    accuracy = {("row9", column): percent for column, percent in columns.items()}
    results = invent(rows=rows, columns=list(columns), each=25, accuracy=accuracy)
    page = visit(write(results), java_script_enabled=scripts)
    page.pdf(path=tmp_path / "page.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"]).decode()
    text = text.replace("\f", "\n")
    grid = text[text.index("\nAccuracy\n") : text.index("\nWins and losses\n")]
    for column, percent in columns.items():
        assert re.search(rf"\b{column}\b", grid) and re.search(rf"\b{percent}\.0\b", grid)
    for closed in "Expected calibration error", "repeats: 1":
        assert closed in text


def test_a_colour_suite_is_small_and_keeps_its_header(invent, write, visit):
    results = invent(
        rows=None,
        suite="cifar10-c",
        columns="ABC",
        shape=(32, 32),
        channels=3,
        classes=list("abcdefghij"),
        each=2,
    )
    out = write(results)
    assert (out / "report.html").stat().st_size < 5_000_000
    page = visit(out)
    assert page.locator("h2").first.inner_text() == "Summary"
    page.locator("#row-60").scroll_into_view_if_needed()
    assert page.locator("#grid thead th").last.bounding_box()["y"] == pytest.approx(0, abs=1)
    assert page.evaluate(CLIPPED) == []


def test_any_cell_can_be_chosen_by_keyboard_without_scripts(invent, write, visit):
    page = visit(write(invent()), java_script_enabled=False)
    assert page.locator(".view:visible h3").inner_text().startswith("A on noisy")
    assert page.locator("select:visible, button:visible").count() == 0
    page.locator("#row-0 a").last.press("Enter")
    view = page.locator(".view:visible")
    assert view.locator("h3").inner_text().startswith("B on clean")
    assert view.get_by_role("img", name="repaired").count() == 6
    assert view.locator(".matrix").is_visible() and view.locator(".scale").is_visible()


def test_the_menus_and_the_downloads(invent, write, visit):
    accuracy = {("noisy", "A"): 95, ("noisy", "C"): 40}
    results = invent(title="θ†", columns="ABC", each=25, accuracy=accuracy)
    out = write(results)
    page = visit(out, permissions=["clipboard-read", "clipboard-write"])

    def noisy():
        return page.locator("#pair tr").last.locator("td").all_inner_texts()

    assert noisy() == ["95.0", "70.0", "+25.0", "under 0.001", "better"]
    page.select_option("#this", "C")
    assert noisy() == ["40.0", "70.0", "−30.0", "under 0.001", "worse"]
    page.select_option("#other", "C")
    assert page.inner_text("#pair-sentence").startswith("B is better than C on 1 row")

    page.select_option("#cell-column", "C")
    assert page.locator(".view:visible h3").inner_text().startswith("C on noisy: 40.0")
    page.click("nav a >> nth=0")
    assert page.locator(".view:visible h3").inner_text().startswith("C on noisy")

    for name in "table.csv", "table.md", "table.tex":
        with page.expect_download() as download:
            page.click(f"[download='{name}']")
        assert download.value.path().read_bytes() == (out / name).read_bytes()
    page.click("[download='table.md'] + button")
    page.get_by_text("copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == (out / "table.md").read_text("utf-8")
    assert page.inner_text("#command") == "corruptbench run made.yaml"
