"""The page, in a real browser."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from corruptbench.corruptions.suites import SUITES
from corruptbench.report.analysis.cells import measure
from corruptbench.report.write import claim_report, write_report
from tests.report.conftest import invent_results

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
# The words that lie on two lines, though they are not hyphenated.
BROKEN = """() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    for (let text; text = texts.nextNode();) {
        if (text.parentElement.closest('svg, pre, dd')) continue;
        for (const word of text.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (range.getClientRects().length > 1) found.push(word[0]);
        }
    }
    const pen = document.createElement('canvas').getContext('2d');
    for (const cell of document.querySelectorAll('td[data-label]')) {
        const label = getComputedStyle(cell, '::before');
        pen.font = label.font;
        const room = label.content === 'none' ? NaN : parseFloat(label.width);
        found.push(...cell.dataset.label.split(' ').filter(w => pen.measureText(w).width > room));
    }
    return found;
}"""
NETS = ["EfficientNet_B0_finetuned", "Repair + EfficientNet_B0", "microsoft/resnet-50"]

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium or chrome on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """A colour suite with long names. The second network gains 0 to 45 points on the first."""
    folder = tmp_path_factory.mktemp("suite")
    rows = [f"{name} {level}" for name in SUITES["cifar10-c"].scored for level in range(1, 6)]
    accuracy = {(row, NETS[0]): 40 for row in rows}
    accuracy |= {(row, NETS[1]): 40 + place * 7 % 10 * 5 for place, row in enumerate(rows)}
    results = invent_results(
        folder,
        rows=None,
        suite="cifar10-c",
        columns=NETS,
        restoring=NETS[1:2],
        shape=(32, 32),
        channels=3,
        classes=[f"Granny_Smith_apple_{letter}" for letter in "abcdefghij"],
        each=2,
        accuracy=accuracy,
    )
    out = claim_report(folder / "out", results.config)
    write_report(out, results, measure(results), {"load": 0.1})
    return folder / "out"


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


@pytest.mark.slow
def test_a_colour_suite_is_small_keeps_its_header_and_has_its_gallery(suite, visit):
    assert (suite / "report.html").stat().st_size < 5_000_000
    page = visit(suite)
    assert page.locator("h2").first.inner_text() == "Summary"
    page.locator("#row-60").scroll_into_view_if_needed()
    assert page.locator("#grid thead th").last.bounding_box()["y"] == pytest.approx(0, abs=1)
    assert page.evaluate(CLIPPED) == []
    widths = page.eval_on_selector_all(".drawing img", "all => all.map(i => i.naturalWidth)")
    assert len(widths) == 2 and min(widths) > 400
    assert not re.search("Robust|Left out|†|[Ll]ight blue", page.inner_text("body"))

    page.locator("#row-60 a").first.focus()
    header = page.locator("#grid thead th").last
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        top = page.evaluate("document.activeElement.getBoundingClientRect().top")
        assert top >= header.evaluate("e => e.getBoundingClientRect().bottom")


def test_no_name_breaks_on_a_phone(suite, visit):
    page = visit(suite, width=360)
    page.evaluate(OPEN_ALL)
    assert page.evaluate(BROKEN) == [] and page.evaluate(CLIPPED) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_every_printed_page_of_charts_has_the_legend(suite, visit, tmp_path):
    visit(suite).pdf(path=tmp_path / "page.pdf", format="A5", page_ranges="1-30")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "page.pdf", "-"]).decode()
    charts = [sheet for sheet in text.split("\f") if "clean 1 2 3 4 5" in sheet]
    assert len(charts) > 1 and all("breaks: half its clean accuracy" in sheet for sheet in charts)
    assert all(
        "gain" in sheet for sheet in text.split("\f") if re.search(r"\d (tie|better)", sheet)
    )


def test_compare_sorts_and_stays_sorted(suite, visit):
    page = visit(suite)
    page.evaluate(OPEN_ALL)

    def gains():
        texts = page.locator("#pair td > span").all_text_contents()
        return [float(text.replace("−", "-")) for text in texts]

    page.select_option("#this", NETS[1])
    page.select_option("#other", NETS[0])
    unsorted = gains()
    page.locator("#pair").get_by_role("button", name="gain").press("Enter")
    assert gains() == sorted(unsorted) != unsorted
    page.select_option("#this", NETS[0])
    assert gains() == sorted(-gain for gain in unsorted)
    page.locator("#pair").get_by_role("button", name="gain").click()
    assert gains() == sorted((-gain for gain in unsorted), reverse=True)
    page.locator("#pair").get_by_role("button", name="corruption").click()
    assert gains() == [-gain for gain in unsorted]


def test_wins_and_compare_agree_and_disputed_images_are_shown(invent, write, visit):
    rows = {f"row{i}": "impulse" for i in range(10)}
    accuracy = {(row, "B"): 68 + i for i, row in enumerate(rows)}  # A has 70
    page = visit(write(invent(rows=rows, each=25, accuracy=accuracy)))
    assert "B: 4 wins, 6 ties, 0 losses" in page.inner_text("main")
    assert page.inner_text("#pair-sentence") == (
        "B is better than A on 4 rows, worse on none, and tied on 6."
    )
    for this, other, counts in ("B", "A", (28, 3)), ("A", "B", (3, 28)):
        page.select_option("#this", this)
        ours, theirs = page.locator(".only").all()
        assert f"{this} is right and {other} wrong on {counts[0]} images" in ours.inner_text()
        for side, count, right in zip((ours, theirs), counts, (this, other), strict=True):
            answers = side.locator(".better:visible").all_inner_texts()
            assert [answer[0] for answer in answers] == [right] * min(count, 8)
            assert side.locator(".worse:visible").count() == len(answers)


def test_back_and_a_missing_cell_leave_the_menus_and_results_agreeing(invent, write, visit):
    out = write(invent(columns="ABC"))
    page, address = visit(out), (out / "report.html").as_uri()

    def assert_they_agree():
        this, other, row, column = page.locator("option:checked").all_text_contents()
        assert page.inner_text("#pair-sentence").startswith(f"{this} is better than {other}")
        assert page.locator(".view:visible h3").inner_text().startswith(f"{column} on {row}")

    page.select_option("#this", "C")
    page.click("#row-0 a >> nth=2")
    page.select_option("#other", "A")
    page.go_back()
    assert_they_agree()
    page.select_option("#cell-column", "B")
    page.goto("data:text/html,elsewhere")
    page.go_back()
    assert_they_agree()
    for missing in "#cell-9-0", "#cell-0-9", "#cell-x":
        page.goto(address + missing)
        page.get_by_text("no cell at the address").wait_for()
        assert_they_agree()
        page.reload()
        assert_they_agree()


def test_any_cell_can_be_chosen_by_keyboard_without_scripts(invent, write, visit):
    page = visit(write(invent()), java_script_enabled=False)
    assert page.locator(".view:visible h3").inner_text().startswith("A on noisy")
    assert page.locator("select:visible, button:visible").count() == 0
    page.locator("#row-0 a").last.press("Enter")
    view = page.locator(".view:visible")
    assert view.locator("h3").inner_text().startswith("B on clean")
    assert view.get_by_role("img", name="repaired").count() == 12  # samples, and mistakes
    assert view.locator(".matrix").is_visible() and view.locator(".scale").is_visible()


def test_the_menus_and_the_downloads(invent, write, visit):
    accuracy = {("noisy", "A"): 95, ("noisy", "C"): 40}
    results = invent(title="θ†", columns="ABC", each=25, accuracy=accuracy)
    out = write(results)
    page = visit(out, permissions=["clipboard-read", "clipboard-write"])

    def noisy():
        return page.locator("#pair tr").last.locator("td:not(:has(span)), span").all_inner_texts()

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
