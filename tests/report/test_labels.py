"""Labels stay text in every output."""

import csv
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL.ImageDraw import ImageDraw

from corruptbench.api.run import cells_frame
from corruptbench.report.analysis.cells import measure
from corruptbench.report.index import index_markdown
from corruptbench.report.privacy import without_folders
from corruptbench.report.text.csv_files import cells_csv
from corruptbench.report.text.escape import for_csv, for_latex, for_markdown, from_csv

LABELS = ["<script>", "=1+1", "a|b", "50%_x", "$x$", "../x", r"_$\nonsense{$", "[数]"]


@pytest.fixture
def results(invent):
    return invent(
        title="<script> $x$",
        rows=dict.fromkeys(LABELS, "impulse"),
        columns=LABELS,
        classes=LABELS,
        restoring=LABELS[-2:],
        pictures={"$x$": {title: np.zeros((1, 8, 8, 8)) for title in ("../x", "$x$", "samples")}},
        illustration={"corruptions": ["$x$"], "images": 1},
        notes=LABELS,
    )


def rendered(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def texts_of(tag, page):
    return [html.unescape(text) for text in re.findall(rf"<{tag}\b[^>]*>([^<]*)</{tag}>", page)]


@pytest.mark.filterwarnings("error")
def test_every_output(results, write, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(ImageDraw, "text", lambda pen, place, text, *style: drawn.append(text))
    out = write(results)
    assert set(LABELS) <= set(drawn)
    pictures = {path.relative_to(out).as_posix() for path in tmp_path.rglob("*.png")}
    names = ["x", "x-2", "samples", "samples-2", "restoration"]
    assert pictures == {"figures/severity.png", *(f"figures/images-{name}.png" for name in names)}

    def read(name):
        return (out / name).read_text(encoding="utf-8")

    guarded = [label.replace("=", "'=") for label in LABELS]
    table = list(csv.reader(read("table.csv").splitlines()))
    assert table[0][1:] == [row[0] for row in table[1:]] == guarded
    cells = list(csv.DictReader(read("cells.csv").splitlines()))
    assert [cell["method"] for cell in cells[:8]] == guarded
    assert [cell["corruption"] for cell in cells[::8]] == guarded

    for markdown in read("table.md"), index_markdown(tmp_path):
        assert texts_of("th", rendered(markdown))[1:9] == LABELS
        assert set(LABELS) <= set(texts_of("td", rendered(markdown)))
        assert not re.search(r"(?<!\\)\$", markdown)  # GitHub would set it as mathematics
    assert texts_of("li", rendered(read("table.md"))) == LABELS

    assert read("report.html").count("<script") == 2  # our own, and its data
    assert texts_of("th", read("report.html"))[1:17] == LABELS * 2

    latex = read("table.tex")
    for escaped in r"\textless{}script\textgreater{}", r"a\textbar{}b", r"\$x\$":
        assert f"\n{escaped} & " in latex
    assert "\n" + r"50\%\_x & " in latex


def test_the_frame_is_the_file_with_its_labels_as_text(invent):
    labels = ["NA", "007", "=1+1", "1e3", "true", ' a,"b"\n']
    rows = dict.fromkeys(labels, "impulse")
    cells = measure(invent(rows=rows, columns=["1", "nan"], failed=[("NA", "1")]))
    frame, written = cells_frame(cells), pd.read_csv(io.StringIO(cells_csv(cells)))
    assert list(zip(frame["corruption"], frame["method"], strict=True)) == list(cells)
    pd.testing.assert_frame_equal(frame.iloc[:, 2:], written.iloc[:, 2:])


@given(st.text("'=+-@1. a\t\r", max_size=5))
def test_the_apostrophe_can_be_undone(label):
    assert from_csv(for_csv(label)) == label


@pytest.mark.parametrize("label", ["=1+1", " =1+1", "@a", "-1+1", "+a", "\tx", "'=1"])
def test_formulas_get_an_apostrophe(label):
    assert for_csv(label) == f"'{label}"


@pytest.mark.parametrize("label", ["-1", "+0.5", "T=0.3", "'tis", ""])
def test_other_labels_get_none(label):
    assert for_csv(label) == label


@pytest.mark.parametrize("text", ["1. a", "- a", "# a", "a #", "*a*", "![a](b)", "&lt;", "~~a~~"])
def test_markdown_syntax_stays_text_in_a_note_and_a_title(text):
    assert texts_of("li", rendered(f"- {for_markdown(text)}")) == [text]
    assert texts_of("h1", rendered(f"# {for_markdown(text)}")) == [text]


def test_latex_sets_symbols_and_breaks_ligatures():
    assert for_latex("θ--x\n\n†") == r"\ensuremath{\theta}-{}-x \ensuremath{\dagger}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x:Y (weights=/home/me/w.pt, b=2)", "x:Y (weights=w.pt, b=2)"),
        (r"['/a/b.txt', 'C:\me\c.txt']", "['b.txt', 'c.txt']"),
        ("cifar10-c/fog and/or https://example.org/a/b", None),
    ],
)
def test_only_absolute_paths_lose_their_folders(text, expected):
    assert without_folders(text) == (expected or text)
