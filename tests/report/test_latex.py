"""table.tex, through a real LaTeX."""

import re
import shutil
import subprocess

import pytest

from corruptbench.report.analysis.cells import measure
from corruptbench.report.text.escape import LATEX_CHARACTER_MACRO, for_latex
from corruptbench.report.text.latex import table_latex

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex with booktabs, and pdftotext",
)


def typeset(folder, source, margin=0):
    """The paper's text. No table may reach more than `margin` points into the margin."""
    (folder / "table.tex").write_text(source, encoding="utf-8")
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}Text.\input{table}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    excess = re.findall(r"(?:Overfull .hbox \(|too large for page by )([\d.]+)pt", done.stdout)
    assert max(map(float, excess), default=0) <= margin
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder).decode()


def test_the_widest_and_longest_table_is_all_on_the_paper(invent, tmp_path):
    columns = [f"VB shared, variant{i:02}" for i in range(18)]
    results = invent(rows=None, suite="cifar10-c", columns=columns, baseline=columns[0])
    text = typeset(tmp_path, table_latex(results, measure(results)))
    assert all(column.split()[-1] in text for column in columns)
    assert text.count("70.0") == len(columns) * (76 + 11)  # the grid and its summary


@pytest.mark.parametrize(("count", "blocks"), [(0, [6]), (1, [7]), (5, [6, 5])])
def test_no_column_is_left_alone_and_no_mark_reads_as_a_figure(invent, tmp_path, count, blocks):
    columns = [
        "GMM",
        "SVM",
        "PCA-SVM",
        "KPCA-SVM",
        "VB",
        "Robust",
        *(f"Net{i}" for i in range(count)),
    ]
    results = invent(columns=columns, published={"accuracy": {"noisy": {"VB": 50, "SVM": 90}}})
    source = table_latex(results, measure(results))
    assert [len(found) for found in re.findall(r"begin\{tabular\}\{l(r+)\}", source)] == blocks
    text = typeset(tmp_path, source)
    assert re.findall(r"70\.0 ?([a-z+−-]\S*)", text) == ["a", "b"]
    assert "VB on noisy is above the published 50" in text


def test_awkward_labels(invent, tmp_path):
    labels = ["<b>", "50%_x", r"\end{table}", "[数]", "*Þą é", "😀 Ж", "a&b#^~", "W" * 60, "θ=1"]
    results = invent(
        title="$x$ 数 {",
        rows=dict.fromkeys(labels, "impulse"),
        columns=labels,
        published={"source": "%數", "accuracy": {"<b>": {"θ=1": 99, "<b>": 1}}},
    )
    text = typeset(tmp_path, table_latex(results, measure(results)), margin=100)  # for each U+
    assert "[U+6570]" in text and "50%" in text and "no cause is stated" in text


def test_no_character_stops_it(tmp_path):
    codes = [*range(0x20, 0x530), *range(0x1E00, 0x2300), *range(0xFB00, 0xFB07), 0xFEFF]
    text = for_latex(" ".join(map(chr, codes)))
    assert "U+0416" in typeset(tmp_path, f"{LATEX_CHARACTER_MACRO}\\raggedright {text}")
